import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { check } from "../../src/manifests/check.ts";
import { reference } from "../support/reference.ts";
import { Stack, scratch } from "../support/stack.ts";

const example = (path) => readFileSync(join("examples", path), "utf8");
const inFolder = (folder) => readdirSync(join("examples", folder)).filter((name) => name.endsWith(".yaml"));
const whole = (folder) =>
  inFolder(folder)
    .map((name) => example(join(folder, name)))
    .join("---\n");
const findings = async (text) => (await check([{ file: "a.yaml", bytes: Buffer.from(text) }])).findings;
const errors = async (text) => (await findings(text)).filter(({ severity }) => severity === "error");
const QUICKSTART = whole("quickstart");

test.each(["quickstart", "aks", "hybrid", "ray"])("examples/%s has no fault", async (folder) => {
  expect(await findings(whole(folder))).toEqual([]);
});

test.each(inFolder("blue-green"))("examples/blue-green/%s has no error", async (step) => {
  expect(await errors(example(join("blue-green", step)))).toEqual([]);
});

test("a label for a batch scheduler gets a warning at its line", async () => {
  const lines = whole("ray").split("\n");
  const line = lines.indexOf("kind: RayService") + 4;
  lines.splice(line - 2, 0, "  labels:", '    ray.io/gang-scheduling-enabled: "true"', "    team: search");
  expect(await findings(lines.join("\n"))).toMatchObject([
    {
      line,
      severity: "warning",
      message:
        "Slipway does not act on metadata.labels[ray.io/gang-scheduling-enabled] (it needs the operator's --batch-scheduler).",
    },
  ]);
});

test("upstream's manifests have no error, once their variables are filled in", async (context) => {
  const root = reference(context, ".");
  const files = readdirSync(root, { recursive: true }).filter(
    (path) => /\.ya?ml$/.test(path) && !path.includes("crds"),
  );
  const fill = (_, name, usual) => usual ?? (name.includes("VERSION") ? "v1.33.2" : "filled");
  const found = [];
  for (const file of files) {
    const text = readFileSync(join(root, file), "utf8")
      .replace(/\$\{([\w.]+)(?::=(\w+))?\}/g, fill)
      .replace(/<base64.*>/, btoa("{}"));
    found.push(...(await errors(text)).map(({ message }) => `${file}: ${message}`));
  }
  expect(files.length).toBeGreaterThan(40);
  expect(found).toEqual([]);
});

describe("a planted fault is found at its line, which is marked # here", () => {
  test.each([
    ["quickstart", "  osType: Linux", "  osTipe: Linux #", /Did you mean osType/],
    ["quickstart", "  osType: Linux", "  osType: Linus #", /one of.*Did you mean Linux/],
    ["quickstart", "kind: ContainerGroup", "kind: ContainerGrup #", /Did you mean ContainerGroup/],
    ["quickstart", "azure.com/v1api20211001", "azure.com/v1api20211002 #", /Did you mean .*v1api20211001/],
    ["quickstart", "dnsNameLabel: hello", "dnsNameLabel: no #", /in quotes/],
    ["quickstart", "  name: hello\n", "  name: Hello #\n", /metadata.name must match/],
    ["quickstart", "  name: hello\n", "  name: $" + "{NAME} #\n", /not filled in/],
    ["quickstart", "hello\n    ports:\n      - port: 80", "hello\n    ports:\n      - port: 81 #", /81/],
    ["quickstart", "  owner:\n", "  owner: #\n    armId: /subscriptions/a/resourceGroups/b\n", /armId/],
    ["quickstart", "          memoryInGB: 1", "          memoryInGB: 1.55 #", /1\.55|0\.1/],
    ["quickstart", "percentage: 100", "percentage: 90 #", /100/],
    ["quickstart", "cpu: 0.25", "cpu: 0.3 #", /CPU|cpu/],
    [
      "quickstart",
      "memory: 0.5Gi",
      "memory: 0.5Gi\n          env:\n            - name: A\n              secretName: absent #",
      /absent/,
    ],
    [
      "quickstart",
      "memory: 0.5Gi",
      "memory: 0.5Gi\n          volumeMounts:\n            - { name: absent, path: /a } #",
      /absent/,
    ],
    ["quickstart", "  osType: Linux", "  osType: Linux\n   stray: [ #", /not YAML/],
    ["hybrid", /count: \d+/, "count: 101 #", /100/],
    ["ray", /serveConfigV2: \|/, "serveConfigV2: | #\n    broken: [", /serveConfigV2/],
  ])("%s: %s -> %s", async (folder, from, to, message) => {
    const text = whole(folder)
      .replace(/ *#.*/g, "")
      .replace(from, () => to);
    const line = text.split("\n").findIndex((each) => each.endsWith(" #")) + 1;
    const found = await errors(text);
    expect(found).toMatchObject([{ message: expect.stringMatching(message) }]);
    // The parser blames the line on which the broken value begins.
    expect(found[0].line).toBe(message.test("not YAML") ? line - 1 : line);
  });
});

test("faults in several objects are all reported", async () => {
  expect(await errors(QUICKSTART.replace("osType", "osTipe").replace("cpu: 0.25", "cpu: 0.3"))).toHaveLength(2);
});

test("what the files do not define, and a secret in plain text, are warnings that do not quote it", async () => {
  const text = QUICKSTART.replace("owner:\n    name: quickstart", "owner:\n    name: elsewhere").replace(
    "      resources:",
    `      environmentVariables:
        - { name: DB_PASSWORD, value: hush-hush }
        - { name: KEY, secureValue: { name: keys, key: a } }
      resources:`,
  );
  const found = await findings(text);
  expect(found.map(({ severity, message }) => `${severity}: ${message}`)).toEqual([
    expect.stringMatching(/^warning: ResourceGroup default\/elsewhere is not defined/),
    expect.stringMatching(/^warning: .*plain text/),
    expect.stringMatching(/^warning: Secret default\/keys is not defined/),
  ]);
  expect(JSON.stringify(found)).not.toContain("hush");
});

describe("the same objects, however they are saved", () => {
  const objects = parseAllDocuments(QUICKSTART).map((document) => document.toJS());
  const bodies = async (content) => {
    const { findings: found, resources } = await check([{ file: "a", bytes: Buffer.from(content) }]);
    return [found, resources.map(({ id, body }) => ({ id, body }))];
  };
  const exported = (object) => ({
    ...object,
    metadata: { ...object.metadata, uid: "1", resourceVersion: "2", creationTimestamp: "2026-01-01T00:00:00Z" },
    status: { conditions: [] },
  });
  test.each([
    ["CRLF and a byte-order mark", `\uFEFF${QUICKSTART.replaceAll("\n", "\r\n")}`],
    ["CR alone", `# A comment.\n${QUICKSTART}`.replaceAll("\n", "\r")],
    ["UTF-16", Buffer.from(`\uFEFF${QUICKSTART}`, "utf16le")],
    ["empty documents and other scripts", `---\n# 注釈 комментарий\n---\n${QUICKSTART}\n---\n`],
    ["odd spacing", QUICKSTART.replaceAll(": ", ":   ").replaceAll("\n", "  \n\n")],
    [
      "anchors",
      QUICKSTART.replace(
        "  location: westeurope\n  osType: Linux",
        "  <<: { location: &l westeurope }\n  osType: Linux",
      ),
    ],
    ["JSON objects in a row, with tabs", objects.map((object) => JSON.stringify(object, null, "\t")).join("\n")],
    ["an exported List", JSON.stringify({ apiVersion: "v1", kind: "List", items: objects.map(exported) })],
  ])("%s", async (_, content) => {
    const [, clean] = await bodies(QUICKSTART);
    expect(clean).toHaveLength(5);
    expect(await bodies(content)).toEqual([[], clean]);
  });

  const laughs = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
  test.each([
    [Buffer.from(`# café\n${QUICKSTART}`, "latin1"), /Save the file as UTF-8/],
    [QUICKSTART.replace("  osType", "\u00A0\u00A0osType"), /no-break/],
    [QUICKSTART.replace("kind: ", "kind:\u00A0"), /no-break/],
    [QUICKSTART.replace("kind: ContainerGroup", "kind: ＣｏｎｔａｉｎｅｒＧｒｏｕｐ"), /Did you mean ContainerGroup/],
    [`a: ${"[".repeat(100_000)}`, /100 levels/],
    [["a0: &a0 x", ...laughs].join("\n"), /aliases/],
  ])("what cannot be read names the cause (%#)", async (content, cause) => {
    expect(await errors(content)).toMatchObject([{ message: expect.stringMatching(cause) }]);
  });
});

describe("the commands", () => {
  const stack = new Stack("/nonexistent");

  test("check reads stdin, prints JSON, names the kinds it passed over, and fails on an error", async () => {
    const input = `apiVersion: apiextensions.crossplane.io/v1\nkind: Composition\n---\n${QUICKSTART.replace("osType", "osTipe")}`;
    const { code, stdout, stderr } = await stack.cli(["check", "-", "--json"], { input });
    expect([code, JSON.parse(stdout)]).toMatchObject([1, [{ file: "<stdin>", column: 3, severity: "error" }]]);
    expect(stderr).toContain("not Slipway's kinds: Composition.");
  });

  test("input past the limit of size is refused", async () => {
    expect((await stack.cli(["check", "-"], { input: "#".repeat(17 << 20) })).stderr).toContain("over 16 MiB");
  });

  test("schema writes a closed schema for each kind and version, under kubeconform's names", async () => {
    const folder = scratch();
    onTestFinished(() => rmSync(folder, { recursive: true }));
    await stack.slipway("schema", folder);
    const file = join(folder, "containerinstance.azure.com", "containergroup_v1api20211001.json");
    const { spec } = JSON.parse(readFileSync(file, "utf8")).properties;
    expect([spec.additionalProperties, spec.properties.osType.enum]).toEqual([false, ["Linux", "Windows"]]);
  });
});
