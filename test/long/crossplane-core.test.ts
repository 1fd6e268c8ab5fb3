import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { app, environment, group, providerConfig, template, WEB } from "../support/crossplane.ts";
import { CROSSPLANE_NAMESPACE, FUNCTION, installCrossplane } from "../support/crossplane-core.ts";
import { BUSYBOX, nameArguments, secret } from "../support/manifests.ts";
import { needs } from "../support/prerequisites.ts";
import { curl, Stack, succeeds } from "../support/stack.ts";
import { identityOf, SLOWLY, takeOverOn } from "../support/take-over.ts";
import { crossplaneResources, leftByCrossplane } from "../support/upstream-resources.ts";

// Crossplane and its function are real, and run throughout. Each test goes on from where the last one ended.
const stack = new Stack();
const APPS = ["containerapps", "environments"].map((plural) => `${plural}.containerapp.azure.upbound.io`);
const FAMILY = ["resourcegroups", "providerconfigs"].map((plural) => `${plural}.azure.upbound.io`);
const { up, chart, run, writes, allPods, runningOperators, killedAtEachStep, leftBehind } = takeOverOn(
  stack,
  "provider-family|provider-azure",
  [...APPS, ...FAMILY],
);
const [OLD, NEW] = ["v1beta1", "v1beta2"].map((version) => `containerapp.azure.upbound.io/${version}`);

const inV1Beta1 = ({ spec: { forProvider, ...spec }, ...object }) => ({
  ...object,
  apiVersion: OLD,
  spec: { ...spec, forProvider: { ...forProvider, template: [forProvider.template], ingress: [forProvider.ingress] } },
});
const web = (name, parameters) =>
  inV1Beta1(app(name, { ingress: WEB, template: template({}, { minReplicas: 1 }), ...parameters }));
const inShop = { resourceGroupNameRef: { name: "shop" }, containerAppEnvironmentIdRef: { name: "shop-env" } };
const [applied, composed] = [web("applied", inShop), web("composed", inShop)];

const properties = { team: { type: "string" }, replicas: { type: "integer" } };
const DEFINITION = {
  apiVersion: "apiextensions.crossplane.io/v2",
  kind: "CompositeResourceDefinition",
  metadata: { name: "sites.example.org" },
  spec: {
    group: "example.org",
    scope: "Cluster",
    names: { kind: "Site", plural: "sites" },
    versions: [
      {
        name: "v1",
        served: true,
        referenceable: true,
        schema: { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", properties } } } },
      },
    ],
  },
};

function composition(name, ...objects) {
  const from = (fromFieldPath, toFieldPath) => ({ type: "FromCompositeFieldPath", fromFieldPath, toFieldPath });
  const ofApp = [
    from("spec.team", "spec.forProvider.tags.team"),
    from("spec.replicas", "spec.forProvider.template[0].minReplicas"),
  ];
  const resources = objects.map((base) => ({
    name: base.kind,
    base,
    patches: base.kind === "ContainerApp" ? ofApp : [],
  }));
  const input = { apiVersion: "pt.fn.crossplane.io/v1beta1", kind: "Resources", resources };
  return {
    apiVersion: "apiextensions.crossplane.io/v1",
    kind: "Composition",
    metadata: { name },
    spec: {
      compositeTypeRef: { apiVersion: "example.org/v1", kind: "Site" },
      pipeline: [{ step: "resources", functionRef: { name: FUNCTION }, input }],
    },
  };
}

const site = (name, spec = {}) => ({
  apiVersion: "example.org/v1",
  kind: "Site",
  metadata: { name },
  spec: { crossplane: { compositionRef: { name } }, ...spec },
});
const appId = (inGroup, name) => `${stack.idOf(inGroup)}/providers/Microsoft.App/containerApps/${name}`;
const inAzure = async (id) => (await stack.arm("GET", id)).body;
const crd = (name) => stack.api(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${name}`);
const isSlipways = async (name) => (await crd(name)).spec.versions[0].schema.openAPIV3Schema.title !== undefined;
let entries;

async function state() {
  const objects = await Promise.all(entries.map(({ manifest }) => stack.get(manifest)));
  const pods = (await allPods()).filter(({ metadata }) => metadata.namespace === "slipway-azure");
  return { objects: objects.map(({ metadata }) => metadata.uid), pods: pods.map(identityOf) };
}

async function slipwayServes(served, before, written) {
  for (const { manifest } of served) {
    await expect.poll(async () => (await stack.get(manifest)).status.slipway, SLOWLY).toMatchObject({ applied: {} });
    await expect.poll(() => stack.condition(manifest, "Synced"), SLOWLY).toMatchObject({ status: "True" });
  }
  await sleep(5000);
  expect([await state(), (await writes()).slice(written)]).toEqual([before, []]);
}

/** Does what the provider would have done for the group, the environment and the two apps. */
async function provisionAsTheProvider() {
  const [shop, , shopEnvironment, { body }] = crossplaneResources(stack, "shop");
  const traffic = [{ latestRevision: true, weight: 100 }];
  body.properties.configuration.ingress = { external: true, allowInsecure: true, targetPort: 80, traffic };
  body.properties.template.scale.minReplicas = 1;
  body.properties.template.containers[0].image = BUSYBOX;
  const apps = [applied, composed].map((manifest) => ({ manifest, id: appId("shop", manifest.metadata.name), body }));
  entries = [shop, shopEnvironment, ...apps];
  for (const entry of entries) {
    await stack.arm("PUT", entry.id, entry.body);
    await expect.poll(async () => (await inAzure(entry.id)).properties.provisioningState, SLOWLY).toBe("Succeeded");
    if (entry.manifest !== composed) await stack.apply(entry.manifest);
    await expect.poll(() => stack.get(entry.manifest), SLOWLY).toBeDefined();
    await leftByCrossplane(stack, entry);
  }
}

describe("under the real Crossplane", needs("root", "crossplane", "upjet"), () => {
  beforeAll(async () => {
    await up();
    await installCrossplane(stack);
    const { subscription, tenant, clientId, clientSecret } = stack.settings.directory;
    const key = JSON.stringify({ subscriptionId: subscription, tenantId: tenant, clientId, clientSecret });
    const secretRef = { namespace: "default", name: "azure", key: "key" };
    await stack.apply(
      secret("azure", { key }),
      providerConfig("default", { credentials: { source: "Secret", secretRef } }),
    );
    await stack.apply(DEFINITION, composition("shop", composed));
    await stack.kubectl("wait", "--for=condition=Established", "xrd", "--all");
    await stack.apply(site("shop"));
  }, 1_200_000);
  afterAll(() => stack.destroy());

  test("the provider that has ProviderConfig cannot be taken from under another", async () => {
    await provisionAsTheProvider();
    await stack.kubectl("wait", "--for=condition=Ready", "site/shop", "--timeout=120s");
    await stack.kubectl("wait", "--for=condition=Ready", "pods", "--all", "-n", "slipway-azure");
    await chart({ apis: FAMILY });
    expect((await run("take-over", "--yes")).stderr).toContain(
      "provider-azure-containerapp cannot work without Crossplane's provider-family-azure",
    );
  });

  test("one provider is taken over with no write to Azure, its apps are converted, and the other stays", async () => {
    await chart({ apis: APPS });
    const [before, { length }] = [await state(), await writes()];
    expect([before.pods.length, (await crd(APPS[0])).status.storedVersions]).toEqual([2, ["v1beta1"]]);
    expect(await succeeds(run("take-over", "--yes"))).toMatch(
      /provider-family-azure: stays.*no change ContainerApp\/applied/s,
    );
    await slipwayServes(entries.slice(1), before, length);
    expect(await runningOperators()).toEqual(["provider-family", "slipway"]);
    expect((await crd(APPS[0])).status.storedVersions).toEqual(["v1beta2"]);
    expect((await stack.get(applied)).spec.forProvider.template).toMatchObject({ minReplicas: 1 });

    await stack.apply(applied);
    await slipwayServes(entries.slice(1), before, length);
  });

  test("Crossplane can neither take the CRDs back nor start the provider, even after a restart", async () => {
    await stack.kubectl("delete", "pods", "-n", CROSSPLANE_NAMESPACE, "-l", "app=crossplane");
    await stack.kubectl("rollout", "status", "-n", CROSSPLANE_NAMESPACE, "deployment/crossplane");
    await stack.apply(site("shop", { team: "blue" }));
    await expect.poll(async () => (await inAzure(appId("shop", "composed"))).tags, SLOWLY).toEqual({ team: "blue" });
    const refusals = () => stack.kubectl("get", "events", "-A", "-o", "jsonpath={.items[*].message}");
    await expect.poll(refusals, SLOWLY).toContain("Slipway has taken over this CRD");
    await expect.poll(refusals, SLOWLY).toContain("Slipway has taken over this operator's objects");
    expect([await isSlipways(APPS[0]), (await crd(APPS[0])).metadata.ownerReferences]).toEqual([true, undefined]);
    expect(await runningOperators()).toEqual(["provider-family", "slipway"]);
    await expect.poll(async () => (await stack.get(composed)).status.slipway.operation, SLOWLY).toBeUndefined();
  });

  async function providersServe(before) {
    expect([await runningOperators(), await leftBehind()]).toEqual([["provider-azure", "provider-family"], null]);
    for (const name of APPS)
      await expect.poll(async () => (await crd(name)).metadata.ownerReferences, SLOWLY).toBeDefined();
    for (const object of [applied, composed]) {
      expect((await stack.get(object)).spec.forProvider.template).toMatchObject([{ minReplicas: 1 }]);
      expect(await stack.get({ ...object, apiVersion: NEW })).toMatchObject({
        spec: { forProvider: { template: { minReplicas: 1 } } },
        status: { atProvider: { ingress: { fqdn: expect.any(String) } } },
      });
    }
    expect([await state(), (await crd(APPS[0])).status.storedVersions]).toEqual([before, ["v1beta1"]]);
  }

  test("--undo stores the apps as the provider does, and Crossplane owns the CRDs again", async () => {
    const before = await state();
    await succeeds(run("take-over", "--undo", "--yes"));
    await providersServe(before);
  });

  test("both providers change hands when the command is killed at each step", async () => {
    await chart();
    const [before, { length }] = [await state(), await writes()];
    expect(await killedAtEachStep([])).toBeGreaterThan(6);
    await slipwayServes(entries, before, length);
    expect(await killedAtEachStep(["--undo"])).toBeGreaterThan(6);
    await providersServe(before);
  }, 900_000);

  test("removing the providers afterwards deletes nothing of Slipway's", async () => {
    const [before, { length }] = [await state(), await writes()];
    await succeeds(run("take-over", "--yes"));
    await stack.kubectl("delete", "providers.pkg", "--all");
    await expect.poll(() => crd("providerconfigusages.azure.upbound.io"), SLOWLY).toBeUndefined();
    await expect.poll(() => stack.kubectl("get", "providerrevisions,mrd", "-o", "name"), SLOWLY).toBe("");
    await slipwayServes(entries, before, length);
  });

  test("a field that the Composition set before the take-over goes when it no longer sets it", async () => {
    await stack.apply(site("shop"));
    await expect.poll(async () => (await inAzure(appId("shop", "composed"))).tags ?? {}, SLOWLY).toEqual({});
  });

  test("a Composition makes, updates and deletes Slipway's managed resources", async () => {
    const sameOwner = { matchControllerRef: true };
    const parts = [
      group("blog"),
      environment("blog", { resourceGroupNameSelector: sameOwner }),
      web("blog", { resourceGroupNameSelector: sameOwner, containerAppEnvironmentIdSelector: sameOwner }),
    ];
    await stack.apply(composition("blog", ...parts), site("blog"));
    await stack.kubectl("wait", "--for=condition=Ready", "site/blog", "--timeout=180s");
    await stack.kubectl("wait", "--for=condition=Healthy", ...nameArguments(parts[2]), "--timeout=180s");
    const { fqdn } = (await stack.get(parts[2])).status.atProvider.ingress;
    expect(await curl(`http://${fqdn.split(":")[0]}:${stack.settings.ports.ingress}`)).not.toBe("");

    await stack.apply(site("blog", { replicas: 2 }));
    const scale = async () => (await inAzure(appId("blog", "blog"))).properties.template.scale;
    await expect.poll(scale, SLOWLY).toMatchObject({ minReplicas: 2 });
    // Crossplane and Slipway must not keep undoing each other's changes to a spec.
    await sleep(5000);
    const generations = () => Promise.all(parts.map(async (part) => (await stack.get(part)).metadata.generation));
    const settled = await generations();
    await stack.kubectl("annotate", "site/blog", "look=again");
    await sleep(8000);
    expect(await generations()).toEqual(settled);

    await stack.kubectl("delete", "site/blog");
    for (const part of parts) await expect.poll(() => stack.get(part), SLOWLY).toBeUndefined();
    expect((await stack.arm("GET", stack.idOf("blog"))).status).toBe(404);
  });
});
