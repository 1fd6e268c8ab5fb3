import { describe, expect, test } from "vitest";
import { selectKinds } from "../../src/apis/families.ts";
import { app, environment, group, template, WEB } from "../support/crossplane.ts";
import { directTo } from "../support/direct.ts";
import { localAzure, outcome } from "../support/local-azure.ts";

// The fields are those of provider-upjet-azure's CRDs, and the bodies follow Terraform's azurerm 4.80.

const azure = await localAzure();
const { arm, tls } = azure;
const direct = directTo(azure);

const PEM = btoa(`${tls.cert}\n${tls.key}`);
const key = (name) => ({ namespace: "default", name: "keys", key: name });
const keys = (more = {}) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "keys", namespace: "default" },
  stringData: { token: "open-sesame", password: "", ...more },
});
const managed = (kind, name, forProvider) => ({
  apiVersion: "containerapp.azure.upbound.io/v1beta1",
  kind,
  metadata: { name },
  spec: { forProvider },
});
const IN_STAGE = { containerAppEnvironmentIdRef: { name: "stage" } };

/** Gives a test a group of its own, with an environment in it. */
function scene(name) {
  const at = (path) => `/subscriptions/s/resourceGroups/${name}/providers/Microsoft.App/${path}`;
  const placed = { ...IN_STAGE, resourceGroupName: name };
  return {
    at,
    placed,
    base: [group(name), environment("stage", { resourceGroupName: name })],
    read: async (path) => (await arm("GET", at(path))).body.properties,
    secretsOf: async (path) => (await arm("POST", at(`${path}/listSecrets`))).body.value,
    web: (more = {}) =>
      app("web", { ...placed, ingress: WEB, secret: [{ name: "token", valueSecretRef: key("token") }], ...more }),
  };
}

async function expectSettled(objects) {
  const actions = Object.values(await direct.plan(objects)).map(({ name, action }) => `${name} ${action}`);
  expect(actions.filter((line) => !line.endsWith(" none"))).toEqual([]);
}

const domain = (name, more = {}) => managed("CustomDomain", name, { containerAppIdRef: { name: "web" }, ...more });

describe.concurrent("a CustomDomain", () => {
  test("shares its app with the app's object and with other domains, and leaves its secrets and revisions", async () => {
    const { at, base, read, secretsOf, web } = scene("domains");
    const certificate = managed("EnvironmentCertificate", "tls", { ...IN_STAGE, certificateBlobBase64: PEM });
    const bound = { containerAppEnvironmentCertificateIdRef: { name: "tls" }, certificateBindingType: "SniEnabled" };
    const others = [keys(), ...base, certificate, domain("a.example.com", bound), domain("b.example.com")];
    const domains = async () =>
      (await read("containerApps/web")).configuration.ingress.customDomains.sort((a, b) =>
        a.name.localeCompare(b.name),
      );
    const expected = [
      {
        name: "a.example.com",
        bindingType: "SniEnabled",
        certificateId: at("managedEnvironments/stage/certificates/tls"),
      },
      { name: "b.example.com", bindingType: "Disabled" },
    ];

    await direct.deploy([...others, web()]);
    expect(await domains()).toEqual(expected);
    expect(await secretsOf("containerApps/web")).toEqual([{ name: "token", value: "open-sesame" }]);
    expect((await arm("GET", at("containerApps/web/revisions"))).body.value).toHaveLength(1);
    await expectSettled([...others, web()]);

    const edited = web({ ingress: { ...WEB, targetPort: 8080 } });
    await direct.deploy([...others, edited]);
    expect(await domains()).toEqual(expected);
    await expectSettled([...others, edited]);

    const byId = managed("CustomDomain", "b.example.com", { containerAppId: at("containerApps/web") });
    expect(await direct.destroy([byId])).toEqual({});
    expect(await domains()).toEqual(expected.slice(0, 1));
    expect(await secretsOf("containerApps/web")).toHaveLength(1);

    expect(await direct.destroy([...others, edited])).toEqual({});
    expect((await arm("GET", "/subscriptions/s/resourceGroups/domains")).status).toBe(404);
  });

  test("keeps a managed certificate that was bound by other means", async () => {
    const { at, base, read, web } = scene("managed");
    const files = [keys(), ...base, web(), domain("c.example.com")];
    await direct.deploy(files);
    const certificateId = at("managedEnvironments/stage/managedCertificates/free");
    const customDomains = [{ name: "c.example.com", bindingType: "SniEnabled", certificateId }];
    await arm("PATCH", at("containerApps/web"), { properties: { configuration: { ingress: { customDomains } } } });
    expect((await read("containerApps/web")).configuration.ingress.customDomains).toEqual(customDomains);
    await expectSettled(files);
  });

  test("gives no ingress to an app that has none", async () => {
    const { base, read, web } = scene("closed");
    const { failures } = await direct.tryDeploy([
      keys(),
      ...base,
      web({ ingress: undefined }),
      domain("d.example.com"),
    ]);
    expect(failures).toEqual({ "d.example.com": expect.stringContaining("App web has no ingress") });
    expect((await read("containerApps/web")).configuration.ingress).toBeFalsy();
  });
});

describe.concurrent("in an environment", () => {
  test("a DNS suffix outlives the environment's updates, and goes without the environment", async () => {
    const { at, base, read } = scene("suffix");
    const settings = { certificateBlobBase64: PEM, certificatePasswordSecretRef: key("token") };
    const suffix = (dnsSuffix, place = IN_STAGE) =>
      managed("EnvironmentCustomDomain", "own", { ...place, ...settings, dnsSuffix });
    const shown = async () => (await read("managedEnvironments/stage")).customDomainConfiguration.dnsSuffix;
    await direct.deploy([keys(), ...base, suffix("apps.example.com")]);
    expect(await shown()).toBe("apps.example.com");

    const edited = [keys(), base[0], environment("stage", { resourceGroupName: "suffix", mutualTlsEnabled: true })];
    await direct.deploy([...edited, suffix("apps.example.com")]);
    expect(await shown()).toBe("apps.example.com");
    await direct.deploy([...edited, suffix("apps.example.org")]);
    expect(await shown()).toBe("apps.example.org");
    await expectSettled([...edited, suffix("apps.example.org")]);

    const byId = suffix("apps.example.org", { containerAppEnvironmentId: at("managedEnvironments/stage") });
    expect(await direct.destroy([keys(), byId])).toEqual({});
    expect(await shown()).toBeNull();
    await expectSettled(edited);
  });

  test("a job takes a new trigger and a rotated secret, and keeps a secret of someone else's", async () => {
    const { at, base, placed, read, secretsOf } = scene("jobs");
    const job = (trigger) =>
      managed("ContainerJob", "nightly", {
        ...placed,
        ...trigger,
        location: "West Europe",
        replicaTimeoutInSeconds: 60,
        secret: [{ name: "token", valueSecretRef: key("token") }],
        template: template({ env: [{ name: "TOKEN", secretName: "token" }] }),
      });
    await direct.deploy([keys(), ...base, job({ manualTriggerConfig: {} })]);
    const secrets = [...(await secretsOf("jobs/nightly")), { name: "theirs", value: "kept" }];
    await arm("PATCH", at("jobs/nightly"), { properties: { configuration: { secrets } } });

    const files = [
      keys({ token: "rotated" }),
      ...base,
      job({ scheduleTriggerConfig: { cronExpression: "0 3 * * *" } }),
    ];
    expect(JSON.stringify(await direct.plan(files))).not.toMatch(/rotated"|open-sesame|kept/);
    await direct.deploy(files);
    expect((await read("jobs/nightly")).configuration).toMatchObject({
      triggerType: "Schedule",
      manualTriggerConfig: null,
      scheduleTriggerConfig: { cronExpression: "0 3 * * *", parallelism: 1, replicaCompletionCount: 1 },
    });
    expect(await secretsOf("jobs/nightly")).toEqual([{ name: "token", value: "rotated" }, secrets[1]]);
    await expectSettled(files);
    expect(outcome(await arm("DELETE", at("managedEnvironments/stage")))).toBe(
      "409 ManagedEnvironmentHasContainerApps",
    );
  });

  test("a storage takes a new key and no other change, and a Dapr component hides its secret", async () => {
    const { base, read, secretsOf } = scene("children");
    const smb = { accountName: "files", shareName: "uploads", accessKeySecretRef: key("token") };
    const storage = (accessMode) => managed("EnvironmentStorage", "uploads", { ...IN_STAGE, ...smb, accessMode });
    const component = managed("EnvironmentDaprComponent", "state", {
      ...IN_STAGE,
      componentType: "state.redis",
      version: "v1",
      secret: [{ name: "password", valueSecretRef: key("token") }],
    });
    await direct.deploy([keys(), ...base, storage("ReadOnly"), component]);
    await expectSettled([keys(), ...base, storage("ReadOnly"), component]);
    const rotated = [keys({ token: "rotated" }), ...base, component];
    expect(await direct.plan([...rotated, storage("ReadOnly")])).toMatchObject({ uploads: { action: "update" } });
    await direct.deploy([...rotated, storage("ReadOnly")]);
    const path = "managedEnvironments/stage/daprComponents/state";
    expect((await read(path)).secrets).toEqual([{ name: "password" }]);
    expect(await secretsOf(path)).toEqual([{ name: "password", value: "rotated" }]);
    expect((await direct.plan([...rotated, storage("ReadWrite")])).uploads.action).toBe("replace");
  });
});

describe("check refuses", () => {
  const { base, placed } = scene("refused");
  const job = { ...placed, location: "westeurope", replicaTimeoutInSeconds: 60, template: template() };
  const manual = { ...job, manualTriggerConfig: {} };
  test.for([
    ["ContainerJob", job, "exactly one of manualTriggerConfig"],
    ["ContainerJob", { ...manual, eventTriggerConfig: {} }, "exactly one of manualTriggerConfig"],
    ["ContainerJob", { ...manual, template: template({ env: [{ name: "A", secretName: "b" }] }) }, 'secret named "b"'],
    ["ContainerJob", { ...manual, template: template({ memory: "3Gi" }) }, "ContainerAppInvalidResourceTotal"],
    ["EnvironmentStorage", { ...IN_STAGE, accessMode: "ReadOnly", accountName: "files" }, "either accountName and"],
    ["EnvironmentCertificate", IN_STAGE, "exactly one of certificateBlobBase64"],
    ["EnvironmentDaprComponent", { componentType: "a", version: "v1" }, "containerAppEnvironmentId is missing"],
    ["CustomDomain", { containerAppId: "/subscriptions/s/resourceGroups/g" }, "must be the ARM id of"],
    ["ContainerApp", { ...placed, revisionMode: "Single" }, "template is a required parameter"],
    ["ContainerApp", { ...placed, revisionMode: "Single", template: [template(), template()] }, "a list of one"],
    ["ContainerApp", { ...placed, revisionMode: "Single", template: [template({}, { minReplica: 1 })] }, "minReplica"],
  ])("the faulty %s in row %$", async ([kind, forProvider, message]) => {
    await expect(direct.plan([...base, managed(kind, "wrong", forProvider)])).rejects.toThrow(message);
  });
});

test("a ContainerApp is the same in v1beta1, where its blocks are lists of one", async () => {
  const { base, web } = scene("lists");
  const cors = { allowedOrigins: ["https://example.com"] };
  const objects = { ingress: { ...WEB, cors }, template: template(), identity: { type: "SystemAssigned" } };
  const lists = { ingress: [{ ...WEB, cors: [cors] }], template: [template()], identity: [objects.identity] };
  await direct.deploy([keys(), ...base, { ...web(lists), apiVersion: "containerapp.azure.upbound.io/v1beta1" }]);
  await expectSettled([keys(), ...base, web(objects)]);
});

describe("the kinds that upstream's examples have beside these", () => {
  const inService = (service, ...rest) => ({ ...managed(...rest), apiVersion: `${service}.azure.upbound.io/v1beta1` });
  const read = async (path) => (await arm("GET", `/subscriptions/s/resourceGroups/beside/providers/${path}`)).body;
  const account = (more) =>
    inService("storage", "Account", "uploads", {
      resourceGroupName: "beside",
      location: "West Europe",
      accountTier: "Standard",
      accountReplicationType: "LRS",
      ...more,
    });

  test("are created with azurerm's defaults, updated, and deleted", async () => {
    const acl = [{ id: "readers", accessPolicy: [{ permissions: "rl" }] }];
    const record = [{ value: "x".repeat(300) }];
    const others = [
      group("beside"),
      inService("storage", "Share", "files", { storageAccountNameRef: { name: "uploads" }, quota: 5, acl }),
      inService("network", "DNSZone", "example.com", { resourceGroupName: "beside" }),
      inService("network", "DNSTXTRecord", "asuid", {
        resourceGroupName: "beside",
        zoneName: "example.com",
        ttl: 300,
        record,
      }),
    ];
    await direct.deploy([...others, account()]);
    const networkRules = [{ defaultAction: "Deny", bypass: ["Logging", "Metrics"], ipRules: ["192.0.2.0/24"] }];
    const files = [...others, account({ accountReplicationType: "GRS", networkRules })];
    await direct.deploy(files);
    await expectSettled(files);

    expect(await read("Microsoft.Storage/storageAccounts/uploads")).toMatchObject({
      kind: "StorageV2",
      sku: { name: "Standard_GRS" },
      properties: {
        allowSharedKeyAccess: true,
        minimumTlsVersion: "TLS1_2",
        publicNetworkAccess: "Enabled",
        networkAcls: { defaultAction: "Deny", bypass: "Logging, Metrics", ipRules: [{ value: "192.0.2.0/24" }] },
      },
    });
    expect(
      (await read("Microsoft.Storage/storageAccounts/uploads/fileServices/default/shares/files")).properties,
    ).toMatchObject({
      shareQuota: 5,
      enabledProtocols: "SMB",
      signedIdentifiers: [{ id: "readers", accessPolicy: { permission: "rl" } }],
    });
    expect((await read("Microsoft.Network/dnsZones/example.com/TXT/asuid")).properties).toMatchObject({
      TTL: 300,
      TXTRecords: [{ value: ["x".repeat(254), "x".repeat(46)] }],
      fqdn: "asuid.example.com.",
    });
    expect(await direct.destroy(files)).toEqual({});
    expect((await arm("GET", "/subscriptions/s/resourceGroups/beside")).status).toBe(404);
  });

  test("refuse an account's own encryption key, which they cannot set", async () => {
    const customerManagedKey = { keyVaultKeyId: "https://v.vault.azure.net/keys/k" };
    await expect(direct.plan([account({ customerManagedKey })])).rejects.toThrow("cannot set customerManagedKey");
  });
});

test("--apis crossplane chooses only the kinds that release 0.1.0 served", () => {
  const managedKinds = selectKinds(["crossplane"]).filter((kind) => "dialect" in kind);
  expect(new Set(managedKinds.map(({ definition }) => definition.kind))).toEqual(
    new Set(["ResourceGroup", "Workspace", "Environment", "ContainerApp"]),
  );
});
