import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { outputsTable } from "../../src/cli/outputs.ts";
import { parametersFor, requireDeclared } from "../../src/deploy/templates/parameters.ts";
import { entriesOf } from "../../src/deploy/templates/what-if.ts";
import { Stack, scratch } from "../support/stack.ts";
import { template } from "../support/templates.ts";

const [stack, folder] = [new Stack(), scratch()];
beforeAll(() => stack.slipway("up", "--no-cluster", "--no-limits"));
afterAll(() => stack.destroy());

function saved(name, content) {
  writeFileSync(join(folder, name), JSON.stringify(content));
  return join(folder, name);
}

const resource = (type, name, more = {}) => ({
  type: `Microsoft.${type}`,
  apiVersion: "2024-03-01",
  name,
  location: "westeurope",
  ...more,
});
const module = (name, properties) => ({
  type: "Microsoft.Resources/deployments",
  apiVersion: "2022-09-01",
  name,
  properties: { mode: "Incremental", ...properties },
});
const exists = async (group, path) =>
  (await stack.arm("GET", `${stack.idOf(group)}/providers/Microsoft.${path}`)).status === 200;

const shop = template({
  parameters: { tier: { type: "string", defaultValue: "Basic" }, password: { type: "securestring" } },
  resources: [
    resource("App/managedEnvironments", "stage", { properties: {} }),
    resource("ServiceBus/namespaces", "bus", { sku: { name: "[parameters('tier')]" } }),
    resource("Sql/servers", "sql", { properties: { administratorLoginPassword: "[parameters('password')]" } }),
    resource("App/containerApps", "web", {
      dependsOn: ["stage"],
      properties: {
        environmentId: "[resourceId('Microsoft.App/managedEnvironments', 'stage')]",
        configuration: { ingress: { external: true, targetPort: 80 } },
        template: {
          containers: [
            {
              name: "web",
              image: "web",
              env: [
                { name: "BUS", value: "[reference('bus').serviceBusEndpoint]" },
                { name: "DATABASE", value: "[format('pw={0}', parameters('password'))]" },
              ],
            },
          ],
        },
      },
    }),
  ],
  outputs: {
    url: { type: "string", value: "[format('https://{0}/home', reference('web').configuration.ingress.fqdn)]" },
  },
});
const SHOP = saved("shop.json", shop);
const FIRST = ["-p", "password=first-sesame"];

describe("plan", () => {
  const plan = async (...flags) => JSON.parse(await stack.slipway("plan", SHOP, "--json", ...flags));
  const actions = (entries) => Object.fromEntries(entries.map(({ name, action }) => [name, action]));

  test("shows what a deployment would change, with no secret, and writes nothing", async () => {
    const fresh = await plan("-g", "planned", ...FIRST);
    expect(actions(fresh)).toEqual({ planned: "create", stage: "create", bus: "create", sql: "create", web: "create" });
    expect((await stack.arm("GET", stack.idOf("planned"))).status).toBe(404);

    const printed = await stack.slipway("deploy", SHOP, "-g", "planned", ...FIRST);
    expect(printed).toContain(
      `https://web.stage.westeurope.azurecontainerapps.localhost:${stack.settings.ports.ingress}/home`,
    );
    expect((await stack.cli(["plan", SHOP, "-g", "planned", ...FIRST, "--detailed-exitcode"])).code).toBe(0);

    const changed = await plan("-g", "planned", "-p", "password=second-sesame", "-p", "tier=Standard");
    expect(actions(changed)).toEqual({ stage: "none", bus: "update", sql: "update", web: "update" });
    expect(changed.find(({ name }) => name === "bus").changes).toMatchObject([
      { path: "sku.name", from: "Basic", to: "Standard" },
    ]);
    expect(JSON.stringify([fresh, changed.map(({ changes, body }) => [changes, body])])).not.toContain("sesame");
    expect(
      (await stack.arm("GET", `${stack.idOf("planned")}/providers/Microsoft.ServiceBus/namespaces/bus`)).body.sku.name,
    ).toBe("Basic");
  });

  test("ARM's what-if ignores what the template lacks, or deletes it in Complete mode", async () => {
    await stack.arm("PUT", stack.idOf("modes"), { location: "westeurope" });
    await stack.arm("PUT", `${stack.idOf("modes")}/providers/Microsoft.EventGrid/topics/extra`, {
      location: "westeurope",
    });
    const whatIf = async (mode) => {
      const path = `${stack.idOf("modes")}/providers/Microsoft.Resources/deployments/d/whatIf`;
      const { body } = await stack.arm("POST", path, { properties: { mode, template: template({}) } });
      return body.properties.changes.map(({ changeType }) => changeType);
    };
    expect([await whatIf("Incremental"), await whatIf("Complete")]).toEqual([["Ignore"], ["Delete"]]);
    expect(await exists("modes", "EventGrid/topics/extra")).toBe(true);
  });

  test("reads the nested form in which Azure gives a change", () => {
    const item = {
      path: "0",
      propertyChangeType: "Modify",
      children: [{ path: "image", propertyChangeType: "Modify", before: "a", after: "b" }],
    };
    const delta = [
      { path: "properties.containers", propertyChangeType: "Array", children: [item] },
      { path: "sku.tier", propertyChangeType: "NoEffect" },
    ];
    const [{ changes }] = entriesOf([
      { resourceId: "/subscriptions/s/resourceGroups/g/providers/A.B/c/d", changeType: "Modify", delta },
    ]);
    expect(changes).toEqual([{ path: "properties.containers[0].image", from: "a", to: "b", forcesReplacement: false }]);
  });
});

test("check finds what Azure would refuse, and only warns of what it cannot know", async () => {
  const check = (name, resources) =>
    stack.cli(["check", saved(name, template({ resources }))], { env: { SLIPWAY_HOME: scratch() } });
  expect((await stack.cli(["check", SHOP, ...FIRST])).stderr).toContain("1 template: 0 errors, 0 warnings");
  expect(await stack.cli(["check", SHOP])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('"password" needs a value'),
  });
  const badName = await check("name.json", [
    resource("Storage/storageAccounts", "Not-Valid", { sku: { name: "Standard_LRS" } }),
  ]);
  expect(badName).toMatchObject({ code: 1, stdout: expect.stringContaining("AccountNameInvalid") });
  const elsewhere = await check("child.json", [resource("Sql/servers/databases", "theirs/mine")]);
  expect(elsewhere).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("warning: It was checked only up to this"),
  });
});

describe("destroy", () => {
  test("deletes what the template deployed, once agreed, and nothing else", async () => {
    await stack.slipway("deploy", SHOP, "-g", "doomed", ...FIRST);
    const at = (path) => `${stack.idOf("doomed")}/providers/Microsoft.${path}`;
    await stack.arm("PUT", at("EventGrid/topics/theirs"), { location: "westeurope" });
    await stack.arm("PUT", at("Sql/servers/sql/databases/theirs"), {});
    expect((await stack.cli(["destroy", SHOP, "-g", "doomed"])).stderr).toContain("Give --yes");
    expect(await exists("doomed", "ServiceBus/namespaces/bus")).toBe(true);

    const partly = await stack.cli(["destroy", SHOP, "-g", "doomed", "--yes"]);
    expect(partly).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("It holds Microsoft.Sql/servers/databases/sql/theirs"),
    });
    const left = async () =>
      (await stack.arm("GET", `${stack.idOf("doomed")}/resources`)).body.value.map(({ name }) => name);
    expect(await left()).toEqual(["theirs", "sql"]);
    await stack.arm("DELETE", at("Sql/servers/sql/databases/theirs"));
    await stack.slipway("destroy", SHOP, "-g", "doomed", "--yes");
    expect(await left()).toEqual(["theirs"]);
  });

  test("leaves a resource alone that only has the template's name for it", async () => {
    await stack.arm("PUT", stack.idOf("never"), { location: "westeurope" });
    await stack.arm("PUT", `${stack.idOf("never")}/providers/Microsoft.ServiceBus/namespaces/bus`, {
      location: "westeurope",
    });
    expect((await stack.cli(["destroy", SHOP, "-g", "never", "--yes"])).stderr).toContain('has no deployment "shop"');
    expect(await exists("never", "ServiceBus/namespaces/bus")).toBe(true);
  });

  test("takes the group of a subscription's template, after a deployment that failed too", async () => {
    const inner = template({
      resources: [resource("EventGrid/topics", "made"), resource("Sql/servers/databases", "absent/d")],
    });
    const file = saved("whole.json", {
      ...template({
        resources: [
          resource("Resources/resourceGroups", "whole"),
          { ...module("inner", { template: inner }), resourceGroup: "whole", dependsOn: ["whole"] },
        ],
      }),
      $schema: "https://schema.management.azure.com/schemas/2018-05-01/subscriptionDeploymentTemplate.json#",
    });
    expect((await stack.cli(["deploy", file])).code).toBe(1);
    expect(await exists("whole", "EventGrid/topics/made")).toBe(true);
    await stack.slipway("destroy", file, "--yes");
    expect((await stack.arm("GET", stack.idOf("whole"))).status).toBe(404);
  });
});

test("an escaped expression in a nested template with outer scope reads that template's own parameters", async () => {
  const nested = (prefix) =>
    template({
      parameters: { name: { type: "string" } },
      resources: [resource("EventGrid/topics", `[[concat('${prefix}', parameters('name'))]`)],
    });
  const given = {
    expressionEvaluationOptions: { scope: "Outer" },
    parameters: { name: { value: "[variables('name')]" } },
  };
  const file = saved(
    "escapes.json",
    template({
      variables: { name: "x", nested: nested("variable-") },
      resources: [
        module("a", { ...given, template: "[variables('nested')]" }),
        module("b", { ...given, template: nested("inline-") }),
      ],
    }),
  );
  await stack.slipway("deploy", file, "-g", "escapes");
  expect([
    await exists("escapes", "EventGrid/topics/variable-x"),
    await exists("escapes", "EventGrid/topics/inline-x"),
  ]).toEqual([true, true]);
});

describe("a parameters file of azd's", () => {
  const chosen = (declaration, value, env = {}, hasVariables = true) =>
    parametersFor(
      { template: { parameters: { p: declaration } } },
      { files: [{ parameters: { p: { value } }, hasVariables }], typed: [] },
      { env, passwordFor: () => undefined },
    );

  test.for([
    ["string", "${A}-${B=b}-${C:-c}", { A: 'a"\\' }, 'a"\\-b-c'],
    ["string", "${A=unused}", { A: "${B}$&" }, "${B}$&"],
    ["string", "${A=${B}-${C=c}}!", { B: "b" }, "b-c!"],
    ["string", "$${A} costs $5", {}, "${A} costs $5"],
    ["string", "${A}", { A: "" }, ""],
    ["bool", "${A=false}", {}, false],
    ["int", "${A}", { A: "30" }, 30],
    ["object", { list: ["${A}", 1] }, { A: "a" }, { list: ["a", 1] }],
  ])("gives a %s %j from %j", ([type, value, env, expected]) => {
    expect(chosen({ type }, value, env).parameters).toEqual({ p: { value: expected } });
  });

  test("names a variable that is not set, and uses the template's default if there is one", () => {
    expect(() => chosen({ type: "string" }, "${A}${constructor}")).toThrow("not set: A, constructor.");
    expect(chosen({ type: "string", defaultValue: "d" }, "${A}")).toEqual({ parameters: {}, unset: ["A"] });
    expect(chosen({ type: "string" }, "${A}", {}, false).parameters).toEqual({ p: { value: "${A}" } });
  });

  test("may have a parameter that the template lacks, which no other file may", () => {
    const given = (value) => ({ files: [{ parameters: { stray: { value } }, hasVariables: true }], typed: [] });
    const templates = [{ path: "t", template: {} }];
    expect(requireDeclared(templates, given("${A}"))).toEqual(["stray"]);
    expect(() => requireDeclared(templates, given("a"))).toThrow('no parameter "stray"');
  });

  test("gets the same made-up password each time, and none for another Azure", async () => {
    const parameters = [
      "--parameters",
      saved("azd.json", { password: { value: "$(secretOrRandomPassword ${VAULT} sql)" } }),
    ];
    await stack.slipway("deploy", SHOP, "-g", "azd", ...parameters);
    expect((await stack.cli(["plan", SHOP, "-g", "azd", ...parameters, "--detailed-exitcode"])).code).toBe(0);
    const env = { AZURE_SUBSCRIPTION_ID: "other", AZURE_RESOURCE_MANAGER_ENDPOINT: "https://127.0.0.1:1" };
    expect((await stack.cli(["deploy", SHOP, "-g", "azd", ...parameters], { env })).stderr).toContain(
      "only for the local Azure",
    );
  });
});

test("an output that is a local workload's host name gets a URL, and no other is touched", () => {
  const outputs = {
    host: { value: "web.e.r.azurecontainerapps.localhost" },
    group: { value: "http://g.r.azurecontainer.localhost" },
    real: { value: "https://web.e.r.azurecontainerapps.io" },
  };
  expect(
    outputsTable([outputs], { domain: "localhost", ingressPort: 9 })
      .split("\n")
      .map((line) => line.split(/ +/)),
  ).toEqual([
    ["OUTPUT", "VALUE", "URL"],
    ["host", outputs.host.value, "https://web.e.r.azurecontainerapps.localhost:9"],
    ["group", "http://g.r.azurecontainer.localhost:9"],
    ["real", outputs.real.value],
  ]);
});

test("status shows the workloads and counts the rest, unless it is asked for more", async () => {
  await stack.slipway("deploy", SHOP, "-g", "shown", ...FIRST);
  const [brief, whole] = [await stack.slipway("status"), await stack.slipway("status", "--all")];
  expect([
    brief.includes("containerApps/web"),
    brief.includes("namespaces/bus"),
    whole.includes("namespaces/bus"),
  ]).toEqual([true, false, true]);
  expect(brief).toMatch(/Also ready: .*\d+ namespaces/);
  const kinds = async (filter) =>
    JSON.parse(await stack.slipway("status", filter, "--json"))
      .filter(({ namespace }) => namespace === "shown")
      .map(({ name }) => name);
  expect([await kinds("servicebus"), await kinds("containerapp/web"), await kinds("shown")]).toEqual([
    ["bus"],
    ["web"],
    ["web", "stage", "bus", "sql"],
  ]);
  expect(await stack.slipway("status", "containerapp/web", "--events")).toMatch(
    /Normal +Microsoft.App\/containerApps\/web +OperationSucceeded/,
  );
});
