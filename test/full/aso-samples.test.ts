import { expect, test } from "vitest";
import { providedType, segmentsOf } from "../../src/arm/id.ts";
import { resolve } from "../../src/kind/lookup.ts";
import { createRequest } from "../../src/manifests/desired.ts";
import { asoSamples, checkObjects, REFUSED_SAMPLES } from "../support/aso-samples.ts";
import { RecordedAzure } from "../support/recorded-azure.ts";

/** Returns the path of each value. The recordings have other names, so an identity's id does not count as a key. */
function leaves(value, path = "") {
  if (value === null || value === undefined) return [];
  if (typeof value !== "object") return [path];
  return Object.entries(value).flatMap(([key, member]) =>
    key.startsWith("/subscriptions") ? [`${path}.ID`] : leaves(member, `${path}.${key}`),
  );
}

const typeOf = ({ id }) => providedType(segmentsOf(id) ?? []).toLowerCase();

/** Gives each sample of a kind from the table, with the resources of its type that ASO made in real Azure. */
async function* recordedSamples(context) {
  for (const { name, manifests, exchanges } of asoSamples(context)) {
    const { resources: recorded } = new RecordedAzure(exchanges);
    for (const desired of (await checkObjects(manifests)).resources.filter(({ entry }) => entry.kind.onRequest)) {
      const { type, apiVersion } = desired.kind;
      const candidates = recorded.filter(
        (it) => typeOf(it) === type.name.toLowerCase() && it.apiVersion === apiVersion,
      );
      if (candidates.length > 0) yield { title: `${name}: ${desired.object.kind}`, desired, candidates, exchanges };
    }
  }
}

test("check accepts every sample but those that are listed, each for its reason", async (context) => {
  const refused = new Set();
  for (const { name, manifests } of asoSamples(context))
    for (const { severity, line } of (await checkObjects(manifests)).findings)
      if (severity === "error") refused.add(`${name}: ${manifests[line - 1].kind}`);
  expect([...refused].sort()).toEqual(Object.values(REFUSED_SAMPLES).flat().sort());
});

test("a body has the fields that ASO sent to real Azure", async (context) => {
  const [same, different] = [[], []];
  for await (const { title, desired, candidates } of recordedSamples(context)) {
    const ours = leaves(await createRequest(desired, { azure: async () => undefined })).sort();
    const isSame = candidates.some(({ puts }) => leaves(puts.at(-1).requestBody).sort().join() === ours.join());
    (isSame ? same : different).push(title);
  }
  await context.annotate(`${same.length} of ${same.length + different.length} bodies have the same fields.`);
  // This one takes all the keys of a Secret that is not among the samples.
  expect(different).toEqual(["apimanagement_v20240501: Logger"]);
  expect(same.length).toBeGreaterThan(690);
});

test("each export that a sample asks for is found in what real Azure answered", async (context) => {
  let count = 0;
  for await (const { title, desired, candidates, exchanges } of recordedSamples(context)) {
    const { secrets = {}, configMaps = {} } = desired.object.spec.operatorSpec ?? {};
    const asked = [...Object.values(secrets), ...Object.values(configMaps)].map(({ key }) => key);
    const found = [];
    for (const { id, reads } of asked.length > 0 ? candidates : []) {
      const azure = async ({ path }) =>
        exchanges.findLast(
          ({ url, status }) => status === 200 && new URL(url).pathname.toLowerCase() === path.toLowerCase(),
        )?.body;
      const rules = await resolve(desired.kind.dialect.exportRules(desired.object, { id, actual: reads.at(-1).body }), {
        azure,
      });
      found.push(...rules.filter((rule) => "text" in rule).map(({ key }) => key));
    }
    expect
      .soft(
        asked.filter((key) => !found.includes(key)),
        title,
      )
      .toEqual([]);
    count += asked.length;
  }
  await context.annotate(`${count} exports`);
  expect(count).toBeGreaterThan(90);
});
