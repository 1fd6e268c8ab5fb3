import { generateKeyPairSync } from "node:crypto";
import forge from "node-forge";

/** Returns a certificate of the form that cert-manager gives KubeRay: RSA, with the key in PKCS #1. */
export function rsaCertificate({ name, days, issuer = undefined, address = undefined }) {
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 })
    .privateKey.export({ type: "pkcs1", format: "pem" })
    .toString();
  const own = forge.pki.privateKeyFromPem(key);
  const certificate = forge.pki.createCertificate();
  certificate.publicKey = forge.pki.setRsaPublicKey(own.n, own.e);
  certificate.serialNumber = "01";
  certificate.validity = { notBefore: new Date(Date.now() - 1000), notAfter: new Date(Date.now() + days * 86_400_000) };
  const subject = [{ name: "commonName", value: name }];
  certificate.setSubject(subject);
  certificate.setIssuer(issuer ? forge.pki.certificateFromPem(issuer.cert).subject.attributes : subject);
  certificate.setExtensions(
    issuer
      ? [{ name: "subjectAltName", altNames: [{ type: 7, ip: address }] }]
      : [{ name: "basicConstraints", cA: true }, { name: "subjectKeyIdentifier" }],
  );
  certificate.sign(issuer ? forge.pki.privateKeyFromPem(issuer.key) : own, forge.md.sha256.create());
  return { cert: forge.pki.certificateToPem(certificate), key };
}
