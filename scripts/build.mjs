// Bundles src/ into dist/. An unchanged build is left alone, because a running stack loads its chunks lazily.
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { omitUnused } from "./omit-unused.mjs";

const sources = readdirSync("src", { recursive: true })
  .filter((file) => /\.(tsx?|json|css|html|svg)$/.test(file))
  .map((file) => `src/${file}`);
const hash = createHash("sha256");
for (const file of ["package-lock.json", "scripts/build.mjs", "scripts/omit-unused.mjs", ...sources.sort()]) {
  hash.update(file).update(readFileSync(file));
}
const id = hash.digest("hex").slice(0, 12);
const stamp = "dist/build-id";

/** Each of ASO's groups stays text until it is first read, because most runs need none and all would take megabytes. */
const lazyGroups = {
  name: "lazy-groups",
  setup(bundler) {
    bundler.onLoad({ filter: /table[\\/]groups\.json$/ }, ({ path }) => {
      const getters = Object.entries(JSON.parse(readFileSync(path, "utf8"))).map(
        ([name, group]) =>
          `get ${JSON.stringify(name)}() { return JSON.parse(${JSON.stringify(JSON.stringify(group))}); }`,
      );
      return { contents: `export default { ${getters.join()} };` };
    });
  },
};

/** The X.509 package's injector needs reflect-metadata to run first, and esbuild keeps no such order between chunks. */
const reflectFirst = {
  name: "reflect-first",
  setup(bundler) {
    bundler.onLoad({ filter: /tsyringe[\\/]dist[\\/]cjs[\\/]index\.js$/ }, ({ path }) => ({
      contents: `require("reflect-metadata");${readFileSync(path, "utf8")}`,
    }));
  },
};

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
    // One character outside ASCII in a licence would make V8 hold the whole chunk at two bytes each.
    legalComments: "linked",
    // Node reads the maps only under --enable-source-maps. A stack trace needs no copy of the sources in them.
    sourcemap: "linked",
    sourcesContent: false,
    external: ["lmdb"],
    // The browser's build is the same parser, but it does not read process.env for every token as Node's does.
    alias: { yaml: "./node_modules/yaml/browser/index.js" },
    plugins: [omitUnused(), lazyGroups, reflectFirst],
    define: { BUILD_VERSION: JSON.stringify(`${version}+${id}`) },
    // Bundled CommonJS packages still call require() for Node's own modules.
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
    logLevel: "warning",
  });
  await build({
    entryPoints: {
      page: "src/console/page/main.tsx",
      index: "src/console/page/index.html",
      icon: "src/console/page/icon.svg",
    },
    outdir: "dist/console",
    loader: { ".html": "copy", ".svg": "copy" },
    bundle: true,
    minify: true,
    sourcemap: "external",
    sourcesContent: false,
    format: "esm",
    target: "es2023",
    jsx: "automatic",
    jsxImportSource: "preact",
    legalComments: "linked",
    logLevel: "warning",
  });
  chmodSync("dist/cli.js", 0o755);
  writeFileSync(stamp, id);
}
