import { rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { serveConfigOf } from "../../src/apis/ray/kinds/serve-config.ts";
import { parseLenientJson } from "../../src/arm/lenient-json.ts";
import { withoutValues } from "../../src/deploy/templates/bicep-errors.ts";
import { parametersFor } from "../../src/deploy/templates/parameters.ts";
import { check } from "../../src/manifests/check.ts";
import { readSources } from "../../src/manifests/files.ts";
import { parseSources } from "../../src/manifests/parse.ts";
import { secret } from "../support/manifests.ts";
import { Stack, scratch } from "../support/stack.ts";
import { template } from "../support/templates.ts";

const folder = scratch();
afterAll(() => rmSync(folder, { recursive: true }));

function save(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const sources = (...texts) => texts.map((text, index) => ({ file: String(index), bytes: Buffer.from(text) }));
const stack = new Stack("/nonexistent");
const main = save("main.json", JSON.stringify(template({ parameters: { key: { type: "securestring" } } })));

describe("no error quotes a secret", () => {
  test.each(["*hush", "|hush", ">hush", '"\\Uhushhush"', "@hush", "!hush! a", '"a" hush', "]hush", "[hush", "a: hush"])(
    "YAML: %s",
    (value) => {
      const { findings } = parseSources(sources(`apiVersion: v1\nkind: Secret\nstringData:\n  key: ${value}`));
      expect(findings).toMatchObject([{ line: 4, message: expect.stringContaining("not YAML") }]);
      expect(findings[0].message).not.toMatch(/hush|@/);
      expect(() => serveConfigOf({ serveConfigV2: `token: ${value}` })).toThrow(/^(?!.*hush).*not YAML/);
    },
  );

  test("a rule of Azure's that refuses a value of a Secret", async () => {
    const subnet = {
      apiVersion: "network.azure.com/v1api20240301",
      kind: "VirtualNetworksSubnet",
      metadata: { name: "a" },
      spec: { owner: { name: "net" }, addressPrefix: "hush-hush" },
    };
    const objects = [subnet, secret("keys", { a: "hush-hush" })];
    const { findings } = await check(sources(...objects.map((object) => JSON.stringify(object))));
    expect(findings.filter(({ severity }) => severity === "error")).toMatchObject([
      { message: expect.stringContaining("***") },
    ]);
    expect(JSON.stringify(findings)).not.toContain("hush");
  });

  test.concurrent.for([
    [["--parameters", save("bare.json", '{"key": {"value": hush}}')], /line 1, column 19/],
    [["--parameters", "key=hush"], /-p name=value/],
    [["--parameters", '{"key": {"value": "hush"}}'], /-p name=value/],
    [["-p", "hushhush=="], /-p number 1/],
    [["--param=key=hush"], /unknown option '--param'/],
  ])("deploy %j", async ([flags, cause]) => {
    const { stderr } = await stack.cli(["deploy", main, "-g", "a", ...flags]);
    expect(stderr).toMatch(cause);
    expect(stderr).not.toContain("hush");
  });

  test.each([
    [
      "build-params",
      `/a/b.bicepparam(2,13) : Error BCP033: Expected a value of type "int" but the provided value is of type "'hu"sh'".`,
      '/a/b.bicepparam(2,13) : Error BCP033: Expected a value of type "int" but the provided value is of type ***',
    ],
    ["build-params", 'b(2,1) : Error BCP057: The name "hush" does not exist.', "b(2,1) : Error BCP057: The name ***"],
    [
      "build",
      `a(1,1) : Error BCP033: the provided value is of type "'hush'".`,
      "a(1,1) : Error BCP033: the provided value is of type ***.",
    ],
  ])("Bicep's %s (%#)", (command, said, shown) => {
    expect(withoutValues(said, command)).toBe(shown);
  });
});

describe("what is too large is refused in a small heap", () => {
  const filled = (unit) => unit.repeat((15 << 20) / unit.length);
  const env = { NODE_OPTIONS: "--max-old-space-size=160" };

  test.concurrent.for([
    ["brackets", () => filled("["), /100 levels/],
    ["dashes", () => filled("- "), /100 levels/],
    ["scalars", () => `a: [${filled("a,")}]`, /larger than Kubernetes takes/],
    ["line ends", () => filled("\n"), /larger than Kubernetes takes/],
  ])("%s", async ([, input, cause]) => {
    const { code, stdout } = await stack.cli(["check", "-"], { input: input(), env });
    expect([code, stdout]).toEqual([1, expect.stringMatching(cause)]);
  });

  test.concurrent("a parameter file of 3 GB", async () => {
    const file = save("huge.json", "");
    truncateSync(file, 3 * 2 ** 30);
    expect((await stack.cli(["deploy", main, "-g", "a", "--parameters", file], { env })).stderr).toContain("16 MiB");
  });
});

describe("limits", () => {
  const merges = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} {<<: [${Array(9).fill(`*a${n}`)}]}`);
  const bomb = `kind: A\napiVersion: a/v1\na: &a [${"1,".repeat(300)}]\nb: &b [${"*a,".repeat(30)}]\nc: [${"*b,".repeat(30)}]`;

  test.each([
    [["? ".repeat(50_000)], /100 levels/],
    [[["a0: &a0 {}", ...merges].join("\n")], /aliases/],
    [["a: &a [*a]"], /no anchor before it/],
    [Array(1000).fill(bomb), /over 3 million/],
  ])("of manifests (%#)", (texts, cause) => {
    expect(parseSources(sources(...texts)).findings).toMatchObject([{ message: expect.stringMatching(cause) }]);
  });

  test("a List may be larger than any one object", () => {
    const item = `{"apiVersion":"a/v1","kind":"A","spec":[${Array(500).fill(1)}]}`;
    const { manifests, findings } = parseSources(
      sources(`{"apiVersion":"v1","kind":"List","items":[${Array(420).fill(item)}]}`),
    );
    expect([manifests.length, findings]).toEqual([420, []]);
  });

  test("of all the files together", async () => {
    const files = ["a", "b", "c", "d", "e"].map((name) => save(`${name}.yaml`, ""));
    for (const file of files) truncateSync(file, 15 << 20);
    await expect(readSources(files, process.stdin)).rejects.toThrow("over 64 MiB in all");
  });

  test.each([
    ["[".repeat(100_000), /100 levels/],
    [["a0: &a0 {}", ...merges].join("\n"), /aliases/],
    [`a: &a ${"x".repeat(100_000)}\nb: [${"*a,".repeat(9000)}]`, /over 200 KiB/],
  ])("of a Serve config (%#)", (serveConfigV2, cause) => {
    expect(() => serveConfigOf({ serveConfigV2 })).toThrow(cause);
  });

  test.each([
    ["[".repeat(1 << 20), /1000 levels/],
    [`"${"a".repeat(5 << 20)}"`, /4 MB/],
  ])("of a template (%#)", (text, cause) => {
    expect(() => parseLenientJson(text)).toThrow(cause);
  });
});

describe("numbers", () => {
  const typed = (type, text) =>
    parametersFor({ template: { parameters: { a: { type } } } }, { files: [], typed: [["a", text]] }).parameters.a
      .value;

  test.each(["NaN", "-Infinity", "1e999", "9007199254740993"])("%s is refused in a file", (number) => {
    expect(() => parseLenientJson(`{\n"value": ${number}}`)).toThrow(/line 2, a number/);
  });

  test("their names are ordinary text in a string or a comment", () => {
    expect(parseLenientJson('["NaN", /* Infinity */ -1.5e3]')).toEqual(["NaN", -1500]);
  });

  test.each([
    ...["NaN", "Infinity", "1.5", '"2"', "two", "", "9007199254740993"].map((text) => ["int", text]),
    ["bool", "1"],
    ["bool", "yes"],
    ["array", "[NaN]"],
    ["array", "{}"],
    ["secureObject", "[]"],
  ])("-p of type %s refuses %j", (type, text) => {
    expect(() => typed(type, text)).toThrow(/^Parameter "a" is of type \w+, so its value must be/);
  });

  test("-p takes what is of its type", () => {
    expect([typed("int", "-3"), typed("bool", "True"), typed("string", "NaN")]).toEqual([-3, true, "NaN"]);
  });

  test("a flag takes no number that would be sent as null", async () => {
    expect((await stack.cli(["azure", "fault", "add", "--drop", "--times", "9".repeat(400)])).code).toBe(2);
  });
});
