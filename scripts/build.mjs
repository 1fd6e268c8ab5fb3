// Bundles src/ into dist/. An unchanged build is left alone, because a running stack loads its chunks lazily.
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const sources = readdirSync("src", { recursive: true })
  .filter((file) => file.endsWith(".ts"))
  .map((file) => `src/${file}`);
const hash = createHash("sha256");
for (const file of ["package-lock.json", "scripts/build.mjs", ...sources.sort()]) {
  hash.update(file).update(readFileSync(file));
}
const id = hash.digest("hex").slice(0, 12);
const stamp = "dist/build-id";

if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== id) {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  rmSync("dist", { recursive: true, force: true });
  await build({
    entryPoints: { cli: "src/cli/main.ts" },
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    minifyWhitespace: true,
    minifySyntax: true,
    external: ["lmdb"],
    define: { BUILD_VERSION: JSON.stringify(`${version}+${id}`) },
    // Bundled CommonJS packages still call require() for Node's own modules.
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
    logLevel: "warning",
  });
  chmodSync("dist/cli.js", 0o755);
  writeFileSync(stamp, id);
}
