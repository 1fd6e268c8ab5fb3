import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import * as undici from "undici";
import { afterAll, describe, expect, test } from "vitest";
import { omitUnused, RULES } from "../../scripts/omit-unused.mjs";
import { CLI, exec, succeeds } from "../support/stack.ts";

// The folder is below node_modules, so that the files in it find the packages.
mkdirSync("node_modules/.cache", { recursive: true });
const folder = mkdtempSync("node_modules/.cache/build-test-");
afterAll(() => rmSync(folder, { recursive: true }));

describe("the parts of packages that the bundle omits", () => {
  const USES_ALL = `import { request } from "undici";
    import { string } from "zod";
    import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
    export default [request, KubeConfig, string];`;

  async function bundle(source: string, rules = RULES): Promise<string> {
    const [entry, outfile] = [join(folder, "entry.js"), join(folder, "bundle.cjs")];
    writeFileSync(entry, `${USES_ALL}\n${source}`);
    const plugins = [omitUnused(rules)];
    await build({ entryPoints: [entry], outfile, bundle: true, platform: "node", logLevel: "silent", plugins });
    return outfile;
  }

  test.for([
    ['import { MockAgent } from "undici"; new MockAgent();', /omit-unused.*"MockAgent"/],
    ['import { getCookies } from "undici"; getCookies();', /omit-unused.*"getCookies"/],
    ['export { EventSource } from "undici";', /omit-unused.*"EventSource"/],
    ['import * as all from "undici"; new all.WebSocket();', /"WebSocket".*omit-unused/],
    ['import all from "undici"; new all.WebSocket();', /omit-unused.*"default"/],
    ['import("undici").then(console.log);', /Only an import statement may load undici/],
    ['require("undici").install();', /Only an import statement may load undici/],
    ["new KubeConfig().makeApiClient(Object);", /entry\.js uses KubeConfig\.makeApiClient/],
    ["new KubeConfig().applyToFetchOptions({});", /entry\.js uses KubeConfig\.applyToFetchOptions/],
  ] as const)("fail the build of `%s`", async ([source, message]) => {
    await expect(bundle(source)).rejects.toThrow(message);
  });

  test("fail the build when a rule matches nothing", async () => {
    const stale = { ...RULES[0], filter: /^\.\/lib\/renamed\// };
    await expect(bundle("", [...RULES, stale])).rejects.toThrow(/No file like .* imports .*renamed/);
  });

  test("leave no stub among the exports of undici that can still be imported", async () => {
    const shape = (value) => `${typeof value} of ${Object.keys(value ?? {}).length}`;
    const print = `import * as all from "undici";
      console.log(JSON.stringify(Object.entries(all).map(([name, value]) => [name, (${shape})(value)])));`;
    const kept = JSON.parse(await succeeds(exec(process.execPath, [await bundle(print)])));
    expect(kept).toContainEqual(["Agent", shape(undici.Agent)]);
    expect(kept).toEqual(kept.map(([name]) => [name, shape(undici[name])]));
  });
});

describe("source maps", () => {
  /** Runs the built command, and returns the stack from which it writes its result. */
  function stackOfFirstWrite(...flags: string[]): Promise<string> {
    const spy = "process.stdout.write = () => { process.stderr.write(new Error().stack); process.exit(0); };";
    const args = [...flags, "--import", `data:text/javascript,${encodeURIComponent(spy)}`, CLI, "crds"];
    return exec(process.execPath, args).then(({ stderr }) => stderr);
  }

  test("lead a stack trace to the line in src/, when Node is asked to read them", async () => {
    const [, file, line] = /(src\/[\w/-]+\.ts):(\d+)/.exec(await stackOfFirstWrite("--enable-source-maps"));
    expect(readFileSync(file, "utf8").split("\n")[Number(line) - 1]).toContain("stdout.write");
    expect(await stackOfFirstWrite()).toMatch(/dist\/cli\.js:/);
  });

  test("are files of their own, one for each chunk, so that they take no memory otherwise", () => {
    const chunks = readdirSync("dist", { recursive: true }).filter((name) => name.endsWith(".js"));
    expect(chunks.filter((name) => !existsSync(join("dist", `${name}.map`)))).toEqual([]);
    const inline = /sourceMappingURL=data:/;
    expect(chunks.filter((name) => inline.test(readFileSync(join("dist", name), "utf8")))).toEqual([]);
  });
});
