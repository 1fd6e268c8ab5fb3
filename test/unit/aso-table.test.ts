import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { KIND_ENTRIES, versionOf } from "../../src/apis/aso/table/table.ts";
import { allKinds, defaultKinds, selectKinds } from "../../src/apis/families.ts";
import { crdName, openApiOf } from "../../src/kind/crd.ts";
import { LAST_APPLIED_ANNOTATION } from "../../src/kind/object.ts";
import { kindFor } from "../../src/manifests/entries.ts";
import { explanation } from "../../src/manifests/explain.ts";
import { checkObjects } from "../support/aso-samples.ts";
import { reference } from "../support/reference.ts";

const kindNamed = (name) => allKinds.find(({ definition }) => crdName(definition) === name);
const names = (apis) => selectKinds(apis).map(({ definition }) => crdName(definition));
const GROUP = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/myrg";
const errorsOf = ({ findings }) =>
  findings.filter(({ severity }) => severity === "error").map(({ message }) => message);
const object = (apiVersion, kind, spec, name = "it") => ({ apiVersion, kind, metadata: { name }, spec });

test("the table has every kind and version that ASO lists, each with its ARM type", (context) => {
  const listed = String(readFileSync(reference(context, "aso/kinds.tsv")))
    .trim()
    .split("\n")
    .slice(1);
  const ours = KIND_ENTRIES.flatMap(({ group, kind, type, versions }) =>
    versions.map((version) => [group, version, kind, type].join("\t")),
  );
  const folded = (rows) => rows.map((row) => row.toLowerCase()).sort();
  expect(folded(ours)).toEqual(folded(listed));
  for (const entry of KIND_ENTRIES)
    for (const version of entry.versions)
      expect(version).toContain(versionOf(entry, version).apiVersion.replace(/-/g, "").slice(0, 8));
});

test("every kind and version that ASO lists is served, or refused by its name", async (context) => {
  const rows = String(readFileSync(reference(context, "aso/kinds.tsv")))
    .trim()
    .split("\n")
    .slice(1)
    .map((row) => row.split("\t"));
  const unserved = rows.filter(
    ([group, version, kind]) => !kindFor(group, kind)?.definition.versions.includes(version),
  );
  expect(unserved).toEqual([]);
  // The list leaves out the kinds that are not ARM resources.
  const notInArm = [
    ["dbformysql.azure.com", "v1", "User"],
    ["dbforpostgresql.azure.com", "v1", "User"],
    ["sql.azure.com", "v1", "User"],
    ["entra.azure.com", "v1", "SecurityGroup"],
  ];
  for (const [group, version, kind] of notInArm)
    expect(errorsOf(await checkObjects([object(`${group}/${version}`, kind, {})]))).toEqual([
      expect.stringContaining(`Slipway does not serve ${kind}.${group}.`),
    ]);
});

describe("--apis", () => {
  test("chooses no kind of the table by default, by its family, or by a name that other kinds have too", () => {
    for (const apis of [undefined, ["aso"], ["Workspace"], ["cluster"], ["ContainerApp"]])
      expect(selectKinds(apis).filter((kind) => !defaultKinds.includes(kind))).toEqual([]);
    expect(() => selectKinds(["vault"])).toThrow("Give vaults.keyvault.azure.com.");
  });

  // These are the forms in ASO's guide "CRD management".
  test("takes a pattern, or a name with its group", () => {
    expect(names(["keyvault.azure.com/*"])).toEqual(["vaults.keyvault.azure.com"]);
    expect(names(["Vault.keyvault.azure.com"])).toEqual(["vaults.keyvault.azure.com"]);
    expect(names(["managedidentity.azure.com/*"])).toHaveLength(2);
    expect(names(["dbfor*.azure.com/FlexibleServer"])).toHaveLength(2);
    expect(names(["*"])).toHaveLength(290);
    expect(names(["*/Registry"]).join()).not.toContain("upbound");
    expect(names(["*.upbound.io/Registry"])).toEqual([
      "registries.containerregistry.azure.upbound.io",
      "registries.containerregistry.azure.m.upbound.io",
    ]);
    expect(() => selectKinds(["keyvaultXazure.com/*"])).toThrow("is not a dialect or kind");
  });
});

describe("a kind whose versions differ", () => {
  const server = kindNamed("flexibleservers.dbforpostgresql.azure.com");
  const base = { owner: { armId: GROUP }, location: "westeurope" };
  const newer = { ...base, authConfig: { passwordAuth: "Disabled" } };
  const appliedAs = (version, spec) => {
    const annotations = { [LAST_APPLIED_ANNOTATION]: `{"apiVersion":"dbforpostgresql.azure.com/${version}"}` };
    return server.forObject({ metadata: { name: "it", annotations }, spec }).apiVersion;
  };

  test("has the fields of all in its CRD, and check judges by the one that is named", async () => {
    expect(openApiOf(server.definition).properties.spec.properties).toHaveProperty("authConfig");
    const inVersion = (version) =>
      checkObjects([object(`dbforpostgresql.azure.com/${version}`, "FlexibleServer", newer, "db12")]);
    expect(errorsOf(await inVersion("v20250801"))).toEqual([]);
    expect(errorsOf(await inVersion("v1api20210601"))).toEqual(['spec has no field "authConfig".']);
  });

  test("asks Azure in the version that was applied, unless that lacks a field which is set", () => {
    expect(appliedAs("v1api20210601", base)).toBe("2021-06-01");
    expect(appliedAs("v1api20210601", newer)).toBe("2025-08-01");
    expect(server.forObject({ metadata: { name: "it" }, spec: base }).apiVersion).toBe("2025-08-01");
  });
});

describe("a role assignment", () => {
  const role = {
    principalId: "00000000-0000-0000-0000-000000000001",
    roleDefinitionReference: { wellKnownName: "Reader" },
  };
  const assignment = (owner, more = {}) =>
    object("authorization.azure.com/v20220401", "RoleAssignment", { owner, ...role, ...more }, "myroleassignment");

  // Each is Python's uuid5 of ASO's namespace and of a seed in ASO's test of MakeUniqueOwnerScopedString.
  test.for([
    [{ group: "resources.azure.com", kind: "ResourceGroup", name: "myrg" }, "69e1d155-c4e0-5c75-a5fc-7d990bc7325d"],
    [{ armId: GROUP }, "d4312672-a98e-5ffe-9831-728f273607a3"],
  ])("owned by %j has the name that ASO gives it", async ([owner, name]) => {
    const { resources } = await checkObjects([assignment(owner)]);
    expect(resources[0].id).toMatch(new RegExp(`/myrg/providers/Microsoft.Authorization/roleAssignments/${name}$`));
  });

  test("with a random name is refused where there is no cluster to remember it", async () => {
    const random = assignment({ armId: GROUP }, { operatorSpec: { namingConvention: "random" } });
    expect(errorsOf(await checkObjects([random]))).toEqual([expect.stringContaining("Set spec.azureName")]);
  });

  test("is left alone if --skip-kind names it", async () => {
    const { entries, skipped } = await checkObjects([assignment({ armId: GROUP })], { skipKinds: ["RoleAssignment"] });
    expect([entries.length, skipped.length]).toEqual([0, 1]);
  });

  test.for([
    [{ principalIdFromConfig: { name: "c", key: "k" } }, "Give only one of them"],
    [{ roleDefinitionReference: { name: "r" } }, "needs either armId, or group, kind and name"],
    [{ roleDefinitionReference: { wellKnownName: "Reader", armId: GROUP } }, "can have nothing else"],
  ])("with %j is refused", async ([more, message]) => {
    expect(errorsOf(await checkObjects([assignment({ armId: GROUP }, more)]))).toEqual([
      expect.stringContaining(message),
    ]);
  });
});

test("explain gives a field's members with their types and limits, and suggests a misspelt one", () => {
  const { definition } = kindNamed("vaults.keyvault.azure.com");
  const explain = (path) => explanation(definition, "v1api20230701", path.split("."));
  expect(explain("spec.properties.sku")).toContain("  name <string> -required-\n    enum: premium, standard");
  expect(explain("spec.properties.accessPolicies")).toMatch(/FIELD: accessPolicies <\[\]Object>[^]*objectIdFromConfig/);
  expect(() => explain("spec.propertes")).toThrow("Did you mean properties?");
});
