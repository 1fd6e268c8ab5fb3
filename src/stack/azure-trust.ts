import { existsSync } from "node:fs";
import { readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { issue, type KeyPair, openAuthority } from "../local-cluster/certificates.ts";
import { trustBundle } from "./environment.ts";
import type { Home } from "./home.ts";

const SYSTEM_ROOTS = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

/** Users' tools are told to trust this authority, so it can vouch for nothing beyond this machine. */
const LOCAL_NAMES = ["localhost", "127.0.0.0/8"];

/** Issues the local Azure's certificate, and writes the bundle by which clients trust it and the rest of the world. */
export async function prepareAzureTls(home: Home): Promise<KeyPair> {
  const authority = await openAuthority(join(home.azure, "authority.json"), "Slipway local Azure", LOCAL_NAMES);
  const system = SYSTEM_ROOTS.find((file) => existsSync(file));
  const roots = system ? await readFile(system, "utf8") : rootCertificates.join("\n");
  const draft = `${trustBundle(home)}.${process.pid}`;
  await writeFile(draft, `${authority.cert}${roots}\n`, { mode: 0o600 });
  await rename(draft, trustBundle(home));
  return issue(authority, { name: "localhost", hosts: ["localhost", "127.0.0.1"] });
}
