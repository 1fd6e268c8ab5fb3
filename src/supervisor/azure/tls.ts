import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import type { LocalAzureOptions } from "../../local-azure/local-azure.ts";
import { AZURE_DOMAINS, isAzureName } from "../../local-azure/runtime/ingress/azure-domains.ts";
import { writeFileAtomic } from "../../local-cluster/atomic-file.ts";
import { issue, type KeyPair, openAuthority } from "../../local-cluster/certificates.ts";
import { TRUST_FILES } from "../../local-cluster/layout.ts";
import type { Home } from "../home.ts";

const SYSTEM_ROOTS = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

/** The CA is constrained to these names, so that trusting it exposes nothing beyond this machine. */
const LOCAL_NAMES = ["localhost", "127.0.0.0/8"];

type AzureTls = Pick<LocalAzureOptions, "tls" | "certify">;

export function authorityFile(home: Home): string {
  return join(home.azure, "authority.json");
}

/** Loads or creates the local Azure's CA. `hosts` are added to its name constraints only when it is created. */
export function openAzureAuthority(home: Home, hosts: string[]): Promise<KeyPair> {
  return openAuthority(authorityFile(home), "Slipway local Azure", [...LOCAL_NAMES, ...hosts]);
}

/** Opens the local Azure's CAs, and writes the bundle of them and the system's roots that clients are to trust. */
export async function prepareAzureTls(home: Home, domain: string, hosts: string[] = []): Promise<AzureTls> {
  const [authority, domainAuthority] = await openAuthorities(home, domain, hosts);
  await writeTrustBundle(home, [authority.cert, domainAuthority.cert]);
  const podAuthority = await openPodAuthority(home);
  return {
    tls: await issue(authority, { name: "localhost", hosts: ["localhost", "127.0.0.1", ...hosts] }),
    // The common name is fixed because it holds only 64 characters, and a host name may be longer.
    certify: (host) =>
      issue(isAzureName(host) ? podAuthority : domainAuthority, { name: "Slipway ingress", hosts: [host] }),
  };
}

export async function authorityCertificates(home: Home, domain: string): Promise<string[]> {
  return (await openAuthorities(home, domain, [])).map(({ cert }) => cert);
}

/** This CA signs Azure's own host names, so it must never be in the bundle that the host trusts. */
function openPodAuthority(home: Home): Promise<KeyPair> {
  return openAuthority(join(home.azure, "pod-authority.json"), "Slipway pods", AZURE_DOMAINS);
}

/** Writes what every container trusts into `folder`. */
export async function writePodTrust(home: Home, domain: string, folder: string): Promise<void> {
  const authorities = [...(await authorityCertificates(home, domain)), (await openPodAuthority(home)).cert];
  await mkdir(folder, { recursive: true });
  await writeFileAtomic(join(folder, TRUST_FILES.authorities), [...new Set(authorities)].join(""), { mode: 0o644 });
  await writeFileAtomic(join(folder, TRUST_FILES.bundle), await withSystemRoots(authorities), { mode: 0o644 });
}

export async function writeTrustBundle(home: Home, authorities: string[]): Promise<void> {
  await writeFileAtomic(home.trustBundle, await withSystemRoots(authorities));
}

/** Returns the `authorities`, then the system's roots. Windows has no file of roots, so Node's are used there. */
async function withSystemRoots(authorities: string[]): Promise<string> {
  const system = process.platform === "win32" ? undefined : SYSTEM_ROOTS.find((file) => existsSync(file));
  const roots = system ? await readFile(system, "utf8") : rootCertificates.join("\n");
  return [...new Set(authorities), roots, "\n"].join("");
}

/** A CA's name constraints cannot change, so a custom domain gets its own CA, which is trusted only while in use. */
async function openAuthorities(home: Home, domain: string, hosts: string[]): Promise<[arm: KeyPair, domain: KeyPair]> {
  const authority = await openAzureAuthority(home, hosts);
  if (`.${domain}`.endsWith(".localhost")) return [authority, authority];
  const file = join(home.azure, `authority-${domain}.json`);
  return [authority, await openAuthority(file, "Slipway ingress", [domain, "127.0.0.0/8"])];
}
