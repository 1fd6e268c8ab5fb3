// The X.509 package throws on import unless reflect-metadata is loaded first.
import "reflect-metadata";
import { createPrivateKey, createPublicKey, generateKeyPairSync, webcrypto, X509Certificate } from "node:crypto";
import { isIP, SocketAddress } from "node:net";
import * as x509 from "@peculiar/x509";

/** The certificate and the key are both in PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

const DAY_MS = 86_400_000;

/**
 * Ray reads a certificate only when a process starts, so a short life would end a cluster that runs for long. Each is
 * renewed when half its life is left, and so a new pod always gets one that lasts a year.
 */
const LIFE_MS = { authority: 3650 * DAY_MS, node: 730 * DAY_MS };

/** Returns whether the key is the certificate's, and of a type that can sign here. */
export function isKeyPair({ cert, key }: KeyPair): boolean {
  try {
    return algorithmOf(key) !== undefined && new X509Certificate(cert).checkPrivateKey(createPrivateKey(key));
  } catch {
    return false;
  }
}

export function expiryOf({ cert }: KeyPair): Date {
  return new Date(new X509Certificate(cert).validTo);
}

export function isDue(pair: KeyPair, type: keyof typeof LIFE_MS, now: number): boolean {
  return expiryOf(pair).getTime() - now < LIFE_MS[type] / 2;
}

/** Returns whether a client that trusts `authority` accepts the certificate for each of the hosts. */
export function covers(pair: KeyPair, authority: KeyPair, hosts: string[]): boolean {
  const isSigned = new X509Certificate(pair.cert).verify(new X509Certificate(authority.cert).publicKey);
  return isSigned && hosts.every(namedBy(pair));
}

/** Returns a function that says whether the certificate names a host. */
export function namedBy({ cert }: KeyPair): (host: string) => boolean {
  const certificate = new X509Certificate(cert);
  // `checkIP` decodes every name at each call, which takes seconds for a cluster with thousands of pods.
  const listed = [...(certificate.subjectAltName ?? "").matchAll(/(?:^|, )IP Address:([\dA-F.:]+)(?=, |$)/gi)];
  const addresses = new Set(listed.map(([, address = ""]) => usualSpelling(address)));
  return (host) => (isIP(host) ? addresses.has(usualSpelling(host)) : certificate.checkHost(host) !== undefined);
}

function usualSpelling(address: string): string {
  return isIP(address) === 6 ? new SocketAddress({ address, family: "ipv6" }).address : address;
}

/** Returns a new authority, or `former` with a new life. Its name and key stay, so the pods that run still trust it. */
export async function issueAuthority(name: string, now: number, former?: KeyPair): Promise<KeyPair> {
  const key = former?.key ?? newKey();
  const old = former && new x509.X509Certificate(former.cert);
  const subject = old?.subjectName ?? [{ CN: [name.slice(0, 64)] }];
  const publicKey = publicKeyOf(key);
  const certificate = await x509.X509CertificateGenerator.create({
    ...(await signedWith(key, now, LIFE_MS.authority)),
    subject,
    issuer: subject,
    publicKey,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      old?.getExtension(x509.SubjectKeyIdentifierExtension) ??
        (await x509.SubjectKeyIdentifierExtension.create(publicKey)),
    ],
  });
  return { cert: `${certificate.toString("pem")}\n`, key };
}

/**
 * Returns a certificate for a node, which is both a server and a client. The `former` key is kept, because a process
 * that starts between two updates of the files would otherwise read a key that is not its certificate's.
 */
export async function issueNode(
  authority: KeyPair,
  { name, hosts }: { name: string; hosts: string[] },
  now: number,
  former?: KeyPair,
): Promise<KeyPair> {
  const key = former?.key ?? newKey();
  const issuer = new x509.X509Certificate(authority.cert);
  const issuerKeyId = issuer.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const certificate = await x509.X509CertificateGenerator.create({
    ...(await signedWith(authority.key, now, LIFE_MS.node)),
    subject: [{ CN: [name] }],
    issuer: issuer.subjectName,
    publicKey: publicKeyOf(key),
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth, x509.ExtendedKeyUsage.clientAuth]),
      new x509.SubjectAlternativeNameExtension(hosts.map((value) => ({ type: isIP(value) ? "ip" : "dns", value }))),
      ...(issuerKeyId ? [new x509.AuthorityKeyIdentifierExtension(issuerKeyId)] : []),
    ],
  });
  return { cert: `${certificate.toString("pem")}\n`, key };
}

function newKey(): string {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return privateKey.export({ type: "pkcs8", format: "pem" }).toString();
}

function publicKeyOf(key: string): x509.PublicKey {
  return new x509.PublicKey(createPublicKey(key).export({ type: "spki", format: "pem" }).toString());
}

type Algorithm = { name: string; hash: string; namedCurve?: string };

/** The keys that cert-manager made for KubeRay are RSA. */
function algorithmOf(key: string): Algorithm | undefined {
  const { asymmetricKeyType, asymmetricKeyDetails } = createPrivateKey(key);
  if (asymmetricKeyType === "rsa") return { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" };
  const isUsualCurve = asymmetricKeyDetails?.namedCurve === "prime256v1";
  return isUsualCurve ? { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" } : undefined;
}

async function signedWith(
  key: string,
  now: number,
  lifeMs: number,
): Promise<{ signingKey: webcrypto.CryptoKey; signingAlgorithm: Algorithm; notBefore: Date; notAfter: Date }> {
  const signingAlgorithm = algorithmOf(key);
  if (!signingAlgorithm) throw new Error("The authority's key is neither RSA nor P-256.");
  const bytes = createPrivateKey(key).export({ type: "pkcs8", format: "der" });
  return {
    signingKey: await webcrypto.subtle.importKey("pkcs8", bytes, signingAlgorithm, false, ["sign"]),
    signingAlgorithm,
    // A node's clock may be behind the operator's.
    notBefore: new Date(now - DAY_MS),
    notAfter: new Date(now + lifeMs),
  };
}
