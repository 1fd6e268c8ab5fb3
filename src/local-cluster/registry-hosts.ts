import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { writeFileAtomic } from "./atomic-file.ts";
import { NODE_ADDRESS } from "./layout.ts";

/** A guest's nodes take every other image from the mirror that this entry names. */
const ANY_REGISTRY = "_default";

/**
 * Has containerd ask the ingress for exactly these registries. It reads the files at each pull. The ingress is each
 * one's `server`, and not only its mirror, so a refusal never sends the pull on to a real registry of the same name.
 */
export async function writeRegistryHosts(folder: string, hosts: string[], mirror = ""): Promise<void> {
  // containerd 1.6 ignores a file that has no table of hosts.
  const toml = `server = "http://${NODE_ADDRESS}"\n[host]\n${mirror}`;
  for (const host of hosts) {
    await mkdir(join(folder, host), { recursive: true });
    await writeFileAtomic(join(folder, host, "hosts.toml"), toml);
  }
  for (const entry of await readdir(folder).catch(() => []))
    if (entry !== ANY_REGISTRY && !hosts.includes(entry)) await rm(join(folder, entry), { recursive: true });
}
