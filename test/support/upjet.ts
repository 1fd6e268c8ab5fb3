import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { has, PEERS } from "./prerequisites.ts";

/** Returns the YAML files below a folder of provider-upjet-azure's, or none if the tests that need them are skipped. */
export function upjetFiles(folder: string): { name: string; path: string; text: string }[] {
  const root = join(PEERS, "provider-upjet-azure", folder);
  const names = has("upjet") ? readdirSync(root, { recursive: true, encoding: "utf8" }) : [];
  return names
    .filter((name) => name.endsWith(".yaml"))
    .sort()
    .map((name) => ({ name, path: join(root, name), text: readFileSync(join(root, name), "utf8") }));
}
