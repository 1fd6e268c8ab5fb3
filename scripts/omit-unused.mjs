// An esbuild plugin that leaves out of the bundle the parts of three packages which load whether or not they are used,
// and which an idle operator would hold in memory. The packages' types still declare those parts, so the plugin also
// fails the build if anything uses one, or if a package has changed so that a rule no longer matches.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const HERE = "scripts/omit-unused.mjs";
const require = createRequire(import.meta.url);

const UNDICI = /undici[\\/]index\.js$/;
const KUBE_CONFIG = /client-node[\\/]dist[\\/]config\.js$/;
const ZOD = /zod[\\/]v4[\\/](classic[\\/]external|core[\\/]index)\.js$/;
const EMPTY = "module.exports = {};";

/** Each rule replaces what one file of a package imports. An ES module's stub names its exports, which esbuild checks. */
export const RULES = [
  { importer: UNDICI, filter: /^\.\/lib\/mock\//, stub: EMPTY },
  // The cookies also make Node load its own copy of undici.
  { importer: UNDICI, filter: /^\.\/lib\/web\/cookies\b/, stub: EMPTY },
  { importer: UNDICI, filter: /^\.\/lib\/web\/eventsource\//, stub: EMPTY },
  { importer: UNDICI, filter: /^\.\/lib\/web\/websocket\//, stub: EMPTY },
  // English is imported by itself, and stays.
  { importer: ZOD, filter: /^\.\.\/locales\/index\.js$/, stub: "export {};" },
  { importer: KUBE_CONFIG, filter: /^node-fetch$/, stub: "export let Headers;" },
  {
    importer: KUBE_CONFIG,
    filter: /^\.\/gen\/index\.js$/,
    stub: "export let createConfiguration, ServerConfiguration;",
  },
];

/** These exports of undici come from the modules that the rules replace. */
const OMITTED_EXPORTS = /^mock|^Snapshot|Cookie|^WebSocket|Event$|^(EventSource|ping|install)$/i;

/** These methods of KubeConfig call the modules that the rules replace. */
const OMITTED_METHODS = /\b(makeApiClient|applyToFetchOptions)\b/;

export function omitUnused(rules = RULES) {
  return {
    name: "omit-unused",
    setup(build) {
      const options = build.initialOptions;
      options.metafile = true;
      // esbuild would only warn of `undici.MockAgent` after `import * as undici`.
      options.logOverride = { ...options.logOverride, "import-is-undefined": "error" };
      const unmatched = new Set(rules);
      for (const rule of rules) {
        build.onResolve({ filter: rule.filter }, ({ importer, path }) => {
          if (!rule.importer.test(importer)) return null;
          unmatched.delete(rule);
          return { path, namespace: "omitted", pluginData: rule.stub };
        });
      }
      build.onLoad({ filter: /^/, namespace: "omitted" }, ({ pluginData }) => ({ contents: pluginData }));
      narrowUndici(build);
      build.onEnd(({ metafile }) => {
        if (!metafile) return null;
        const stale = [...unmatched].map(
          ({ importer, filter }) => `No file like ${importer} imports ${filter}. Update that rule in ${HERE}.`,
        );
        return { errors: [...stale, ...callsOfOmittedMethods(metafile)].map((text) => ({ text })) };
      });
    },
  };
}

/** Resolves "undici" to a module that exports only what is kept, so that esbuild refuses an import of anything else. */
function narrowUndici(build) {
  const kept = Object.keys(require("undici")).filter((name) => !OMITTED_EXPORTS.test(name));
  build.onResolve({ filter: /^undici(\/index(\.js)?)?$/ }, ({ kind }) =>
    kind === "import-statement"
      ? { path: `undici without what ${HERE} omits`, namespace: "narrowed" }
      : { errors: [{ text: `Only an import statement may load undici, because ${HERE} omits parts of it.` }] },
  );
  build.onLoad({ filter: /^/, namespace: "narrowed" }, () => ({
    contents: `export { ${kept.join()} } from ${JSON.stringify(require.resolve("undici"))};`,
    resolveDir: resolve("."),
  }));
}

function callsOfOmittedMethods({ inputs }) {
  const files = Object.keys(inputs).filter((path) => !/^(omitted|narrowed|\(disabled\)):/.test(path));
  return files
    .filter((file) => !KUBE_CONFIG.test(file))
    .flatMap((file) => {
      const [method] = OMITTED_METHODS.exec(readFileSync(file, "utf8")) ?? [];
      return method ? [`${file} uses KubeConfig.${method}, which needs a part of its package that ${HERE} omits.`] : [];
    });
}
