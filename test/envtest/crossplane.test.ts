import { beforeAll, describe, test } from "vitest";
import {
  AVAILABLE,
  app,
  applyUntilReady,
  environment,
  group,
  providerConfig,
  template,
  WEB,
  workspace,
} from "../support/crossplane.ts";
import { envtest } from "../support/envtest.ts";
import { nameArguments, secret } from "../support/manifests.ts";

const { stack } = envtest();
const settled = (expect, ...objects) => applyUntilReady(stack, expect, ...objects);
const inGroup = { resourceGroupNameRef: { name: "xp" } };
const placed = { ...inGroup, containerAppEnvironmentIdRef: { name: "xp" } };
const appId = (name) => `${stack.idOf("xp")}/providers/Microsoft.App/containerApps/${name}?api-version=2025-07-01`;
const groupInAzure = (name) => stack.arm("GET", stack.idOf(name));
const annotated = (annotations) => ({ metadata: { annotations } });
const remove = ({ apiVersion, kind, metadata }, ...flags) =>
  stack.kubectl(
    "delete",
    `${kind}.${apiVersion.split("/")[0]}`,
    metadata.name,
    "-n",
    metadata.namespace ?? "default",
    ...flags,
  );
const decoded = (found) =>
  Object.fromEntries(Object.entries(found?.data ?? {}).map(([key, value]) => [key, atob(value)]));

async function unsynced(expect, object, message) {
  await expect
    .poll(() => stack.condition(object, "Synced"))
    .toMatchObject({ status: "False", message: expect.stringContaining(message) });
}

beforeAll(async () => {
  await stack.apply(group("xp"), environment("xp", inGroup));
  await stack.kubectl("wait", "--for=condition=Ready", "--timeout=2m", ...nameArguments(environment("xp")));
});

describe.concurrent("at kubectl apply", () => {
  test.for([
    ["a misspelt field", app("no", { revisionMod: "Single" }), 'unknown field "spec.forProvider.revisionMod"'],
    ["a missing mode", app("no", { revisionMode: undefined }), "spec.forProvider.revisionMode is a required parameter"],
    [
      "a secret with no name",
      app("no", { secret: [{ keyVaultSecretId: "x" }] }),
      "a secret needs name or nameSecretRef",
    ],
    ["a move to another group", environment("xp", { resourceGroupName: "other" }), "resourceGroupName cannot change"],
  ])("%s is refused", async ([, object, message], { expect }) => {
    expect(await stack.tryApply(object)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });
});

describe.concurrent("a managed resource", () => {
  // These blocks are lists in v1beta1, so the schema that both versions share cannot check them.
  test.for([
    ["no-template", { template: undefined }, "spec.forProvider.template is a required parameter"],
    ["misspelt-block", { ingress: { targetPrt: 80 } }, "spec.forProvider.ingress.targetPrt is not a field"],
  ])("is not sent to Azure with %s", async ([name, parameters, message], { expect }) => {
    const object = app(name, { ...inGroup, containerAppEnvironmentIdRef: { name: "xp" }, ...parameters });
    await stack.apply(object);
    await unsynced(expect, object, message);
    expect(await stack.writes(name)).toEqual([]);
  });

  test("gets upstream's annotations, columns and Events, and its references and defaults in its spec", async ({
    expect,
  }) => {
    const byLabel = { resourceGroupNameSelector: { matchLabels: { team: "logs" } } };
    const object = {
      ...workspace("marked", { ...byLabel, identity: [{ type: "SystemAssigned" }] }),
      apiVersion: "operationalinsights.azure.upbound.io/v1beta1",
    };
    await stack.apply(object);
    await unsynced(expect, object, "resourceGroupNameSelector finds no ResourceGroup with team=logs");
    const metadata = { labels: { team: "logs" }, annotations: { "crossplane.io/external-name": "Logs-In-Azure" } };
    await settled(expect, object, group("logs", {}, { metadata }));
    await expect
      .poll(() => stack.get(object))
      .toMatchObject({
        metadata: {
          annotations: {
            "crossplane.io/external-name": "marked",
            "crossplane.io/external-create-succeeded": expect.any(String),
          },
          finalizers: ["finalizer.managedresource.crossplane.io"],
        },
        spec: {
          forProvider: { resourceGroupName: "Logs-In-Azure", resourceGroupNameRef: { name: "logs" }, sku: "PerGB2018" },
        },
        status: { atProvider: { workspaceId: expect.any(String), identity: { type: "SystemAssigned" } } },
      });
    expect(await stack.kubectl("get", "workspaces.operationalinsights.azure.upbound.io", "marked")).toMatch(
      /SYNCED +READY +EXTERNAL-NAME +AGE\nmarked +True +True +marked/,
    );
    expect((await stack.events(object)).join()).toMatch(
      /CannotResolveResourceReferences.*CreatedExternalResource|CreatedExternalResource.*CannotResolveResourceReferences/,
    );
    await settled(expect, object);
    expect(await stack.writes("marked")).toEqual(["PUT"]);
  });

  test("is left alone while paused, even when deleted", async ({ expect }) => {
    await settled(expect, group("paused"));
    const object = group("paused", { tags: { a: "b" } }, annotated({ "crossplane.io/paused": "true" }));
    await stack.apply(object);
    await remove(object, "--wait=false");
    await expect
      .poll(() => stack.condition(object, "Synced"))
      .toMatchObject({ status: "False", reason: "ReconcilePaused" });
    expect(await stack.writes("paused")).toEqual(["PUT"]);
    await stack.kubectl("annotate", "resourcegroups.azure.upbound.io", "paused", "crossplane.io/paused-");
    await expect.poll(() => stack.get(object)).toBeUndefined();
    expect((await groupInAzure("paused")).status).toBe(404);
  });

  test("is imported under Observe, and orphaned by it", async ({ expect }) => {
    const object = group("imported", { location: undefined }, { managementPolicies: ["Observe", "LateInitialize"] });
    await stack.apply(object);
    await unsynced(expect, object, "AzureResourceNotFound");
    await stack.arm("PUT", stack.idOf("imported"), { location: "eastus", tags: { by: "hand" } });
    object.metadata.annotations = { "crossplane.io/reconcile-requested-at": "now" };
    await settled(expect, object);
    // A retry may find the resource before the operator has seen the annotation, which changes no generation.
    await expect
      .poll(() => stack.get(object))
      .toMatchObject({
        spec: { forProvider: { location: "eastus", tags: { by: "hand" } } },
        status: { lastHandledReconcileAt: "now", atProvider: { id: stack.idOf("imported") } },
      });
    await remove(object);
    expect(await stack.writes("imported")).toEqual(["PUT"]);
  });

  test("reports an edit that Azure cannot make, and a new external name, while it stays Ready", async ({ expect }) => {
    await settled(expect, environment("fixed", inGroup));
    const moved = environment("fixed", { ...inGroup, zoneRedundancyEnabled: true });
    await stack.apply(moved);
    await unsynced(expect, moved, "Azure cannot change zoneRedundancyEnabled in place");
    await stack.apply(environment("fixed", inGroup, annotated({ "crossplane.io/external-name": "other" })));
    await unsynced(expect, moved, "crossplane.io/external-name cannot change");
    expect(await stack.condition(moved, "Ready")).toMatchObject(AVAILABLE);
    expect(await stack.writes("fixed")).toEqual(["PUT"]);
  });

  test("is replaced under allow-replace, but not deleted for a successor that cannot be made", async ({ expect }) => {
    const allowed = annotated({ "slipway.dev/allow-replace": "true" });
    const idOf = (name) => `${stack.idOf("xp")}/providers/Microsoft.App/managedEnvironments/${name}`;
    const placedIn = (name) => app("mover", { ...inGroup, containerAppEnvironmentId: idOf(name) }, allowed);
    const rebuilt = (location) => environment("rebuilt", { ...inGroup, location }, allowed);
    await Promise.all([settled(expect, placedIn("xp")), settled(expect, rebuilt("westeurope"))]);
    await stack.apply(placedIn("misspelt"), rebuilt("eastus"));
    await unsynced(expect, placedIn(), "ManagedEnvironmentNotFound");
    expect(await stack.writes("mover")).toEqual(["PUT"]);

    for (const object of [rebuilt("eastus"), placedIn("rebuilt")]) {
      await stack.apply(object);
      await expect.poll(() => stack.writes(object.metadata.name)).toEqual(["PUT", "DELETE", "PUT"]);
      expect((await settled(expect, object)).status.atProvider.location).toBe("eastus");
    }
  });

  test("that is a group is not deleted while it holds anything, and holds its ProviderConfig meanwhile", async ({
    expect,
  }) => {
    const config = providerConfig("held", { credentials: { source: "None" }, storageUseAzureAD: true });
    const object = group("guarded", {}, { providerConfigRef: { name: "held" } });
    await settled(expect, object, config);
    const inside = `${stack.idOf("guarded")}/providers/Microsoft.OperationalInsights/workspaces/inside?api-version=2023-09-01`;
    await stack.arm("PUT", inside, { location: "westeurope" });
    await expect
      .poll(async () => (await stack.get(config)).status)
      .toMatchObject({
        users: 1,
        conditions: [{ type: "FieldsIgnored", message: expect.stringContaining("spec.storageUseAzureAD") }],
      });
    await Promise.all([remove(config, "--wait=false"), remove(object, "--wait=false")]);
    await unsynced(expect, object, "still holds Microsoft.OperationalInsights/workspaces/inside");
    expect(await stack.get(config)).toBeDefined();
    await stack.arm("DELETE", inside);
    await expect.poll(() => stack.get(config)).toBeUndefined();
    expect((await groupInAzure("guarded")).status).toBe(404);
  });

  test("has a namespaced twin, which finds its neighbours and writes its Secret beside them", async ({ expect }) => {
    const metadata = { namespace: "twins" };
    await stack.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: "twins" } });
    const object = workspace(
      "twin",
      { resourceGroupNameSelector: {} },
      { metadata, writeConnectionSecretToRef: { name: "keys" } },
    );
    const { spec } = await settled(expect, object, group("twins", {}, { metadata }));
    expect(spec.forProvider.resourceGroupName).toBe("twins");
    expect(Object.keys(decoded(await stack.get(secret("keys", {}, metadata))))).toEqual([
      "attribute.primary_shared_key",
      "attribute.secondary_shared_key",
    ]);
  });
});

describe.concurrent("a ContainerApp", () => {
  test("names a missing Secret and key, follows the Secret at once, and publishes its connection details", async ({
    expect,
  }) => {
    const object = app(
      "keyed",
      {
        ...placed,
        secret: [{ name: "token", valueSecretRef: { namespace: "default", name: "keyed-token", key: "token" } }],
      },
      {
        writeConnectionSecretToRef: { namespace: "default", name: "keyed-direct" },
        publishConnectionDetailsTo: { name: "keyed-stored", metadata: { labels: { team: "a" }, type: "Opaque" } },
      },
    );
    await stack.apply(object);
    await unsynced(expect, object, "Secret default/keyed-token does not exist");
    await stack.apply(secret("keyed-token", { other: "x" }));
    await unsynced(expect, object, 'has no key "token"');
    expect(await stack.writes("keyed")).toEqual([]);

    await settled(expect, object, secret("keyed-token", { token: "first-hunter2" }));
    await stack.apply(secret("keyed-token", { token: "second-hunter2" }));
    await expect
      .poll(async () => decoded(await stack.get(secret("keyed-direct"))))
      .toEqual({
        "attribute.custom_domain_verification_id": expect.any(String),
        "attribute.secret.0.name": "token",
        "attribute.secret.0.value": "second-hunter2",
      });
    const listed = await stack.arm("POST", appId("keyed/listSecrets"));
    expect(listed.body.value).toEqual([{ name: "token", value: "second-hunter2" }]);
    expect(await stack.get(secret("keyed-direct"))).toMatchObject({ type: "connection.crossplane.io/v1alpha1" });
    expect(await stack.get(secret("keyed-stored", {}, { namespace: "slipway-system" }))).toMatchObject({
      type: "Opaque",
      metadata: { labels: { team: "a" } },
    });
    expect(JSON.stringify([await stack.get(object), await stack.events(object)])).not.toContain("hunter2");
  });

  test("that is adopted keeps what the manifest leaves out, until the manifest takes it away", async ({ expect }) => {
    await remove(await settled(expect, app("inherited", { ...placed, ingress: WEB }, { deletionPolicy: "Orphan" })));
    const object = app("inherited", placed);
    expect((await settled(expect, object)).spec.forProvider.ingress).toMatchObject({ targetPort: 80 });
    expect(await stack.writes("inherited")).toEqual(["PUT"]);
    await stack.kubectl(
      "patch",
      "containerapps.containerapp.azure.upbound.io",
      "inherited",
      "--type=merge",
      "-p",
      '{"spec":{"forProvider":{"ingress":null}}}',
    );
    await expect
      .poll(async () => (await stack.arm("GET", appId("inherited"))).body.properties.configuration.ingress ?? null)
      .toBeNull();
  });

  test("that Azure refuses has ARM's code and message in Synced, and can be deleted", async ({ expect }) => {
    const object = app("lopsided", { ...placed, template: template({ cpu: 0.3 }) });
    await stack.apply(object);
    await unsynced(expect, object, "ContainerAppInvalidResourceTotal: ");
    await remove(object);
  });
});
