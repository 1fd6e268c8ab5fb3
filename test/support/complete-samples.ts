import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import type { TestContext } from "vitest";
import { parse } from "yaml";
import { isObject } from "../../src/arm/json.ts";
import { asoSamples, checkObjects } from "./aso-samples.ts";
import { readReference, reference } from "./reference.ts";

/** This passes for a password, a principal's id and a tenant's. */
const VALUE = "00000000-0000-0000-0000-000000000001";

const isOfKind = (object, { group, kind }) => object.kind === kind && object.apiVersion.startsWith(`${group}/`);

/** Returns every `{name, key}` in a value. */
export function selectorsIn(value) {
  if (typeof value !== "object" || value === null) return [];
  const own = isObject(value) && value.name && value.key ? [value] : [];
  return [...own, ...Object.values(value).flatMap(selectorsIn)];
}

/** Splits a folder's samples into those that `check` accepts and the titles of the rest. */
async function sift({ name, manifests }) {
  const errors = (await checkObjects(manifests)).findings.filter(({ severity }) => severity === "error");
  const refused = errors.map(({ line }) => manifests[line - 1]);
  const accepted = manifests.filter((one) => !refused.includes(one));
  return { name, accepted, refused: [...new Set(refused)].map(({ kind }) => `${name}: ${kind}`) };
}

/** Adds each object that the samples name and the folder lacks, as a copy of the first of `models` of its kind. */
async function withTargets(objects, models) {
  const { unresolved } = await checkObjects(objects);
  const target = unresolved.map((each) => each.target).find(({ group }) => group !== "");
  if (!target) return { objects, inputs: unresolved.map((each) => each.target) };
  const { apiVersion, kind, spec } = models.find((model) => isOfKind(model, target));
  const copy = { apiVersion, kind, metadata: { name: target.name } };
  return withTargets(
    [...objects, { ...copy, spec: { ...spec, azureName: undefined, operatorSpec: undefined } }],
    models,
  );
}

/** A group's name is unique in a subscription, and those of the others in all of Azure. */
function withOwnName(object, namespace) {
  const name = createHash("sha256").update(`${namespace}/${object.metadata.name}`).digest("hex").slice(0, 20);
  const spec = ["ResourceGroup", "StorageAccount", "Vault", "FlexibleServer"].includes(object.kind) && {
    ...object.spec,
    azureName: `n${name}`,
  };
  return { ...object, metadata: { ...object.metadata, namespace }, ...(spec && { spec }) };
}

/**
 * Gives each folder of ASO's samples a namespace, and all that its samples presuppose. `exported` has the Secrets and
 * ConfigMaps that one sample writes and another reads, for a run in which nothing is exported.
 */
export async function completeSamples(context: TestContext) {
  const loose = readdirSync(reference(context, "aso/samples")).map((file) => ({
    name: `sample-${file.replace(".yaml", "")}`,
    manifests: [parse(readReference(context, `aso/samples/${file}`))],
  }));
  const folders = await Promise.all([...loose, ...asoSamples(context)].map(sift));
  const models = folders.flatMap(({ accepted }) => accepted);
  return Promise.all(
    folders.map(async ({ name, accepted, refused }) => {
      const namespace = name.replaceAll("_", "-");
      const { objects, inputs } = await withTargets(accepted, [...accepted, ...models]);
      const written = selectorsIn(objects.map(({ spec }) => spec?.operatorSpec)).map((selector) => selector.name);
      const holders = [...new Map(inputs.map((input) => [`${input.kind}/${input.name}`, input])).values()].map(
        (input) => {
          const keys = selectorsIn(objects).filter((selector) => selector.name === input.name);
          const data = Object.fromEntries(keys.map(({ key }) => [key, VALUE]));
          const metadata = { name: input.name, namespace };
          return {
            apiVersion: "v1",
            kind: input.kind,
            metadata,
            [input.kind === "Secret" ? "stringData" : "data"]: data,
          };
        },
      );
      return {
        namespace,
        refused,
        samples: accepted.length,
        objects: objects.map((object) => withOwnName(object, namespace)),
        inputs: holders.filter(({ metadata }) => !written.includes(metadata.name)),
        exported: holders.filter(({ metadata }) => written.includes(metadata.name)),
      };
    }),
  );
}
