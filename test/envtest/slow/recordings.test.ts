import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { azureKinds } from "../../../src/apis/families.ts";
import { parseId } from "../../../src/arm/id.ts";
import { azureProxy } from "../../support/azure-proxy.ts";
import { byHand, envtest } from "../../support/envtest.ts";
import { needs } from "../../support/prerequisites.ts";
import { RECORDED_ENDPOINT, RECORDED_SUBSCRIPTION, RecordedAzure } from "../../support/recorded-azure.ts";
import { recordings } from "../../support/recordings.ts";

const typeOf = ({ id }) => parseId(id).type.toLowerCase();
const nameOf = ({ id }) => id.split("/").at(-1);

/** ASO sends a collection that the manifest leaves out as null or as empty. */
const withoutEmpty = (body) =>
  JSON.parse(JSON.stringify(body), (key, value) =>
    key && (value === null || (typeof value === "object" && Object.keys(value).length === 0)) ? undefined : value,
  );

function servedKindOf({ apiVersion, kind }) {
  const [group, version] = apiVersion.split("/");
  return azureKinds.find(
    ({ definition, onRequest }) =>
      !onRequest && definition.group === group && definition.kind === kind && definition.versions.includes(version),
  );
}

/**
 * Returns the manifests of a recording that Slipway serves, each with its recorded resource. ASO's test gave some
 * resources random names, and made one group for them all, so the manifests get those names and that group.
 */
function servedObjects({ name, manifests, exchanges }) {
  const { resources } = new RecordedAzure(exchanges);
  const namespace = name.replaceAll("_", "-");
  const group = resources.find((resource) => typeOf(resource) === "microsoft.resources/resourcegroups");
  const objects = manifests.flatMap((manifest) => {
    const kind = servedKindOf(manifest);
    if (!kind || manifest.kind === "ResourceGroup") return [];
    const version = manifest.apiVersion.replace(/.*v(1api)?(\d{4})(\d\d)(\d\d).*/, "$2-$3-$4");
    const candidates = resources.filter(
      (it) => typeOf(it) === kind.type.name.toLowerCase() && it.apiVersion.startsWith(version),
    );
    const resource =
      candidates.find((it) => nameOf(it) === (manifest.spec.azureName ?? manifest.metadata.name)) ?? candidates[0];
    const isTopLevel = kind.type.name.split("/").length === 2;
    const spec = { ...manifest.spec, azureName: nameOf(resource), ...(isTopLevel && { owner: { name: "group" } }) };
    return [{ resource, manifest: { ...manifest, metadata: { ...manifest.metadata, namespace }, spec } }];
  });
  if (objects.length === 0) return [];
  const { location, tags } = group.puts[0].requestBody;
  const manifest = {
    apiVersion: "resources.azure.com/v1api20200601",
    kind: "ResourceGroup",
    metadata: { name: "group", namespace },
    spec: { azureName: nameOf(group), location, tags },
  };
  return [{ resource: group, manifest }, ...objects];
}

describe("the operator, with ASO's samples and what real Azure answered about them", needs("reference"), () => {
  const { stack, operator, environment } = envtest({ operator: false, azure: false, controllers: [] });
  let proxy, azure, objects;

  const start = () =>
    operator.start(
      byHand(stack, {
        ...proxy.env,
        AZURE_SUBSCRIPTION_ID: RECORDED_SUBSCRIPTION,
        AZURE_TENANT_ID: "tenant",
        AZURE_CLIENT_ID: "client",
        AZURE_CLIENT_SECRET: "secret",
        AZURE_SYNC_PERIOD: "10s",
      }),
    );

  /** Names each object that is not Ready, with the reason. */
  async function notReady() {
    const resources = new Set(
      objects.map(({ manifest }) => servedKindOf(manifest).definition).map((it) => `${it.plural}.${it.group}`),
    );
    const { items } = JSON.parse(await stack.kubectl("get", [...resources].join(","), "-A", "-o", "json"));
    expect(items).toHaveLength(objects.length);
    return items.flatMap(({ metadata, status }) => {
      const ready = status?.conditions?.find(({ type }) => type === "Ready");
      return ready?.status === "True"
        ? []
        : [`${metadata.namespace}/${metadata.name}: ${ready?.reason}: ${ready?.message}`];
    });
  }

  /** Waits until every resource has been read again. */
  async function resync() {
    const from = azure.requests.length;
    const unread = () =>
      objects.filter(({ resource }) => !azure.requests.slice(from).some(({ id }) => id === resource.id));
    await expect.poll(() => unread().map(({ resource }) => resource.id), { timeout: 120_000 }).toEqual([]);
  }

  beforeAll(async () => {
    proxy = await azureProxy(stack);
    proxy.intercept = ({ method, url, text }) =>
      JSON.parse(JSON.stringify(azure.answer(method, url, text)).replaceAll(RECORDED_ENDPOINT, proxy.origin));
  });
  afterAll(() => proxy?.close());

  test("converges, and sends the bodies that ASO sent", async (context) => {
    const all = recordings(context);
    azure = new RecordedAzure(all.flatMap(({ exchanges }) => exchanges));
    objects = all.flatMap(servedObjects);
    await context.annotate(`${objects.length} objects`);
    expect(objects.length).toBeGreaterThan(130);
    for (const name of new Set(objects.map(({ manifest }) => manifest.metadata.namespace)))
      await environment().admin.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
    await stack.apply(...objects.map(({ manifest }) => manifest));
    await start();

    // This cluster's recording ends while a fleet is updating it.
    await expect
      .poll(notReady, { timeout: 150_000, interval: 3000 })
      .toEqual([expect.stringContaining("/aks-managedcluster-sample-fleet: Reconciling")]);
    for (const { resource } of objects) {
      const sent = azure.writes
        .filter(({ id }) => id === resource.id)
        .map(({ body }) => ({ ...body, name: nameOf(resource) }));
      expect.soft(withoutEmpty(sent), resource.id).toEqual(withoutEmpty(resource.puts.map((put) => put.requestBody)));
    }
  });

  test("then sends no write, through resyncs and a restart", async () => {
    const before = azure.writes;
    await resync();
    await start();
    await resync();
    await resync();
    expect(azure.writes).toEqual(before);
    expect(await notReady()).toHaveLength(1);
  });
});
