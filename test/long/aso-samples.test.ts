import { describe, expect, test } from "vitest";
import { selectKinds } from "../../src/apis/families.ts";
import { resourceOf } from "../../src/kind/crd.ts";
import { configMaps, pathOf, secrets } from "../../src/kube/api/object.ts";
import { REFUSED_SAMPLES } from "../support/aso-samples.ts";
import { completeSamples, selectorsIn } from "../support/complete-samples.ts";
import { envtest } from "../support/envtest.ts";
import { resourceGroup } from "../support/manifests.ts";
import { needs } from "../support/prerequisites.ts";

const kinds = selectKinds(["*"]);

describe("with all of ASO's kinds", needs("reference"), () => {
  const { stack, operator, environment } = envtest({ operator: false, azure: ["--no-limits"], controllers: [] });
  let objects;

  test("the API server takes every CRD, and every sample with strict validation", {
    timeout: 600_000,
  }, async (context) => {
    const folders = await completeSamples(context);
    expect(folders.flatMap(({ refused }) => refused).sort()).toEqual(Object.values(REFUSED_SAMPLES).flat().sort());
    await environment().install(["*"]);
    for (const { namespace: name } of folders)
      await environment().admin.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
    await stack.apply(...folders.flatMap((folder) => [...folder.inputs, ...folder.objects]));
    objects = folders.flatMap((folder) => folder.objects).filter(({ spec }) => spec);
    await context.annotate(`${kinds.length} CRDs and ${objects.length} objects`);
  });

  test("a write through any other version loses no field", { timeout: 600_000 }, async (context) => {
    const { admin } = environment();
    let writes = 0;
    for (const { apiVersion, kind, metadata, spec } of objects) {
      const { definition } = kinds.find(
        (it) => it.definition.kind === kind && apiVersion.startsWith(`${it.definition.group}/`),
      );
      const own = { ...resourceOf(definition), apiVersion };
      const before = await admin.get(own, metadata);
      expect(before.spec).toMatchObject(JSON.parse(JSON.stringify(spec, (_key, value) => value ?? undefined)));
      for (const version of definition.versions) {
        const other = { ...own, apiVersion: `${definition.group}/${version}` };
        await admin.patch(other, metadata, { metadata: { labels: { through: version } } });
        writes += 1;
      }
      expect.soft((await admin.get(own, metadata)).spec, `${metadata.namespace}/${metadata.name}`).toEqual(before.spec);
    }
    await context.annotate(`${writes} writes`);
  });

  test("the samples become Ready against the local Azure", { timeout: 600_000 }, async () => {
    const { admin } = environment();
    await operator.start({ flags: ["--credential-override", "--apis", "*"] });
    const notReady = async () => {
      const all = (await Promise.all(kinds.map(({ definition }) => admin.list(resourceOf(definition))))).flat();
      expect(all).toHaveLength(objects.length);
      return all.flatMap(({ metadata: { namespace, name }, status }) => {
        const ready = status?.conditions?.find(({ type }) => type === "Ready");
        return ready?.status === "True" ? [] : `${namespace}/${name}: ${ready?.reason} ${ready?.message}`;
      });
    };
    await expect.poll(notReady, { timeout: 300_000, interval: 20_000 }).toEqual([]);
  });

  test("each value that a sample exports is written", async (context) => {
    const { admin } = environment();
    const written = [...(await admin.list(secrets)), ...(await admin.list(configMaps))].flatMap(({ metadata, data }) =>
      Object.keys(data ?? {})
        .filter((key) => data[key])
        .map((key) => `${metadata.namespace}/${metadata.name}/${key}`),
    );
    const asked = objects.flatMap(({ metadata, spec }) =>
      selectorsIn(spec.operatorSpec).map(({ name, key }) => `${metadata.namespace}/${name}/${key}`),
    );
    await context.annotate(`${asked.length} values`);
    expect(asked.length).toBeGreaterThan(100);
    expect(asked.filter((value) => !written.includes(value))).toEqual([]);
  });

  test("an object that was created without an apply keeps its version through an edit in another", async () => {
    const { admin } = environment();
    const resource = resourceOf(selectKinds(["registries.containerregistry.azure.com"])[0].definition);
    const old = { ...resource, apiVersion: "containerregistry.azure.com/v1api20210901" };
    const metadata = { name: "helmimages", namespace: "default" };
    const spec = { owner: { name: "helm" }, location: "westeurope", sku: { name: "Basic" } };
    await admin.json("POST", pathOf(old, { namespace: "default" }), {
      body: { apiVersion: old.apiVersion, kind: old.kind, metadata, spec },
      query: { fieldManager: "helm" },
    });
    await admin.patch(resource, metadata, { spec: { tags: { edited: "yes" } } });
    await stack.apply(resourceGroup("helm"));
    await expect
      .poll(async () => (await admin.get(resource, metadata)).status)
      .toMatchObject({ armApiVersion: "2021-09-01", tags: { edited: "yes" } });
  });
});
