import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { defaultKinds } from "../apis/families.ts";
import type { Home } from "./home.ts";
import type { StackOptions } from "./options.ts";

/** Returns the names of the CRDs that `up` has added for its files. Their objects outlast the stack, so these do too. */
export async function requestedKinds(home: Home): Promise<string[]> {
  return existsSync(home.requestedKinds)
    ? (await readFile(home.requestedKinds, "utf8")).split("\n").filter(Boolean)
    : [];
}

export async function saveRequestedKinds(home: Home, { moreApis }: StackOptions): Promise<void> {
  if (moreApis) await writeFile(home.requestedKinds, moreApis.join("\n"));
}

/** Returns the `--apis` of the stack's operator. */
export function apisOf({ apis, moreApis }: Pick<StackOptions, "apis" | "moreApis">): string[] | undefined {
  return apis ?? (moreApis && [...new Set(defaultKinds.map(({ api }) => api)), ...moreApis]);
}
