import { describe, expect, test } from "vitest";
import { selectKinds } from "../../../src/apis/families.ts";
import { isObject } from "../../../src/arm/json.ts";
import { crdName, resourceOf } from "../../../src/kind/crd.ts";
import { asoSamples, checkObjects } from "../../support/aso-samples.ts";
import { envtest } from "../../support/envtest.ts";
import { needs } from "../../support/prerequisites.ts";

const kinds = selectKinds(["*"]);
const VALUE = "00000000-0000-0000-0000-000000000001";

/** Returns the keys of every `{name, key}` in a value that has this name. */
function keysOf(value, name) {
  if (typeof value !== "object" || value === null) return [];
  const own = isObject(value) && value.name === name && value.key ? [value.key] : [];
  return [...own, ...Object.values(value).flatMap((member) => keysOf(member, name))];
}

/**
 * Returns a folder's samples in a namespace and a group of their own, with the Secrets and ConfigMaps that they read.
 * A sample that `check` refuses is left out, and so is one that needs an object which the folder lacks.
 */
async function applicable({ name, manifests }) {
  const namespace = name.replaceAll("_", "-");
  const { findings, entries, unresolved } = await checkObjects(manifests);
  const refused = findings.filter(({ severity }) => severity === "error").map(({ line }) => manifests[line - 1]);
  const lacking = unresolved.filter(({ target }) => target.group !== "").map(({ entry }) => entry.manifest.object);
  const isSame = (a, b) => a.kind === b.kind && a.metadata.name === b.metadata.name;
  if (refused.length + lacking.length > 0) {
    const rest = manifests.filter((one) => ![...refused, ...lacking].some((other) => isSame(one, other)));
    return applicable({ name, manifests: rest });
  }
  const exported = (target) => entries.some(({ object }) => keysOf(object.spec.operatorSpec, target.name).length > 0);
  const inputs = [...new Map(unresolved.map(({ target }) => [`${target.kind}/${target.name}`, target])).values()]
    .filter((target) => !exported(target))
    .map(({ kind, name: input }) => {
      const data = Object.fromEntries(keysOf(manifests, input).map((key) => [key, VALUE]));
      return { apiVersion: "v1", kind, metadata: { name: input }, [kind === "Secret" ? "stringData" : "data"]: data };
    });
  return [...inputs, ...manifests].map((one) => ({
    ...one,
    metadata: { ...one.metadata, namespace },
    ...(one.kind === "ResourceGroup" && { spec: { ...one.spec, azureName: `${namespace}-${one.metadata.name}` } }),
  }));
}

describe("with all of ASO's kinds", needs("reference"), () => {
  const { stack, operator, environment } = envtest({ operator: false, azure: ["--no-limits"], controllers: [] });
  let objects;

  test("the API server takes every CRD, and every sample with strict validation", {
    timeout: 600_000,
  }, async (context) => {
    const { admin } = environment();
    await environment().install(["*"]);
    objects = (await Promise.all(asoSamples(context).map(applicable))).flat();
    for (const name of new Set(objects.map(({ metadata }) => metadata.namespace)))
      await admin.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
    await stack.apply(...objects);
    await context.annotate(`${kinds.length} CRDs and ${objects.filter(({ spec }) => spec).length} objects`);
  });

  test("the samples become Ready against the local Azure", { timeout: 600_000 }, async () => {
    const { admin } = environment();
    await operator.start({ flags: ["--credential-override", "--apis", "*"] });
    const notReady = async () => {
      const all = await Promise.all(kinds.map(({ definition }) => admin.list(resourceOf(definition))));
      expect(all.flat()).toHaveLength(objects.filter(({ spec }) => spec).length);
      return all.flatMap((items, index) =>
        items.flatMap(({ metadata, status }) => {
          const ready = status?.conditions?.find(({ type }) => type === "Ready");
          return ready?.status === "True"
            ? []
            : `${crdName(kinds[index].definition)} ${metadata.namespace}: ${ready?.reason} ${ready?.message}`;
        }),
      );
    };
    await expect.poll(notReady, { timeout: 150_000, interval: 10_000 }).toEqual([]);
  });
});
