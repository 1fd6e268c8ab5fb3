import { expect, test } from "vitest";
import { bodyFindings } from "../../src/apis/slipway/kinds/body-findings.ts";
import { providedType, RESOURCE_GROUP_TYPE, segmentsOf } from "../../src/arm/id.ts";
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

const typeOf = ({ id }) => (providedType(segmentsOf(id) ?? []) || RESOURCE_GROUP_TYPE).toLowerCase();

/** Gives each recorded manifest, with the resources of its type that ASO made in real Azure. */
async function* recordedSamples(context) {
  for (const { name, manifests, recorded, exchanges } of asoSamples(context)) {
    const { resources: made } = new RecordedAzure(exchanges);
    const { resources } = await checkObjects(manifests);
    for (const manifest of recorded) {
      const line = manifests.indexOf(manifest) + 1;
      const desired = resources.find(({ entry }) => entry.manifest.locate([]).line === line);
      const { type, apiVersion } = desired?.kind ?? {};
      const candidates = made.filter((it) => typeOf(it) === type?.name.toLowerCase() && it.apiVersion === apiVersion);
      yield { title: `${name}: ${manifest.kind}`, manifest, desired, candidates, exchanges };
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

/** ASO's tests leave some samples out, so their recordings have no PUT of that type, in any api-version. */
function wasSent({ kind }, exchanges) {
  const puts = exchanges.filter(({ method }) => method === "PUT");
  return puts.some(({ url }) => typeOf({ id: new URL(url).pathname }) === kind.type.name.toLowerCase());
}

async function outcomeOf({ title, manifest, desired, candidates, exchanges }) {
  if (manifest.apiVersion === "v1") return "Kubernetes' own";
  if (!desired) return Object.values(REFUSED_SAMPLES).flat().includes(title) ? "refused" : "not explained";
  if (!wasSent(desired, exchanges)) return "never sent by ASO";
  const ours = leaves(await createRequest(desired, { azure: async () => undefined })).sort();
  const isSame = candidates.some(({ puts }) => leaves(puts.at(-1).requestBody).sort().join() === ours.join());
  return isSame ? "same" : "different";
}

test("a body has the fields that ASO sent to real Azure, and every other sample is accounted for", async (context) => {
  const titles = {};
  for await (const sample of recordedSamples(context)) (titles[await outcomeOf(sample)] ??= []).push(sample.title);
  const counts = Object.entries(titles).map(([outcome, { length }]) => `${outcome}: ${length}`);
  await context.annotate(counts.join(", "));
  expect(titles["not explained"]).toBeUndefined();
  // This one takes all the keys of a Secret that is not among the samples.
  expect(titles.different).toEqual(["apimanagement_v20240501: Logger"]);
  expect(titles.same.length).toBeGreaterThan(800);
  expect(Object.values(titles).flat().length).toBeGreaterThanOrEqual(860);
});

test("each export that a sample asks for is found in what real Azure answered", async (context) => {
  let count = 0;
  for await (const { title, desired, candidates, exchanges } of recordedSamples(context)) {
    if (candidates.length === 0) continue;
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

test("as an ArmResource's body, what Azure accepted has no finding, and what it answered has no error", (context) => {
  const [ofRequests, ofReplies] = [new Set(), new Set()];
  let count = 0;
  for (const { exchanges } of asoSamples(context))
    for (const resource of new RecordedAzure(exchanges).resources) {
      const type = `${typeOf(resource)}@${resource.apiVersion}`;
      const findingsIn = (body) => bodyFindings({ spec: { type, body } });
      for (const { message } of findingsIn(resource.puts.at(-1).requestBody)) ofRequests.add(`${type}: ${message}`);
      for (const { severity, message } of findingsIn(resource.reads.at(-1)?.body))
        if (severity === "error") ofReplies.add(`${type}: ${message}`);
      count += 1;
    }
  expect([[...ofRequests], [...ofReplies]]).toEqual([[], []]);
  expect(count).toBeGreaterThan(800);
});
