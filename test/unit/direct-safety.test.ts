import { describe, expect, test } from "vitest";
import * as crossplane from "../support/crossplane.ts";
import { directTo } from "../support/direct.ts";
import { localAzure } from "../support/local-azure.ts";
import { armGroup, container, containerGroup, resourceGroup, secret } from "../support/manifests.ts";
import { template } from "../support/templates.ts";

const azure = await localAzure();
const { arm } = azure;
const direct = directTo(azure);

const location = "westeurope";
const AKS = "containerservice.azure.com/v1api20240901";
const groupId = (name) => `/subscriptions/s/resourceGroups/${name}`;
const idIn = (group, path) => `${groupId(group)}/providers/Microsoft.${path}`;
const exists = async (id) => (await arm("GET", id)).status === 200;
const annotated = (annotations) => ({ annotations });
const KEEP = annotated({ "serviceoperator.azure.com/reconcile-policy": "detach-on-delete" });
const EVERYTHING = annotated({ "slipway.dev/delete-contents": "true" });
const writesIn = async (group) =>
  (await arm("GET", "/slipway/requests")).body
    .filter(({ method, path }) => method !== "GET" && `${path}/`.includes(`/${group}/`))
    .map(({ method, path }) => `${method} ${path.split("/").at(-1)}`);
const stranger = async (group) =>
  (await azure.put(idIn(group, "ManagedIdentity/userAssignedIdentities/theirs"), { location })).id;
const aso = (apiVersion, kind, name, owner, spec, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  spec: { owner: typeof owner === "string" ? { name: owner } : owner, ...spec },
});
const identity = (name, group, spec = {}, metadata = {}) =>
  aso("managedidentity.azure.com/v1api20230131", "UserAssignedIdentity", name, group, { location, ...spec }, metadata);
const armResource = (name, group, type, spec) => ({
  apiVersion: "azure.slipway.dev/v1alpha1",
  kind: "ArmResource",
  metadata: { name },
  spec: { type, parentId: groupId(group), ...spec },
});

/** A cluster that someone made through ARM, and a manifest for a pool of it. */
async function clusterIn(group) {
  await azure.group(group);
  const id = idIn(group, "ContainerService/managedClusters/aks");
  await azure.put(id, {
    location,
    properties: { dnsPrefix: "a", agentPoolProfiles: [{ name: "system", mode: "System" }] },
  });
  const pool = (spec) =>
    aso(AKS, "ManagedClustersAgentPool", "pool", { armId: id }, { mode: "User", count: 0, ...spec });
  return { id, poolId: `${id}/agentPools/pool`, pool };
}

describe.concurrent("a replacement needs proof that Azure holds another value", async () => {
  const { poolId, pool } = await clusterIn("proof");
  await azure.put(poolId, { properties: { mode: "User", count: 0, availabilityZones: ["2", "3", "1"] } });

  test.for([
    [{ osDiskSizeGB: 0 }, "none"],
    [{ maxPods: 0 }, "none"],
    [{ scaleSetPriority: "Regular" }, "none"],
    [{ availabilityZones: ["1", "2", "3"] }, "none"],
    [{ osDiskSizeGB: 64 }, "replace"],
    [{ scaleSetPriority: "Spot" }, "replace"],
    [{ availabilityZones: ["1"] }, "replace"],
  ])("%j on a pool is %s", async ([spec, action], { expect }) => {
    expect((await direct.plan([pool(spec)])).pool.action).toBe(action);
  });

  test("and an update sends Azure's own spelling of each", async ({ expect }) => {
    const spec = { count: 1, osDiskSizeGB: 0, scaleSetPriority: "Regular", availabilityZones: ["1", "2", "3"] };
    const { action, body } = (await direct.plan([pool(spec)])).pool;
    const { availabilityZones } = (await arm("GET", poolId)).body.properties;
    expect([action, body.properties]).toMatchObject(["update", { osDiskSizeGB: 128, availabilityZones }]);
    expect(body.properties).not.toHaveProperty("scaleSetPriority");
  });

  test("a location that Azure does not show is no change", async ({ expect }) => {
    await azure.put(`${groupId("proof")}/providers/Example.Data/tables/table`, { properties: {} });
    const table = armResource("table", "proof", "Example.Data/tables@2021-04-01", { location: "westus2" });
    expect((await direct.plan([table])).table.action).toBe("none");
  });
});

describe.concurrent("deploy, from any machine", () => {
  test("sees a rotated secret, and writes nothing when there is no change", async ({ expect }) => {
    const files = (value) => [
      resourceGroup("rotating"),
      secret("keys", { key: value }),
      containerGroup("web", "rotating", {
        containers: [
          container("main", { environmentVariables: [{ name: "KEY", secureValue: { name: "keys", key: "key" } }] }),
        ],
      }),
    ];
    await direct.deploy(files("first-secret"));
    const first = await writesIn("rotating");
    await direct.deploy(files("first-secret"));
    expect([first, await writesIn("rotating")]).toEqual([["PUT rotating", "PUT web", "PUT slipway-records"], first]);

    const path = "containers[main].environmentVariables[KEY].secureValue";
    const { web } = await direct.plan(files("second-secret"));
    expect(web).toMatchObject({ action: "update", changes: [{ path, from: "***", to: "***" }] });
    await direct.deploy(files("second-secret"));
    expect((await direct.plan(files("second-secret"))).web.action).toBe("none");
    expect((await writesIn("rotating")).filter((write) => write === "PUT web")).toHaveLength(2);

    const { body } = await arm("GET", idIn("rotating", "Resources/deployments/slipway-records"));
    expect(body.properties.mode).toBe("Incremental");
    expect(JSON.stringify([body, web])).not.toMatch(/(first|second)-secret/);
  });

  test("sends the secrets of a resource with no record once, and says so", async ({ expect }) => {
    await azure.group("unrecorded");
    const variable = (secureValue) => [container("main", { environmentVariables: [{ name: "KEY", secureValue }] })];
    await azure.put(idIn("unrecorded", "ContainerInstance/containerGroups/web"), armGroup(variable("old")));
    const files = [
      secret("keys", { key: "new-secret" }),
      containerGroup("web", "", {
        owner: { armId: groupId("unrecorded") },
        containers: variable({ name: "keys", key: "key" }),
      }),
    ];
    expect((await direct.plan(files)).web).toMatchObject({
      action: "update",
      notes: expect.arrayContaining([expect.stringMatching(/secrets are unknown, and are sent once: .*KEY/)]),
    });
    await direct.deploy(files);
    await direct.deploy(files);
    expect((await writesIn("unrecorded")).filter((write) => write === "PUT web")).toHaveLength(2);
  });

  test("does not trust the record of a secret that a failed run was replacing", async ({ expect }) => {
    await azure.group("interrupted");
    const body = { properties: { password: { secretKeyRef: { name: "keys", key: "key" } } } };
    const files = (key) => [
      secret("keys", { key }),
      armResource("db", "interrupted", "Example.Data/servers@2021-04-01", { body }),
    ];
    await direct.deploy(files("first-secret"));
    const rule = await arm("POST", "/slipway/faults", { fault: "stuck-operation", path: "*/interrupted/*/db" });
    const { failures } = await direct.tryDeploy(files("second-secret"), { timeout: 4000 });
    expect(failures).toEqual({ db: "Unfinished when --timeout ran out. Azure is still working on it." });
    await arm("DELETE", `/slipway/faults/${rule.body.id}`);
    expect((await direct.plan(files("first-secret"))).db.action).toBe("update");
  });

  test("sees that a pool's labels, taints and tags were removed, and sends them empty", async ({ expect }) => {
    const { pool, poolId } = await clusterIn("farm");
    await direct.deploy([
      pool({ nodeLabels: { work: "batch" }, nodeTaints: ["work=batch:NoSchedule"], tags: { team: "blue" } }),
    ]);
    const { action, body } = (await direct.plan([pool()])).pool;
    const { nodeLabels, nodeTaints, tags } = body.properties;
    expect([action, nodeLabels, nodeTaints, tags]).toEqual(["update", {}, [], {}]);
    await direct.deploy([pool()]);
    expect(JSON.stringify((await arm("GET", poolId)).body)).not.toMatch(/batch|blue/);
  });

  test("keeps the label and the taint that AKS gives a Spot pool, even when the rest are cleared", async ({
    expect,
  }) => {
    const { pool } = await clusterIn("thrifty");
    const spot = (spec) => [pool({ scaleSetPriority: "Spot", ...spec })];
    const marked = spot({ nodeLabels: { work: "batch" }, nodeTaints: ["work=batch:NoSchedule"] });
    await direct.deploy(marked);
    expect((await direct.plan(marked)).pool).toMatchObject({ action: "none", notes: [] });
    const { nodeLabels, nodeTaints } = (await direct.plan(spot({ nodeLabels: {}, nodeTaints: [] }))).pool.body
      .properties;
    const key = "kubernetes.azure.com/scalesetpriority";
    expect([nodeLabels, nodeTaints]).toEqual([{ [key]: "spot" }, [`${key}=spot:NoSchedule`]]);
  });

  test("does not take a field for its own after a write that was refused", async ({ expect }) => {
    await azure.group("refused");
    const files = (spec) => [identity("mine", { armId: groupId("refused") }, spec)];
    await direct.deploy(files());
    await arm("PATCH", idIn("refused", "ManagedIdentity/userAssignedIdentities/mine"), { tags: { team: "theirs" } });
    await arm("POST", "/slipway/faults", { fault: "status", status: 400, methods: ["PUT"], path: "*/refused/*/mine" });
    expect((await direct.tryDeploy(files({ tags: { team: "ours" } }))).failures).toHaveProperty("mine");
    expect((await direct.plan(files())).mine.action).toBe("none");
  });

  test("leaves a subnet that moves from its network's body to an object of its own", async ({ expect }) => {
    await azure.group("inline");
    const subnet = (name, third) => ({ name, properties: { addressPrefix: `10.0.${third}.0/24` } });
    const network = (...subnets) =>
      armResource("net", "inline", "Microsoft.Network/virtualNetworks@2024-03-01", {
        location,
        body: { properties: { addressSpace: { addressPrefixes: ["10.0.0.0/16"] }, subnets } },
      });
    await direct.deploy([network(subnet("a", 0), subnet("moved", 1), subnet("dropped", 2))]);
    const id = idIn("inline", "Network/virtualNetworks/net");
    const moved = aso(
      "network.azure.com/v1api20240301",
      "VirtualNetworksSubnet",
      "moved",
      { armId: id },
      subnet("", 1).properties,
    );
    const { steps } = await direct.deploy([network(subnet("a", 0)), moved]);
    expect(steps.flatMap(({ changes }) => changes.map(({ path }) => path))).toEqual(["subnets[dropped]"]);
    const { body } = await arm("GET", `${id}/subnets?api-version=2024-03-01`);
    expect([body.value.map(({ name }) => name), await writesIn("moved")]).toEqual([["a", "moved"], []]);
  });

  test("shows no secret that an ArmResource had in a field which Azure shows", async ({ expect }) => {
    await azure.group("shown");
    const value = { secretKeyRef: { name: "keys", key: "key" } };
    const files = (environmentVariables) => [
      secret("keys", { key: environmentVariables ? "open-sesame" : "another" }),
      armResource("web", "shown", "Microsoft.ContainerInstance/containerGroups@2023-05-01", {
        body: armGroup([container("main", { command: ["run", value], environmentVariables })]),
      }),
    ];
    const first = files([{ name: "DATABASE_URL", value }]);
    await direct.deploy(first);
    expect((await direct.plan(first)).web).toMatchObject({ action: "none", notes: [] });
    const { web } = await direct.plan(files(undefined));
    expect([web.action, JSON.stringify(web).includes("sesame")]).toEqual(["update", false]);
  });

  test.for([
    ["later", 2, [], "has format 2, and this Slipway reads format 1"],
    ["damaged", 1, ["{"], "are damaged"],
  ])("refuses records that are %s", async ([name, format, records, message], { expect }) => {
    await azure.group(name);
    const outputs = { format: { type: "int", value: format }, records: { type: "array", value: records } };
    const properties = { mode: "Incremental", template: template({ resources: [], outputs }) };
    await azure.put(idIn(name, "Resources/deployments/slipway-records"), { properties });
    await expect(direct.plan([resourceGroup(name)])).rejects.toThrow(message);
  });

  test("gets past a brief outage", async ({ expect }) => {
    await arm("POST", "/slipway/faults", { fault: "status", status: 503, path: "*/outage", times: 2 });
    expect((await direct.plan([resourceGroup("outage")])).outage.action).toBe("create");
  });

  test("replaces nothing that it has no record of", async ({ expect }) => {
    await arm("PUT", groupId("taken"), { location: "eastus" });
    const files = [resourceGroup("taken")];
    expect((await direct.plan(files)).taken.notes.join()).toContain("will not replace it");
    expect((await direct.tryDeploy(files)).failures.taken).toContain("never managed it");
    expect(await direct.destroy(files)).toEqual({ taken: expect.stringMatching(/^Not deleted: .*location/) });
    expect(await writesIn("taken")).toEqual(["PUT taken"]);
  });

  test("replaces a group only with all that it holds", async ({ expect }) => {
    const files = (region) => [
      resourceGroup("moving", {}, { location: region }),
      identity("mine", "moving", { location: region }),
    ];
    await direct.deploy(files("westeurope"));
    const theirs = await stranger("moving");
    expect((await direct.tryDeploy(files("eastus"))).failures.moving).toMatch(/^ResourceGroupNotEmpty: .*theirs\. /);
    await arm("DELETE", theirs);
    await direct.deploy(files("eastus"));
    expect(Object.values(await direct.plan(files("eastus"))).map(({ action }) => action)).toEqual(["none", "none"]);
  });
});

describe.concurrent("destroy", () => {
  test("leaves a group that holds another's resource, unless it is told to delete the contents", async ({ expect }) => {
    const files = (metadata) => [resourceGroup("mixed", metadata), identity("mine", "mixed")];
    await direct.deploy(files());
    const theirs = await stranger("mixed");
    expect(await direct.destroy(files())).toEqual({ mixed: expect.stringContaining("userAssignedIdentities/theirs") });
    expect([await exists(theirs), await exists(theirs.replace("theirs", "mine"))]).toEqual([true, false]);
    expect([await direct.destroy(files(EVERYTHING)), await exists(groupId("mixed"))]).toEqual([{}, false]);
  });

  test.for([
    ["owner", (group) => aso("storage.azure.com/v1api20230101", "StorageAccount", "data", group, {}, KEEP)],
    [
      "orphan",
      (resourceGroupName) => ({
        apiVersion: "storage.azure.upbound.io/v1beta2",
        kind: "Account",
        metadata: { name: "data" },
        spec: { deletionPolicy: "Orphan", forProvider: { resourceGroupName } },
      }),
    ],
  ])(
    "leaves a group that holds a kept object of a kind that is not served: %s",
    async ([name, account], { expect }) => {
      await direct.deploy([resourceGroup(name)]);
      const id = idIn(name, `Storage/storageAccounts/${name}data`);
      await azure.put(id, { location, sku: { name: "Standard_LRS" } });
      for (const metadata of [{}, EVERYTHING]) {
        const files = [resourceGroup(name, metadata), account(name)];
        expect([await direct.destroy(files, { skipKinds: ["StorageAccount", "Account"] }), await exists(id)]).toEqual([
          {},
          true,
        ]);
      }
    },
  );

  test("leaves a cluster, a network and an account that hold a child of another's", async ({ expect }) => {
    const pools = { dnsPrefix: "a", agentPoolProfiles: [{ name: "system", mode: "System" }, { name: "first" }] };
    const files = [
      resourceGroup("parents"),
      aso(AKS, "ManagedCluster", "aks", "parents", { location, ...pools }),
      aso("network.azure.com/v1api20240301", "VirtualNetwork", "net", "parents", {
        location,
        addressSpace: { addressPrefixes: ["10.0.0.0/8"] },
      }),
      armResource("parentsdata", "parents", "Microsoft.Storage/storageAccounts@2023-05-01", {
        location,
        body: { sku: { name: "Standard_LRS" } },
      }),
    ];
    await direct.deploy(files);
    const theirs = {
      "ContainerService/managedClusters/aks/agentPools/theirs": { properties: { mode: "User", count: 0 } },
      "Network/virtualNetworks/net/subnets/theirs": { properties: { addressPrefix: "10.0.0.0/24" } },
      "Storage/storageAccounts/parentsdata/fileServices/default/shares/theirs": {},
    };
    for (const [path, body] of Object.entries(theirs)) await azure.put(idIn("parents", path), body);
    expect(await direct.destroy(files)).toEqual({
      aks: expect.stringContaining("still holds agentPools/theirs. "),
      net: expect.stringContaining("still holds subnets/theirs. "),
      parentsdata: expect.stringContaining("shares/theirs. "),
      parents: expect.stringContaining("Not begun"),
    });
    for (const path of Object.keys(theirs)) await arm("DELETE", idIn("parents", path));
    await expect.poll(() => exists(idIn("parents", Object.keys(theirs)[0])), { timeout: 10_000 }).toBe(false);
    expect([await direct.destroy(files), await exists(groupId("parents"))]).toEqual([{}, false]);
  });

  test("takes Azure's own by-products with the group", async ({ expect }) => {
    const files = [resourceGroup("monitored"), identity("mine", "monitored")];
    await direct.deploy(files);
    const managedBy = idIn("monitored", "ManagedIdentity/userAssignedIdentities/mine");
    await azure.put(idIn("monitored", "Compute/disks/mine_OsDisk_1_0a1b"), { location, managedBy });
    const { id: attached } = await azure.put(idIn("monitored", "Compute/disks/data"), { location, managedBy });
    await azure.put(idIn("monitored", "Insights/actionGroups/Application Insights Smart Detection"), { location });
    expect(await direct.destroy(files)).toEqual({
      monitored: expect.stringContaining("holds Microsoft.Compute/disks/data. "),
    });
    await arm("DELETE", attached);
    expect([await direct.destroy(files), await exists(groupId("monitored"))]).toEqual([{}, false]);
  });

  test("leaves a DNS zone that holds a record of another's", async ({ expect }) => {
    await azure.group("names");
    const files = [armResource("zone", "names", "Microsoft.Network/dnsZones@2018-05-01", { location: "global" })];
    await direct.deploy(files);
    for (const record of ["NS/@", "A/theirs"])
      await azure.put(idIn("names", `Network/dnsZones/zone/${record}`), { properties: {} });
    expect(await direct.destroy(files)).toEqual({ zone: expect.stringContaining("still holds A/theirs. ") });
  });

  test("lifts the locks that the files hold before it deletes what they protect", async ({ expect }) => {
    const lock = (name, parentId) =>
      armResource(name, "", "Microsoft.Authorization/locks@2020-05-01", {
        parentId,
        body: { properties: { level: "CanNotDelete" } },
      });
    const files = [
      resourceGroup("guarded"),
      identity("mine", "guarded"),
      lock("whole", groupId("guarded")),
      lock("single", idIn("guarded", "ManagedIdentity/userAssignedIdentities/mine")),
    ];
    await direct.deploy(files);
    expect([await direct.destroy(files), await exists(groupId("guarded"))]).toEqual([{}, false]);
  });

  test("names a lock, and does not wait for it", async ({ expect }) => {
    const files = [resourceGroup("locked")];
    await direct.deploy(files);
    await arm("PUT", idIn("locked", "Authorization/locks/audit?api-version=2020-05-01"), {
      properties: { level: "CanNotDelete" },
    });
    expect(await direct.destroy(files)).toEqual({ locked: expect.stringContaining('ScopeLocked: The lock "audit"') });
  });

  test("holds to the default policy of the environment", async ({ expect }) => {
    const [files, settings] = [[resourceGroup("default-kept")], { defaultReconcilePolicy: "detach-on-delete" }];
    await direct.deploy(files, { settings });
    expect([await direct.destroy(files, { settings }), await exists(groupId("default-kept"))]).toEqual([{}, true]);
  });
});

describe("nothing is guessed", () => {
  const stored = { source: "Secret", secretRef: { namespace: "default", name: "production", key: "json" } };

  test.for([
    [
      [resourceGroup("guess", annotated({ "serviceoperator.azure.com/credential-from": "production" }))],
      "Secret default/production",
    ],
    [[crossplane.group("guess", {}, { providerConfigRef: { name: "production" } })], "ProviderConfig production"],
    [
      [crossplane.group("guess"), crossplane.providerConfig("default", { credentials: stored })],
      "Secret default/production",
    ],
  ])("an absent credential stops destroy (%#)", async ([files, absent]) => {
    await azure.group("guess");
    await expect(direct.destroy(files)).rejects.toThrow(new RegExp(`subscription .* is not known.*${absent}`));
    expect(await exists(groupId("guess"))).toBe(true);
  });

  test("a credential needs only its subscription", async () => {
    const files = [
      resourceGroup("other", annotated({ "serviceoperator.azure.com/credential-from": "production" })),
      secret("production", { AZURE_SUBSCRIPTION_ID: "production" }),
    ];
    expect((await direct.plan(files)).other.id).toBe("/subscriptions/production/resourceGroups/other");
  });

  test.for([
    [{ "serviceoperator.azure.com/reconcile-policy": "detach-on-delte" }, '"detach-on-delte"'],
    [{ "slipway.dev/delete-contents": "yes" }, '"yes"'],
  ])("a mistyped %j is an error", async ([annotations, named]) => {
    await expect(direct.plan([resourceGroup("typo", { annotations })])).rejects.toThrow(named);
  });

  test("a Secret that the files lack leads to no change of an app's secrets", async () => {
    const placed = { resourceGroupNameRef: { name: "blind" } };
    const from = (key) => ({ namespace: "default", name: "keys", key });
    const files = [
      crossplane.group("blind"),
      crossplane.environment("env", placed),
      crossplane.app("shop", {
        ...placed,
        containerAppEnvironmentIdRef: { name: "env" },
        secret: [
          { nameSecretRef: from("name"), valueSecretRef: from("value") },
          { name: "plain", valueSecretRef: from("value") },
        ],
      }),
    ];
    await direct.deploy([...files, secret("keys", { name: "db", value: "open-sesame" })]);
    expect((await direct.plan(files)).shop).toMatchObject({
      action: "none",
      notes: ["What comes from Secret default/keys is unknown, and is not compared."],
    });
  });
});

test("a plan shows no secret that Azure does", async () => {
  await azure.group("exposed");
  const variables = (...environmentVariables) => [container("main", { environmentVariables })];
  await azure.put(
    idIn("exposed", "ContainerInstance/containerGroups/web"),
    armGroup(
      variables(
        { name: "MOVED", value: "old-sesame" },
        { name: "URL", value: "postgres://admin:open-sesame@db" },
        { name: "DB_PASSWORD", value: "their-sesame" },
      ),
    ),
  );
  await azure.put(`${groupId("exposed")}/providers/Example.Data/servers/db`, {
    properties: { Login: "old-sesame", connectionString: "their-sesame" },
  });
  const key = { name: "keys", key: "key" };
  const planned = await direct.plan([
    secret("keys", { key: "open-sesame" }),
    containerGroup("web", "", {
      owner: { armId: groupId("exposed") },
      containers: variables({ name: "MOVED", secureValue: key }),
    }),
    armResource("db", "exposed", "Example.Data/servers@2021-04-01", {
      body: { properties: { login: { secretKeyRef: key } } },
    }),
  ]);
  expect(planned.web.changes).toHaveLength(4);
  expect(JSON.stringify(planned)).not.toContain("sesame");
});
