import { join } from "node:path";
import { build } from "esbuild";
import { imageOf } from "../../src/supervisor/cluster/programs.ts";
import type { Client } from "./client-tools.ts";
import { buildCondaImage, installConda } from "./conda.ts";

/** Puts the programs behind the local Azure's services in the cache, for a stack that has no way to fetch them. */
export async function cachePrograms(...names: string[]): Promise<void> {
  for (const name of names) await buildCondaImage(imageOf(name === "postgresql" ? { name, version: "16" } : { name }));
}

export async function installCrane(): Promise<Client> {
  return { bin: join(await installConda("crane=0.21.6", "bash"), "bin"), env: {} };
}

/** Builds the image of examples/notes without Docker, and returns the path of its archive. */
export async function notesImage(): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: ["examples/notes/app.mjs"],
    bundle: true,
    write: false,
    platform: "node",
    format: "esm",
    banner: { js: 'import{createRequire as c}from"node:module";const require=c(import.meta.url);' },
  });
  return buildCondaImage({
    name: "slipway.local/notes:latest",
    what: "Node",
    packages: ["nodejs=24"],
    workingDir: "/",
    // The default command, bash, reads BASH_ENV.
    env: ["BASH_ENV=/start"],
    files: { "app.mjs": outputFiles[0].text, start: "exec node app.mjs\n" },
  });
}
