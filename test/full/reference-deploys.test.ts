import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { defaultKinds } from "../../src/apis/families.ts";
import { directTo } from "../support/direct.ts";
import { localAzure } from "../support/local-azure.ts";
import { recordings } from "../support/recordings.ts";
import { reference } from "../support/reference.ts";

const azure = await localAzure();

const VARIABLES = {
  ASO_CREDENTIAL_SECRET_NAME: "credential",
  AZURE_LOCATION: "westeurope",
  AZURE_NODE_MACHINE_TYPE: "Standard_D2s_v3",
  CLUSTER_CLASS_NAME: "class",
  CLUSTER_NAME: "cluster",
  KUBERNETES_VERSION: "v1.33.2",
};
const ANY_GUID = "00000000-0000-4000-8000-000000000002";

function objectsIn(path) {
  const filled = (_all, name, fallback) => fallback ?? VARIABLES[name] ?? ANY_GUID;
  const text = readFileSync(path, "utf8").replace(/\$\{(\w+)(?::[-=]([^}]*))?\}/g, filled);
  return parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
}

const definitionOf = ({ apiVersion, kind }) =>
  defaultKinds.find(({ definition }) => definition.kind === kind && apiVersion.startsWith(`${definition.group}/`))
    ?.definition;
const isServed = (object) => definitionOf(object)?.versions.includes(object.apiVersion.split("/")[1]);

/** Deploys the objects to an empty subscription, and leaves it empty again. */
async function expectToDeploy(name, objects) {
  const { steps, failures } = await directTo(azure).tryDeploy(objects);
  expect.soft(failures, name).toEqual({});
  const groups = async () => (await azure.arm("GET", "/subscriptions/s/resourcegroups")).body.value;
  for (const { id } of await groups()) await azure.arm("DELETE", id);
  await expect.poll(groups, { interval: 50 }).toEqual([]);
  return steps.length;
}

test("the default kinds in each folder of ASO's samples deploy", async (context) => {
  const [group] = objectsIn(reference(context, "aso/samples/v1api20200601_resourcegroup.yaml"));
  let resources = 0;
  for (const { name, manifests } of recordings(context)) {
    const served = manifests.filter((object) => isServed(object) && object.metadata.name !== group.metadata.name);
    if (served.length > 0) resources += await expectToDeploy(name, [group, ...served]);
  }
  expect(resources).toBeGreaterThan(130);
});

test("CAPZ's templates that use no ClusterClass deploy", async (context) => {
  const credentials = objectsIn(reference(context, "capz/templates/credentials.yaml"));
  for (const folder of readdirSync(reference(context, "capz")).filter((name) => name.startsWith("templates"))) {
    const files = readdirSync(reference(context, join("capz", folder))).filter((name) => name.includes("aks-aso"));
    const direct = files.filter((name) => !/clusterclass|topology/.test(name));
    expect(direct).toContain("cluster-template-aks-aso.yaml");
    for (const file of direct) {
      const template = objectsIn(reference(context, join("capz", folder, file)));
      expect(await expectToDeploy(join(folder, file), [...credentials, ...template])).toBeGreaterThan(2);
    }
  }
});
