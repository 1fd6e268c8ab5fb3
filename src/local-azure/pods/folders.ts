import { chmod, mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Machine } from "../machine.ts";

/** The host folder behind an Azure file share, relative to the machine's volumes folder. */
export function shareFolder(account: string, share: string): string {
  return `shares/${account}/${share}`;
}

export async function makeFolder(folder: string, machine: Machine): Promise<void> {
  const here = join(machine.volumes.here, folder);
  await mkdir(here, { recursive: true });
  // As on Azure, any user in a container may write to it.
  await chmod(here, 0o777);
}
