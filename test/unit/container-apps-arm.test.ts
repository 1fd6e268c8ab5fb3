import { X509Certificate } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startLocalAzure } from "../../src/local-azure/local-azure.ts";
import { appBody, page } from "../support/apps.ts";
import { readReference, recorded } from "../support/reference.ts";
import { freePort, testCertificate } from "../support/servers.ts";
import { armCaller, exec, scratch, succeeds } from "../support/stack.ts";

const folder = scratch();
const tls = await testCertificate(folder);
const port = await freePort();
const directory = { tenant: "tenant", subscription: "s", clientId: "c", clientSecret: "s", tokenKey: "k".repeat(32) };
const arm = armCaller(`https://127.0.0.1:${port}`, tls.ca, directory);
const group = (name) => `/subscriptions/s/resourceGroups/${name}`;
const ENVIRONMENTS = `${group("main")}/providers/Microsoft.App/managedEnvironments`;
const APPS = `${group("main")}/providers/Microsoft.App/containerApps`;
const ENVIRONMENT = `${ENVIRONMENTS}/Plain`;
const location = "westeurope";
const outcome = ({ status, body }) => `${status} ${body?.error?.code ?? ""}`.trim();
const put = (name, settings = {}) => arm("PUT", `${APPS}/${name}`, appBody(ENVIRONMENT, settings));
const get = async (path) => (await arm("GET", path)).body;
const ended = ({ headers }) => get(headers["azure-asyncoperation"]);
const report = async (id) => (await get("/slipway/resources")).find((entry) => entry.id === id);
let azure;

beforeAll(async () => {
  const [storeFolder, log] = [join(folder, "store"), pino({ enabled: false })];
  azure = await startLocalAzure({ storeFolder, directory, tls, port, domain: "localhost", limits: false, log });
  await arm("PUT", group("main"), { location });
  await arm("PUT", ENVIRONMENT, { location });
});

afterAll(async () => {
  await azure.close();
  rmSync(folder, { recursive: true });
});

test("a recording of real Azure is answered with its statuses, its routes and its members", async (context) => {
  const paths = (value, path = "") =>
    value && typeof value === "object"
      ? Object.entries(value).flatMap(([key, member]) => paths(member, `${path}.${Array.isArray(value) ? "" : key}`))
      : value === null
        ? []
        : [`${path}: ${typeof value}`];
  const route = (url = "") => /providers\/.*\//.exec(url.split("?")[0])?.[0];
  const exchanges = recorded(context, "container-app").filter(({ url }) => !url.includes("authConfigs"));
  let last;
  for (const { method, url, requestBody, status, headers, body } of exchanges) {
    if (body?.status === "InProgress" || (method === "GET" && status === 202)) continue;
    const polled = /operation(Statuses|results)/i.test(url) && (last["azure-asyncoperation"] ?? last.location);
    const reply = await arm(
      method,
      polled || url.replace("https://management.azure.com", ""),
      requestBody ?? undefined,
    );
    if (method !== "GET") last = reply.headers;
    expect([url, reply.status]).toEqual([url, status]);
    for (const name of ["azure-asyncoperation", "location"])
      expect(route(reply.headers[name])).toBe(route(headers[name]));
    expect(reply.body?.properties?.provisioningState).toBe(body?.properties?.provisioningState);
    // There is no KEDA and no Dapr here to have a version.
    const expected = paths(body).filter((path) => !/(keda|dapr)Configuration|enableFips/.test(path));
    expect(expected.filter((path) => !paths(reply.body).includes(path))).toEqual([]);
  }
});

test("what Terraform sends is accepted, gives no secret back, and has the rest reported", async (context) => {
  const golden = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/golden-rg";
  const idOf = (name) =>
    `${golden}/providers/Microsoft.App/${name.startsWith("env") ? "managedEnvironments" : "containerApps"}/${name.split(".")[0]}`;
  await arm("PUT", golden, { location });
  for (const name of "env-minimal env-logs env-profiles app-minimal app-full app-multi app-multi.update-image app-today".split(
    " ",
  )) {
    const reply = await arm("PUT", idOf(name), readReference(context, `terraform/${name}.put.json`));
    expect([name, outcome(reply), (await ended(reply)).status]).toEqual([name, "201", "Succeeded"]);
    expect(JSON.stringify([reply.body, await report(idOf(name))])).not.toMatch(/not-a-real|a2V5/);
  }
  const warned = async (name) => (await report(idOf(name))).warnings.map((warning) => warning.split(" is not ")[0]);
  expect(await warned("app-full")).toEqual([
    "It",
    "dapr",
    "volumes[share].storageName",
    "scale.rules[http].auth",
    "scale.rules[tcp].auth",
    "registries[golden.azurecr.io].identity",
    "Scale rule bus",
  ]);
  expect((await report(idOf("app-today"))).warnings.join()).toMatch(/secret "vault-key".*has no vault/);
  expect(await warned("app-multi")).toContain("ingress.traffic[app-multi--blue]");
  expect(await warned("env-minimal")).toEqual([]);
  expect((await arm("POST", `${idOf("app-full")}/listSecrets`)).body.value).toContainEqual({
    name: "api-key",
    value: "not-a-real-key",
  });

  const patch = readReference(context, "terraform/env-minimal.update-tags.patch.json");
  expect((await ended(await arm("PATCH", idOf("env-minimal"), patch))).status).toBe("Succeeded");
  expect(await get(idOf("env-minimal"))).toMatchObject({ tags: { a: "b" }, properties: { vnetConfiguration: {} } });
});

describe("an app", () => {
  const web = (more) => ({ template: { containers: [page(undefined, more)] } });
  const traffic = (...entries) => ({ ingress: { traffic: entries } });
  const rule = (action, ipAddressRange = "10.0.0.0/8") => ({ name: action, action, ipAddressRange });

  test.each([
    ["ContainerAppInvalidResourceTotal", web({ resources: { cpu: 0.5, memory: "0.5Gi" } })],
    ["ContainerAppInvalidResourceTotal", web({ resources: { cpu: 3, memory: "6Gi" } })],
    ["ContainerAppInvalidResourceTotal", web({ resources: { memory: "plenty" } })],
    ["ContainerAppSecretRefNotFound", web({ env: [{ name: "A", secretRef: "absent" }] })],
    ["ContainerAppSecretInvalid", { configuration: { secrets: [{ name: "empty" }] } }],
    ["ContainerAppInvalidSecretName", { configuration: { secrets: [{ name: "Loud_Name", value: "v" }] } }],
    ["ContainerAppInvalidRevisionName", { template: { revisionSuffix: "a--b" } }],
    ["ContainerAppInvalidRevisionName", traffic({ revisionName: "other--v1", weight: 100 })],
    ["ContainerAppInvalidTrafficWeight", traffic({ latestRevision: true, weight: 90 })],
    ["ContainerAppInvalidLabel", traffic({ latestRevision: true, weight: 100, label: "a b" })],
    [
      "ContainerAppInvalidIngressCORSPolicyForTcpApp",
      { ingress: { transport: "tcp", corsPolicy: { allowedOrigins: [] } } },
    ],
    ["ContainerAppTcpRequiresVnet", { ingress: { transport: "tcp" } }],
    [
      "ContainerAppInvalidIpSecurityRestriction",
      { ingress: { ipSecurityRestrictions: [rule("Allow"), rule("Deny")] } },
    ],
    [
      "ContainerAppInvalidIpSecurityRestriction",
      { ingress: { ipSecurityRestrictions: [rule("Allow", "10.0.0.256")] } },
    ],
    ["InvalidCustomHostName", { ingress: { customDomains: [{ name: "a.example\n10.0.0.1 bank" }] } }],
    ["ContainerAppInvalidScaleSpec", { template: { scale: { minReplicas: 11 } } }],
    ["ContainerAppVolumeNotFound", web({ volumeMounts: [{ volumeName: "absent", mountPath: "/a" }] })],
    ["ContainerAppProbeInvalid", web({ probes: [{ type: "Liveness" }] })],
  ])("is refused with %s (case %#)", async (code, settings) => {
    expect(outcome(await put("refused", settings))).toBe(`400 ${code}`);
  });

  test("needs a good name that is its own, and an environment that it then stays in", async () => {
    const into = (environment, id = `${APPS}/placed`) => arm("PUT", id, appBody(environment)).then(outcome);
    await arm("PUT", `${ENVIRONMENTS}/second`, { location });
    await arm("PUT", group("other"), { location });
    expect([
      outcome(await put("Bad--Name")),
      await into(undefined),
      await into(`${ENVIRONMENTS}/${"absent".repeat(500)}`),
      await into(group("main")),
      await into(ENVIRONMENT),
      await into(`${ENVIRONMENTS}/second`),
      await into(ENVIRONMENT, `${APPS.replace("main", "other")}/placed`),
    ]).toEqual([
      "400 ContainerAppInvalidName",
      "400 InvalidEnvironmentId",
      "404 ManagedEnvironmentNotFound",
      "404 ManagedEnvironmentNotFound",
      "201",
      "400 ContainerAppEnvironmentMismatch",
      "409 ContainerAppNameConflictInCluster",
    ]);
  });

  test("takes its own reply back with no new revision, and fails a changed template under a used suffix", async () => {
    const first = (await put("again", { template: { revisionSuffix: "v1" } })).body;
    const second = await arm("PUT", first.id, first);
    expect((await ended(second)).status).toBe("Succeeded");
    expect(second.body.systemData.lastModifiedAt > first.systemData.lastModifiedAt).toBe(true);
    expect((await report(first.id)).warnings).toEqual([expect.stringContaining("without a cluster")]);
    const reused = await put("again", { template: { revisionSuffix: "v1", containers: [page("echo other")] } });
    expect(await ended(reused)).toMatchObject({ status: "Failed", error: { code: "ContainerAppOperationError" } });
    expect((await get(`${first.id}/revisions`)).value.map(({ name }) => name)).toEqual(["again--v1"]);
  });

  test("claims nothing to run when there is no cluster", async () => {
    const { id } = (await put("record")).body;
    const { runningStatus, latestRevisionName, latestReadyRevisionName } = (await get(id)).properties;
    const revision = (await get(`${id}/revisions/${latestRevisionName}`)).properties;
    expect([runningStatus, latestReadyRevisionName, revision.runningState]).toEqual(["Suspended", "", "Stopped"]);
    expect(await report(id)).toMatchObject({
      urls: [],
      health: { healthy: false, message: expect.stringContaining("without a cluster") },
    });
    expect(outcome(await arm("GET", `${id}/revisions/record--absent`))).toBe("404 RevisionNotFound");
  });

  test("takes a PATCH as a merge that keeps its secrets, and gives the result where az looks", async () => {
    const secrets = [{ name: "key", value: "kept" }];
    const { id } = (await put("patched", { tags: { a: "1" }, configuration: { secrets } })).body;
    const patch = {
      tags: { b: "2" },
      Properties: { configuration: { ingress: null }, template: { scale: { maxReplicas: 4 } } },
    };
    const { status, headers } = await arm("PATCH", id, patch);
    const { tags, properties } = await get(headers.location);
    expect([status, tags, properties.configuration.ingress]).toEqual([202, { b: "2" }, undefined]);
    expect(properties).toMatchObject({
      latestRevisionName: "patched--0000001",
      template: { scale: { minReplicas: 1, maxReplicas: 4 } },
    });
    expect((await arm("POST", `${id}/listSecrets`)).body.value).toEqual(secrets);
  });

  test("cannot lose a secret that a revision which stays active uses", async () => {
    const configuration = { activeRevisionsMode: "Multiple" };
    const template = { revisionSuffix: "v1", containers: [page(undefined, { env: [{ name: "A", secretRef: "a" }] })] };
    const act = async (action) => outcome(await arm("POST", `${APPS}/needy/revisions/needy--v1/${action}`));
    await put("needy", { configuration: { ...configuration, secrets: [{ name: "a", value: "v" }] }, template });
    expect([
      outcome(await put("needy", { configuration })),
      await act("deactivate"),
      outcome(await put("needy", { configuration })),
      await act("activate"),
      await act("restart"),
    ]).toEqual([
      "400 ContainerAppSecretRefNotFound",
      "200",
      "201",
      "400 ContainerAppSecretRefNotFound",
      "400 RevisionNotActive",
    ]);
  });
});

describe("an environment", () => {
  const share = (more) => ({
    properties: { azureFile: { accountName: "acct", shareName: "s1", accountKey: "hush", ...more } },
  });

  test("has its own name in its domain, unless another in the region does", async () => {
    await arm("PUT", group("twin"), { location });
    const twin = (await arm("PUT", ENVIRONMENT.replace("main", "twin"), { location })).body;
    expect([(await get(ENVIRONMENT)).properties.defaultDomain, twin.properties.defaultDomain]).toEqual([
      "plain.westeurope.azurecontainerapps.localhost",
      expect.stringMatching(/^plain-\w{8}\.westeurope\./),
    ]);
  });

  test("cannot be deleted under an app, even with its group, and takes its storages with it", async () => {
    const [environment, app] = [`${ENVIRONMENTS.replace("main", "host")}/shared`, `${APPS}/guest`];
    const storage = `${environment}/storages/files`;
    await arm("PUT", group("host"), { location });
    await arm("PUT", environment, { location });
    expect(outcome(await arm("PUT", storage, share({ shareName: "../up" })))).toBe(
      "400 ManagedEnvironmentStorageInvalid",
    );
    await arm("PUT", storage, share());
    expect((await get(`${environment}/storages`)).value[0].properties.azureFile).toEqual({
      accountName: "acct",
      shareName: "s1",
    });
    const volumes = [{ name: "v", storageType: "AzureFile", storageName: "files" }];
    await arm("PUT", app, appBody(environment, { template: { volumes } }));

    const { headers } = await arm("DELETE", group("host"));
    expect([
      outcome(await arm("GET", headers.location)),
      outcome(await arm("DELETE", environment)),
      outcome(await arm("DELETE", storage)),
    ]).toEqual([
      "400 ResourceGroupDeletionBlocked",
      "409 ManagedEnvironmentHasContainerApps",
      "409 ManagedEnvironmentStorageInUse",
    ]);
    await arm("DELETE", app);
    await arm("DELETE", environment);
    await arm("PUT", environment, { location });
    expect((await get(`${environment}/storages`)).value).toEqual([]);
  });

  test.each(["rsa:2048", "ec -pkeyopt ec_paramgen_curve:prime256v1"])(
    "reads a PFX file with the key %s",
    async (key) => {
      const openssl = (line) => succeeds(exec("openssl", line.split(" "), { cwd: folder }));
      await openssl(`req -x509 -newkey ${key} -nodes -keyout key.pem -out cert.pem -subj /CN=shop.example.com`);
      await openssl("pkcs12 -export -inkey key.pem -in cert.pem -passout pass:hush -out shop.pfx");
      const value = readFileSync(join(folder, "shop.pfx"), "base64");
      const upload = (password) =>
        arm("PUT", `${ENVIRONMENT}/certificates/shop`, { location, properties: { value, password } });
      expect(outcome(await upload("wrong"))).toBe("400 InvalidCertificate");
      const { body } = await upload("hush");
      const thumbprint = new X509Certificate(readFileSync(join(folder, "cert.pem"))).fingerprint.replaceAll(":", "");
      expect(body.properties).toMatchObject({ subjectName: "CN=shop.example.com", thumbprint, valid: true });
      expect(JSON.stringify(body)).not.toMatch(/hush|PRIVATE|"value"/);
    },
  );
});

test("a workspace keeps its customer id and keys through an update, and shows the keys only when asked", async () => {
  const id = `${group("main")}/providers/Microsoft.OperationalInsights/workspaces/logs`;
  const keys = async () => (await arm("POST", `${id}/sharedKeys?api-version=2020-08-01`)).body;
  const { customerId } = (await arm("PUT", id, { location })).body.properties;
  const before = await keys();
  await arm("PUT", id, { location, properties: { retentionInDays: 60 } });
  expect((await get(id)).properties).toMatchObject({ customerId, retentionInDays: 60, provisioningState: "Succeeded" });
  expect([await keys(), Object.keys(before)]).toEqual([before, ["primarySharedKey", "secondarySharedKey"]]);
  expect(JSON.stringify(await get(id))).not.toContain(before.primarySharedKey);
  expect((await get(`${group("main")}/resources`)).value.map(({ name }) => name)).toContain("logs");
});
