import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Stack, succeeds } from "../support/stack.ts";
import { template } from "../support/templates.ts";

const stack = new Stack();
const folder = dirname(stack.home);

function save(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const types = { word: "string", count: "int", list: "array", key: "securestring" };
const each = (make) => Object.fromEntries(Object.entries(types).map(([name, type]) => [name, make(name, type)]));
const source = JSON.stringify(
  template({
    parameters: each((_, type) => ({ type })),
    resources: [{ type: "Test.Notes/notes", apiVersion: "2024-01-01", name: "[parameters('word')]" }],
    outputs: each((name, type) => ({ type, value: `[parameters('${name}')]` })),
  }),
  null,
  2,
);
const values = '{"parameters": {\n"count": {"value": 1},\n"list": {"value": ["a"]}, "key": {"value": "hush-hush"}}}';
const asOnWindows = (text) => `\uFEFF// A comment.\n${text}`.replaceAll("\n", "\r\n");
const [plain, plainValues] = [save("plain.json", source), save("values.json", values)];
const OUTPUTS = 'OUTPUT  VALUE\nword    007\ncount   2\nlist    ["a"]\nkey     (secure)\n';
const flags = (file) => ["-g", "notes", "--parameters", file, "-p", "word=007", "-p", "COUNT=2"];

let started;
beforeAll(async () => {
  started = await stack.slipway("up", "--no-cluster", "-f", plain, "--location", "eastus", ...flags(plainValues));
}, 60_000);

afterAll(() => stack.destroy());

test("up creates the group, deploys, and shows the resources and outputs", async () => {
  expect(started).toContain("Ready: 1 resourceGroups, 1 notes (1 with warnings).");
  expect(started).toContain(OUTPUTS);
  expect((await stack.arm("GET", stack.idOf("notes"))).body.location).toBe("eastus");
});

test.concurrent("deploy uses the home's Azure, and files saved on Windows give the same result", async () => {
  const windows = save("windows.json", asOnWindows(source));
  const windowsValues = save("windows-values.json", Buffer.from(asOnWindows(values), "utf16le"));
  const { ports, directory } = stack.settings;
  expect(await stack.cli(["deploy", windows, ...flags(windowsValues)])).toEqual({
    code: 0,
    stdout: OUTPUTS,
    stderr: expect.stringContaining(`subscription ${directory.subscription} at https://127.0.0.1:${ports.arm}`),
  });
});

test.concurrent("deploy uses the Azure that the variables name, with no home", async () => {
  const env = { ...(await stack.env()), AZURE_SUBSCRIPTION_ID: "other", SLIPWAY_HOME: join(folder, "none") };
  expect(await succeeds(stack.cli(["deploy", plain, ...flags(plainValues)], { env }))).toBe(OUTPUTS);
  expect((await stack.arm("GET", "/subscriptions/other/resourceGroups/notes/resources")).body.value).toHaveLength(1);
});

test.concurrent.for([
  [[plain], 2, "Name one with --resource-group"],
  [[plain, "-g", "notes", "-p", "wrod=a"], 1, 'no parameter "wrod"'],
  [[save("lacking.json", source), "-g", "notes"], 1, 'Parameter "word" needs a value'],
  [[save("main.bicep", ""), "-g", "notes"], 1, "Put `bicep` on PATH"],
])("deploy exits with $1 and says $2", async ([args, code, message]) => {
  const result = await stack.cli(["deploy", ...args], { env: { PATH: "" } });
  expect(result).toEqual({ code, stdout: "", stderr: expect.stringContaining(message) });
});
