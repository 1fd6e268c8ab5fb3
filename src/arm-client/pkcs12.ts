import forge from "node-forge";

/** The key and certificates of a PKCS #12 file in PEM, which is all that @azure/identity reads. */
export function pkcs12ToPem(base64: string, password = ""): string {
  const file = forge.pkcs12.pkcs12FromAsn1(forge.asn1.fromDer(forge.util.decode64(base64)), password);
  const bags = file.safeContents.flatMap((contents) => contents.safeBags);
  const key = bags.find((bag) => bag.key)?.key;
  if (!key) throw new Error("The PKCS #12 file holds no RSA private key.");
  const certificates = bags.flatMap((bag) => bag.cert ?? []);
  // The first certificate identifies the client, so it must be the key's own and not one of its chain.
  const isOwn = (certificate: forge.pki.Certificate): number =>
    Number((certificate.publicKey as forge.pki.rsa.PublicKey).n.equals(key.n));
  const chain = certificates
    .sort((a, b) => isOwn(b) - isOwn(a))
    .map((certificate) => forge.pki.certificateToPem(certificate));
  return [forge.pki.privateKeyToPem(key), ...chain].join("");
}
