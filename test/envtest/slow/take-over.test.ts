import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { providerConfig } from "../../support/crossplane.ts";
import { byHand, envtest } from "../../support/envtest.ts";
import { nameArguments, secret } from "../../support/manifests.ts";
import { readReference } from "../../support/reference.ts";
import { succeeds } from "../../support/stack.ts";
import {
  asoResources,
  crossplaneResources,
  leftByCrossplane,
  setStatus,
  THEN,
} from "../../support/upstream-resources.ts";

const { stack, operator } = envtest({ operator: false });
const ASO = "serviceoperator.azure.com/";
const documents = (text) => parseAllDocuments(text).map((document) => document.toJS());
const manifestsOf = (entries) => entries.map(({ manifest }) => manifest).filter(Boolean);
const resourcesOf = (entries) => entries.filter(({ id, manifest }) => id && manifest);
const isAso = ({ apiVersion }) => apiVersion.includes(".azure.com/");

/** Makes the resources without Slipway. Returns a function that lists the writes since. */
async function provision(entries) {
  for (const { id, version, body } of entries.filter((entry) => entry.body)) {
    const path = version ? `${id}?api-version=${version}` : id;
    const reply = await stack.arm("PUT", path, body);
    expect(reply.status, JSON.stringify(reply.body)).toBeLessThan(300);
    await expect.poll(async () => (await stack.arm("GET", path)).body.properties.provisioningState).toBe("Succeeded");
  }
  const { length } = await stack.requests();
  return async () =>
    (await stack.requests())
      .slice(length)
      .filter(({ method }) => !["GET", "POST"].includes(method))
      .map(({ method, path }) => `${method} ${path}`);
}

/** Waits until Slipway has recorded each resource as its own, and has then compared it once more. */
async function adopted(entries) {
  for (const { manifest, id } of resourcesOf(entries)) {
    const { name } = manifest.metadata;
    await expect
      .poll(async () => (await stack.get(manifest))?.status, { message: name })
      .toMatchObject({ slipway: { id, applied: {} } });
    const type = isAso(manifest) ? "Ready" : "Synced";
    await expect.poll(() => stack.condition(manifest, type), { message: name }).toMatchObject({ status: "True" });
  }
  const { length } = await stack.requests();
  const asked = async () => (await stack.requests()).slice(length).map(({ path }) => path.toLowerCase());
  for (const { id } of resourcesOf(entries)) {
    const collection = id.toLowerCase().split("/").at(-2);
    const isRead = (path) => path === id.toLowerCase() || path.endsWith(`/${collection}`);
    await expect.poll(async () => (await asked()).filter(isRead).length).toBeGreaterThan(1);
  }
}

const run = () => operator.start(byHand(stack, { AZURE_SYNC_PERIOD: "1s" }));
const remove = (object, ...flags) => stack.kubectl("delete", ...nameArguments(object), "--timeout=45s", ...flags);
const isInAzure = async ({ id }) => (await stack.arm("GET", id)).status !== 404;

async function ownerOf(object, more = {}) {
  const { apiVersion, kind, metadata } = await stack.get(object);
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid, ...more };
}

/** Stores an object as ASO leaves it once it is Ready. */
async function leftByAso({ manifest, id }, entries, { owners = [], status = {} } = {}) {
  const parent = resourcesOf(entries).find((each) => each.manifest.metadata.name === manifest.spec.owner?.name);
  const owner = parent && (await ownerOf(parent.manifest));
  const metadata = {
    ...manifest.metadata,
    finalizers: [`${ASO}finalizer`],
    annotations: {
      [`${ASO}resource-id`]: id,
      [`${ASO}operator-namespace`]: "azureserviceoperator-system",
      [`${ASO}latest-reconciled-generation`]: "1",
    },
    labels: { [`${ASO}last-reconciled-version`]: "v2.16.0" },
    ownerReferences: [...owners, ...(owner ? [{ ...owner, apiVersion: `${owner.apiVersion}storage` }] : [])],
  };
  await stack.apply({ ...manifest, metadata, spec: { azureName: id.split("/").at(-1), ...manifest.spec } });
  const conditions = [
    { type: "Ready", status: "True", reason: "Succeeded", observedGeneration: 1, lastTransitionTime: THEN },
  ];
  await setStatus(stack, manifest, { id, conditions, ...status });
}

const handOver = () => stack.kubectl("annotate", "azure", "--all", "-A", `${ASO}operator-namespace-`);

beforeAll(async () => {
  const { subscription, tenant, clientId, clientSecret } = stack.settings.directory;
  const k = JSON.stringify({ subscriptionId: subscription, tenantId: tenant, clientId, clientSecret });
  const secretRef = { namespace: "default", name: "azure", key: "k" };
  await stack.apply(
    secret("azure", { k }),
    providerConfig("default", { credentials: { source: "Secret", secretRef } }),
  );
});

test("new objects adopt what ASO and Crossplane made with no write, as plan said they would", async () => {
  const entries = [...asoResources(stack, "fresh"), ...crossplaneResources(stack, "fresh-apps")];
  const writes = await provision(entries);
  const file = join(stack.home, "../manifests.json");
  writeFileSync(
    file,
    manifestsOf(entries)
      .map((object) => JSON.stringify(object))
      .join("\n"),
  );
  const plan = JSON.parse(await succeeds(stack.cli(["plan", file, "--json"], { env: await stack.env() })));
  // With no record, plan lists each secret as unknown. The operator takes those to match.
  const isSecret = ({ from, to }) => from === "***" && to === "***";
  expect(plan.map(({ changes }) => changes.filter((change) => !isSecret(change)))).toEqual(
    resourcesOf(entries).map(() => []),
  );
  expect(plan.map(({ action }) => action)).toEqual(plan.map(({ changes }) => (changes.length > 0 ? "update" : "none")));

  await run();
  await stack.apply(...manifestsOf(entries));
  await adopted(entries);
  expect(await writes()).toEqual([]);

  const { manifest, id } = entries[1];
  await stack.apply({ ...manifest, spec: { ...manifest.spec, tags: { a: "changed" } } });
  await expect.poll(writes).toEqual([expect.stringMatching(`^(PUT|PATCH) ${id}$`)]);
});

test("new objects adopt with no write what Terraform's own recorded bodies made", async (context) => {
  const { subscription } = stack.settings.directory;
  const read = (file) =>
    readReference(context, `terraform/${file}`).replaceAll("00000000-0000-0000-0000-000000000000", subscription);
  const idOf = ({ kind, metadata: { name } }) =>
    kind === "ResourceGroup"
      ? stack.idOf(name)
      : `${stack.idOf("golden-rg")}/providers/Microsoft.App/${kind === "Environment" ? "managedEnvironments" : "containerApps"}/${name}`;
  const names = ["golden-rg", "env-minimal", "env-profiles", "app-minimal", "app-full", "app-multi", "app-today"];
  const entries = names.flatMap((name) =>
    documents(read(`${name}.yaml`)).map((manifest) =>
      manifest.kind === "Secret"
        ? { manifest }
        : { manifest, id: idOf(manifest), body: JSON.parse(read(`${name}.put.json`)) },
    ),
  );
  const writes = await provision(entries);
  await run();
  await stack.apply(...manifestsOf(entries));
  await adopted(entries);
  expect(await writes()).toEqual([]);
});

test("objects that ASO left are adopted with no write once handed over, and go with their owner", async () => {
  await operator.stop();
  const entries = asoResources(stack, "stayed");
  const writes = await provision(entries);
  const [password, owner, ...children] = entries;
  await stack.apply(password.manifest);
  for (const entry of resourcesOf(entries)) await leftByAso(entry, entries);
  const web = children.at(-1);
  const apiVersion = `${web.manifest.apiVersion}storage`;
  const metadata = { name: "stayed", ownerReferences: [await ownerOf(web.manifest, { apiVersion })] };
  const exported = { apiVersion: "v1", kind: "ConfigMap", metadata, data: { id: "out of date" } };
  await stack.apply(exported);

  await run();
  await expect.poll(() => stack.events(owner.manifest)).toEqual([expect.stringMatching(/^Overlap/)]);
  await handOver();
  await adopted(entries);
  expect([await writes(), (await stack.get(exported)).data]).toEqual([[], { id: web.id }]);

  await remove(owner.manifest);
  for (const object of [...manifestsOf(children), exported]) await expect.poll(() => stack.get(object)).toBeUndefined();
  expect(await isInAzure(owner)).toBe(false);
});

test("objects that Crossplane left are adopted with no write, and deleted, even if that was asked before", async () => {
  await operator.stop();
  const entries = crossplaneResources(stack, "left");
  const writes = await provision(entries);
  for (const entry of entries) {
    await stack.apply(entry.manifest);
    await leftByCrossplane(stack, entry);
  }
  const [leaving] = entries.splice(1, 1);
  await remove(leaving.manifest, "--wait=false");

  await run();
  await adopted(entries);
  await expect.poll(() => stack.get(leaving.manifest)).toBeUndefined();
  expect(await writes()).toEqual([`DELETE ${leaving.id}`]);

  for (const { manifest } of entries.toReversed()) await remove(manifest);
  expect(await Promise.all(entries.map(isInAzure))).toEqual([false, false, false]);
});

test.for(["new", "capz"])("an AKS cluster is adopted with no write by %s objects of CAPZ's kinds", async (name) => {
  await operator.stop();
  const objects = documents(readFileSync("examples/aks/cluster.yaml", "utf8").replaceAll("demo", name));
  const [, infrastructure, controlPlane, , pool] = objects;
  const [rg, network, subnet] = infrastructure.spec.resources;
  const [[managedCluster], [agentPool]] = [controlPlane.spec.resources, pool.spec.resources];
  const networkId = `${stack.idOf(name)}/providers/Microsoft.Network/virtualNetworks/${name}`;
  const clusterId = `${stack.idOf(name)}/providers/Microsoft.ContainerService/managedClusters/${name}`;
  const [location, vnetSubnetID] = ["westeurope", `${networkId}/subnets/${name}-nodes`];
  const system = { mode: "System", vmSize: "Standard_D2s_v5", count: 1, orchestratorVersion: "1.34.3", vnetSubnetID };
  const unset = { tags: {}, nodeLabels: {}, nodeTaints: [], availabilityZones: null };
  const agentPoolProfiles = [{ name: "system", ...system, ...unset }];
  const aks = { dnsPrefix: name, kubernetesVersion: "1.34.3", agentPoolProfiles };
  const entries = [
    [rg, infrastructure, stack.idOf(name), undefined, { location }],
    [
      network,
      infrastructure,
      networkId,
      "2024-03-01",
      { location, properties: { addressSpace: network.spec.addressSpace } },
    ],
    [subnet, infrastructure, vnetSubnetID, "2024-03-01", { properties: { addressPrefix: subnet.spec.addressPrefix } }],
    [
      managedCluster,
      controlPlane,
      clusterId,
      "2024-09-01",
      { location, identity: { type: "SystemAssigned" }, tags: {}, properties: aks },
    ],
    [agentPool, pool, `${clusterId}/agentPools/system`, "2024-09-01", { properties: { ...system, ...unset } }],
  ].map(([manifest, embedder, id, version, body]) => ({ manifest, embedder, id, version, body }));
  const writes = await provision(entries);
  await stack.apply(...objects);
  if (name === "capz")
    for (const entry of entries) {
      const owners = [await ownerOf(entry.embedder, { controller: true })];
      const parents = entry.manifest === agentPool ? [entries[3]] : entry.manifest === subnet ? [entries[1]] : entries;
      await leftByAso(entry, parents, {
        owners,
        status: entry.manifest === managedCluster ? { agentPoolProfiles } : {},
      });
    }

  await handOver();
  await run();
  await adopted(entries);
  await expect.poll(async () => (await stack.get(managedCluster)).spec).not.toHaveProperty("agentPoolProfiles");
  await adopted(entries);
  expect(await writes()).toEqual([]);

  await remove(objects[0]);
  expect(await isInAzure(entries[0])).toBe(false);
});
