import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { pathOf } from "../../../src/kube/api/object.ts";
import { KubeClient } from "../../../src/kube/client.ts";
import { connectionFromKubeconfig } from "../../../src/kube/connection.ts";
import { check } from "../../../src/manifests/check.ts";
import { envtest } from "../../support/envtest.ts";

const { stack } = envtest({ operator: false, azure: false, controllers: [] });

const VALUES = [null, "", "Not valid!", "x".repeat(300), -1, 0.5, 70_000, true, [], {}, [{}], ["a"], { a: "b" }];

function placesIn(value, path = []) {
  const inner = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return [path, ...inner.flatMap(([key, member]) => placesIn(member, [...path, key]))];
}

function mutated(object, [place, how]) {
  const copy = structuredClone(object);
  const places = placesIn(copy).filter((path) => ["spec", "metadata"].includes(path[0]) && path[1] !== "namespace");
  const path = places[place % places.length];
  const [parent, key] = [path.slice(0, -1).reduce((value, step) => value[step], copy), path.at(-1)];
  if (how < VALUES.length) parent[key] = VALUES[how];
  else if (Array.isArray(parent)) parent.splice(Number(key), how % 2, ...(how % 2 ? [] : [parent[key]]));
  else {
    if (how % 2) parent[`${key}x`] = parent[key];
    Reflect.deleteProperty(parent, key);
  }
  return copy;
}

test("check refuses whatever the API server refuses", async () => {
  const kube = new KubeClient(await connectionFromKubeconfig(stack.kubeconfig));
  const objects = readdirSync("examples", { recursive: true })
    // The notes example has kinds whose CRDs are installed only on request.
    .filter((path) => path.endsWith(".yaml") && !path.startsWith("notes"))
    .flatMap((path) =>
      parseAllDocuments(readFileSync(join("examples", path), "utf8")).map((document) => document.toJS()),
    )
    .filter(({ apiVersion }) => apiVersion && apiVersion !== "v1");
  const cases = fc.sample(fc.tuple(fc.constantFrom(...objects), fc.nat(), fc.nat(VALUES.length + 3)), {
    seed: 20_211_001,
    numRuns: 2000,
    unbiased: true,
  });
  const resources = new Map();
  const [missed, refused] = [[], []];
  for (const [original, ...mutation] of cases) {
    const { apiVersion, kind } = original;
    if (!resources.has(apiVersion + kind))
      resources.set(apiVersion + kind, { ...(await kube.discover(apiVersion.split("/")[0], kind)), apiVersion });
    const [resource, body] = [resources.get(apiVersion + kind), mutated(original, mutation)];
    const refusal = await kube
      .json("POST", pathOf(resource, { namespace: resource.namespaced ? "default" : undefined }), {
        body,
        query: { dryRun: "All", fieldValidation: "Strict" },
      })
      .then(
        () => undefined,
        ({ message }) => message,
      );
    const { findings } = await check([{ file: "a.json", bytes: Buffer.from(JSON.stringify(body)) }]);
    if (refusal) refused.push(refusal);
    if (refusal && !findings.some(({ severity }) => severity === "error")) missed.push(refusal);
  }
  await kube.close();
  expect([...new Set(missed)]).toEqual([]);
  expect(refused.length).toBeGreaterThan(500);
  expect(refused.length).toBeLessThan(1900);
});
