import { describe, expect, test } from "vitest";
import { selectKinds } from "../../src/apis/families.ts";
import { checkObjects } from "../support/aso-samples.ts";
import { directTo } from "../support/direct.ts";
import { lifecycleHarness } from "../support/lifecycle-harness.ts";

// The sources are ASO's files in v2/api/*/customizations, and its hand-written webhooks.

const { azure, group, arm, Managed } = await lifecycleHarness();
const [owner, location] = [{ armId: group }, "westeurope"];
const idOf = (type, name) => `${group}/providers/${type}/${name}`;

/** Returns an object whose `writes` lists what it sends. `answer` may give `[status, body, headers]` in Azure's place. */
function managed(kind, name, spec, answer = () => undefined) {
  const it = new Managed(kind, name, spec);
  it.writes = [];
  it.intercept = ({ method, path, headers, body }, send, handler) => {
    if (method !== "GET") it.writes.push({ method, path, headers, body: body && JSON.parse(body) });
    const [status, reply, replyHeaders = {}] = answer(method, path.split("?")[0]) || [];
    if (!status) return send();
    const controller = { pause() {}, resume() {}, abort() {} };
    handler.onRequestStart?.(controller, {});
    handler.onResponseStart(controller, status, replyHeaders);
    handler.onResponseData(controller, Buffer.from(JSON.stringify(reply)));
    handler.onResponseEnd(controller, {});
    return true;
  };
  return it;
}

describe.for([
  ["RouteTable.network", "Microsoft.Network/routeTables", "routes"],
  ["NetworkSecurityGroup.network", "Microsoft.Network/networkSecurityGroups", "securityRules"],
  [
    "LoadBalancer.network",
    "Microsoft.Network/loadBalancers",
    "inboundNatRules",
    (items) => ({ inboundNatRules: items }),
  ],
  [
    "VirtualMachineScaleSet.compute",
    "Microsoft.Compute/virtualMachineScaleSets",
    "extensions",
    (extensions) => ({ virtualMachineProfile: { extensionProfile: { extensions } } }),
  ],
])("the children of a %s", ([kind, type, children, listing = () => ({})]) => {
  const namesIn = async (id) => (await arm("GET", `${id}/${children}`)).body.value.map(({ name }) => name);

  test("are erased by a PUT that leaves them out, and not by a PATCH", async () => {
    const { id } = await azure.put(idOf(type, "bare"), { location });
    await azure.put(`${id}/${children}/theirs`, { properties: {} });
    await arm("PATCH", id, { tags: { a: "1" } });
    expect(await namesIn(id)).toEqual(["theirs"]);
    await azure.put(id, { location });
    expect(await namesIn(id)).toEqual([]);
  });

  test("outlive an update of their parent, unless its manifest has dropped them", async () => {
    const id = idOf(type, "parent");
    const it = managed(`${kind}.azure.com`, "parent", { owner, location, ...listing([{ name: "dropped" }]) });
    await it.until("settled");
    await azure.put(`${id}/${children}/theirs`, { properties: { setting: "kept" } });
    await it.next();
    expect(it.writes).toHaveLength(1);

    it.edit({ tags: { a: "1" }, ...listing([]) });
    await it.until("settled");
    expect([it.writes.length, await namesIn(id)]).toEqual([2, ["theirs"]]);
    expect((await arm("GET", `${id}/${children}/theirs`)).body.properties.setting).toBe("kept");
  });
});

test("a network shows its peerings, which outlive an update of it", async () => {
  const addressSpace = { addressPrefixes: ["10.0.0.0/16"] };
  const it = managed("VirtualNetwork", "peered", { owner, location, addressSpace });
  await it.until("settled");
  const peering = await azure.put(`${it.object.status.id}/virtualNetworkPeerings/theirs`, { properties: {} });
  it.edit({ tags: { a: "1" } });
  await it.until("settled");
  expect((await it.inAzure()).body).toMatchObject({
    tags: { a: "1" },
    properties: { virtualNetworkPeerings: [{ id: peering.id }] },
  });
});

describe("a refused write", () => {
  const SOON = 1000;
  const refusing = (status, code, message) => (method) => method === "PUT" && [status, { error: { code, message } }];

  // The codes and messages of the first four are from ASO's recordings of real Azure.
  test.for([
    ["UserAssignedIdentity", 400, "FailedIdentityOperation", "", SOON],
    ["PublicIPAddress.network.azure.com", 400, "ReferencedResourceNotProvisioned", "", SOON],
    ["DataCollectionRule.insights.azure.com", 400, "WorkspaceNotFound", "", SOON],
    ["ScheduledQueryRule.insights.azure.com", 400, "BadRequest", "credentials have insufficient access to", SOON],
    ["ScheduledQueryRule.insights.azure.com", 400, "BadRequest", "The query is not valid.", 30_000],
    ["VirtualMachine.compute.azure.com", 400, "OperationNotAllowed", "", SOON],
    ["Disk.compute.azure.com", 400, "OperationNotAllowed", "", 30_000],
  ])("of a %s, with %i %s %s, is tried again after %i ms", async ([kind, status, code, message, delay]) => {
    const it = managed(kind, "refused", { owner, location }, refusing(status, code, message));
    expect(await it.reconcile()).toBe(code);
    expect(it.delay).toBeGreaterThan(delay / 2);
    expect(it.delay).toBeLessThan(delay * 2);
  });

  test("of a Cosmos DB account in a region that is full is an error, and is not tried again soon", async () => {
    const full = refusing(503, "ServiceUnavailable", "We are currently experiencing high demand in this region.");
    const it = managed("DatabaseAccount.documentdb.azure.com", "full", { owner, location }, full);
    await it.reconcile();
    expect([it.object.status.conditions[0].severity, it.delay > 600_000]).toEqual(["Error", true]);
  });
});

describe("a write is held back", () => {
  test("while a PostgreSQL server is stopped, for the server and for its databases", async () => {
    const server = managed("FlexibleServer.dbforpostgresql.azure.com", "stopped", { owner, location });
    await server.until("settled");
    const database = managed("FlexibleServersDatabase.dbforpostgresql.azure.com", "db", {
      owner: { armId: server.object.status.id },
    });
    await server.inAzure("PATCH", { properties: { state: "Stopped" } });
    server.edit({ tags: { a: "1" } });
    expect([await server.reconcile(), await database.reconcile()]).toEqual(["ServerStopped", "ServerStopped"]);
    expect([server.writes.length, database.writes.length]).toEqual([1, 0]);

    await server.inAzure("PATCH", { properties: { state: "Ready" } });
    for (const it of [server, database]) await it.until("settled");
    expect([server.writes.length, database.writes.length]).toEqual([2, 1]);
  });

  test("while the Cassandra cluster of a data center is busy", async () => {
    const { id } = await azure.put(idOf("Microsoft.DocumentDB/cassandraClusters", "busy"), { location });
    let provisioningState = "Updating";
    const cluster = (_method, path) => path === id && [200, { id, properties: { provisioningState } }];
    const it = managed("CassandraDataCenter.documentdb.azure.com", "dc", { owner: { armId: id } }, cluster);
    expect([await it.reconcile(), it.writes]).toEqual(["ReconciliationBlocked", []]);
    provisioningState = "Succeeded";
    expect(await it.next()).toBe("settled");
  });
});

describe("a resource that Azure has provisioned is not Ready", () => {
  test("while a private endpoint's connection waits for approval", async () => {
    const connections = (status) => [{ name: "to", properties: { privateLinkServiceConnectionState: { status } } }];
    const withStatus = (status) => ({ properties: { manualPrivateLinkServiceConnections: connections(status) } });
    const spec = { owner, location, manualPrivateLinkServiceConnections: [{ name: "to" }] };
    await azure.put(idOf("Microsoft.Network/privateEndpoints", "manual"), { location, ...withStatus("Pending") });
    const it = managed("PrivateEndpoint.network.azure.com", "manual", spec);
    expect(await it.reconcile()).toBe("PostReconciliationFailure");
    expect(it.object.status.conditions[0].message).toMatch(/^The connection to is Pending/);
    await it.inAzure("PATCH", withStatus("Approved"));
    expect([await it.next(), it.conditions, it.writes]).toEqual(["settled", ["Ready True Succeeded"], []]);
  });

  test("while a backup instance is not protected, and a user's error has it synced", async () => {
    const vault = await azure.put(idOf("Microsoft.DataProtection/backupVaults", "backups"), { location });
    const synced = (_method, path) => path.endsWith("/sync") && [200, {}];
    const spec = { owner: { armId: vault.id } };
    const it = managed("BackupVaultsBackupInstance.dataprotection.azure.com", "disk", spec, synced);
    await it.until("settled");
    const outcomeIn = async (status, code) => {
      await it.inAzure("PATCH", { properties: { protectionStatus: { status, errorDetails: { code } } } });
      it.writes = [];
      return [await it.next(), it.writes.map(({ body }) => body)];
    };
    expect(await outcomeIn("ConfiguringProtection")).toEqual(["PostReconciliationFailure", []]);
    expect(await outcomeIn("ProtectionError", "UserErrorMissingRequiredPermissions")).toEqual([
      "PostReconciliationFailure",
      [{ syncType: "Default" }],
    ]);
    expect(await outcomeIn("ProtectionConfigured")).toEqual(["settled", []]);
  });
});

test("a product of API Management is deleted with its subscriptions", async () => {
  const service = await azure.put(idOf("Microsoft.ApiManagement/service", "apis"), { location });
  const it = managed("Product.apimanagement.azure.com", "gold", { owner: { armId: service.id }, displayName: "Gold" });
  await it.until("settled");
  it.delete();
  await it.until("released");
  expect(it.writes.at(-1)).toMatchObject({
    method: "DELETE",
    path: expect.stringMatching(/&deleteSubscriptions=true$/),
  });
});

// The action and its reply are from Azure's SDK for Microsoft.RedHatOpenShift.
test("a hosted OpenShift cluster's credential is requested once, and renewed without ending Ready", async () => {
  let issued;
  const answer = (_method, path) => {
    if (path.endsWith("/requestAdminCredential")) return [202, {}, { location: `${azure.endpoint}/result` }];
    return path === "/result" && (issued ? [200, { kubeconfig: issued }] : [202, {}]);
  };
  const operatorSpec = { secrets: { adminCredentials: { name: "admin", key: "value" } } };
  const it = managed(
    "HcpOpenShiftCluster.redhatopenshift.azure.com",
    "hosted",
    { owner, location, operatorSpec },
    answer,
  );
  const requests = () => it.writes.filter(({ method }) => method === "POST").length;
  expect([await it.reconcile(), await it.next()]).toEqual(["CredentialPending", "CredentialPending"]);
  issued = "first";
  expect([await it.next(), await it.reconcile(), requests()]).toEqual(["settled", "settled", 1]);
  expect(it.exported).toEqual({ admin: { value: "first" } });

  expect([await it.next(), it.conditions[0]]).toEqual(["CredentialPending", "Ready True Succeeded"]);
  issued = "second";
  expect([await it.next(), it.exported.admin.value, requests()]).toEqual(["settled", "second", 2]);
});

// The paths are from ASO's recording Test_SubscriptionAndAlias_CRUD.
describe("a subscription's Alias", () => {
  const path = (name) => `/providers/Microsoft.Subscription/aliases/${name}`;

  test("lies outside any subscription, lends its subscription to what it owns, and goes without cancelling it", async () => {
    const alias = managed("Alias.subscription.azure.com", "team", { properties: { subscriptionId: "s" } });
    await alias.until("settled");
    expect(alias.object.status.id).toBe(path("team"));

    const assignment = managed("RoleAssignment.authorization.azure.com", "reader", {
      owner: { group: "subscription.azure.com", kind: "Alias", name: "team" },
      principalId: "00000000-0000-0000-0000-000000000001",
      roleDefinitionReference: { wellKnownName: "Reader" },
    });
    assignment.neighbours.team = alias.object;
    await assignment.until("settled");
    expect(assignment.object.status.id).toMatch(/^\/subscriptions\/s\/providers\/Microsoft.Authorization\//);

    alias.delete();
    await alias.until("released");
    expect(alias.writes.map(({ method }) => method)).toEqual(["PUT", "DELETE"]);
    expect(alias.events.at(-1)).toContain("Its subscription stays active");
  });

  test("is deployed and destroyed", async () => {
    const [direct, spec] = [directTo(azure), { properties: { displayName: "Shop" } }];
    const files = [{ apiVersion: "subscription.azure.com/v20211001", kind: "Alias", metadata: { name: "shop" }, spec }];
    await direct.deploy(files);
    expect((await direct.plan(files)).shop).toMatchObject({ action: "none" });
    expect([await direct.destroy(files), (await arm("GET", path("shop"))).status]).toEqual([{}, 404]);
  });
});

// Both are in ASO's samples.
test("a quota lies outside any group, and a web test's tag has an id in its name", async () => {
  const region = { armId: "/subscriptions/s/providers/Microsoft.Compute/locations/westus2" };
  const tags = { [`hidden-link:${idOf("Microsoft.Insights/components", "app")}`]: "Resource" };
  const quota = managed("Quota.quota.azure.com", "cores", { owner: region });
  const webtest = managed("Webtest.insights.azure.com", "ping", { owner, location, tags });
  expect([await quota.reconcile(), await webtest.reconcile()]).toEqual(["settled", "settled"]);
  expect(quota.object.status.id).toBe(`${region.armId}/providers/Microsoft.Quota/quotas/cores`);
});

describe("a reference", () => {
  const target = idOf("Microsoft.Network/publicIPPrefixes", "prefix");
  const withTarget = (name, reason) => {
    const reference = { group: "network.azure.com", kind: "PublicIPPrefix", name: "prefix" };
    const it = managed("PublicIPAddress.network.azure.com", name, { owner, location, publicIPPrefix: { reference } });
    it.neighbours.prefix = {
      metadata: { annotations: { "serviceoperator.azure.com/resource-id": target } },
      status: { conditions: [{ type: "Ready", status: "False", reason }] },
    };
    return it;
  };

  test("waits while Azure is creating its target", async () => {
    expect(await withTarget("early", "Reconciling").reconcile()).toBe("ReferenceNotFound");
  });

  test("does not wait for a target that is itself waiting, so that two objects can refer to each other", async () => {
    const it = withTarget("cycle", "ReferenceNotFound");
    expect([await it.reconcile(), it.writes[0].body.properties.publicIPPrefix.id]).toEqual(["settled", target]);
  });
});

describe("check", () => {
  const errorsOf = async (apiVersion, kind, spec) =>
    (await checkObjects([{ apiVersion, kind, metadata: { name: "it" }, spec }])).findings
      .filter(({ severity }) => severity === "error")
      .map(({ message }) => message);

  test.for([
    ["Domain", { location: "global", domainManagement: "AzureManaged" }, "AzureManagedDomain"],
    ["SenderUsername", { username: "sales" }, "Sales"],
  ])("takes only the name that Azure does for a %s", async ([kind, fields, azureName]) => {
    const errors = (more) =>
      errorsOf("communication.azure.com/v20230401", kind, { owner: { name: "o" }, ...fields, ...more });
    expect(await errors({})).toEqual([expect.stringContaining("Set spec.azureName")]);
    expect(await errors({ azureName })).toEqual([]);
  });

  test.for([
    ["dbformysql", "User", "SQL statements"],
    ["dbforpostgresql", "User", "SQL statements"],
    ["sql", "User", "SQL statements"],
    ["entra", "SecurityGroup", "Microsoft Graph"],
  ])("refuses %s's %s with its cause, as deploy and --apis do", async ([short, kind, cause]) => {
    const [group, why] = [`${short}.azure.com`, new RegExp(`${cause}.* leave this kind to ASO`)];
    const object = { apiVersion: `${group}/v1`, kind, metadata: { name: "it" }, spec: {} };
    expect(await errorsOf(object.apiVersion, kind, {})).toEqual([expect.stringMatching(why)]);
    await expect(directTo(azure).plan([object])).rejects.toThrow(`--skip-kind ${kind}.${group}`);
    expect(await directTo(azure).plan([object], { skipKinds: [kind] })).toEqual({});
    for (const name of [`${group}/${kind}`, `${kind}.${group}`, `${kind.toLowerCase()}s.${group}`])
      expect(() => selectKinds([name])).toThrow(why);
  });
});
