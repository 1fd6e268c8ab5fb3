import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { azureKinds } from "../../src/apis/families.ts";
import { Store } from "../../src/local-azure/store/store.ts";
import { directTo } from "../support/direct.ts";
import { EDITABLE, idIn } from "../support/editable-kinds.ts";
import { localAzure } from "../support/local-azure.ts";
import { secret } from "../support/manifests.ts";

const SEED = Number(process.env.PLAN_SEED ?? 13);
const CASES_OF_EACH_KIND = Number(process.env.PLAN_CASES ?? 6);

const azure = await localAzure();
const direct = directTo(azure);
const store = new Store(azure.storeFolder);
afterAll(() => store.close());

const keys = secret("keys", { first: "our-secret-1", second: "our-secret-2" });
const stored = (id) => structuredClone(store.table("resources").get(id.toLowerCase()).body);

/** Each plain value by its path, written here so that none of the merge's own code is the judge. */
function leaves(value, path = "") {
  if (typeof value !== "object" || value === null) return value === null || value === undefined ? [] : [[path, value]];
  if (!Array.isArray(value))
    return Object.entries(value).flatMap(([key, member]) =>
      leaves(member, key === "properties" ? path : path ? `${path}.${key}` : key),
    );
  if (value.every((item) => typeof item !== "object")) return value.length > 0 ? [[path, value.join()]] : [];
  return value.flatMap((item, index) => leaves(item, `${path}[${item.name ?? item.service?.toLowerCase() ?? index}]`));
}

/** What Azure works out anew at each write, and no client sets. */
const COMPUTED = /(^|\.)(e[tT]ag|systemData\..*|modifiedDate|latest(Ready)?Revision(Name|Fqdn)|fqdn|instanceView\..*)$/;

/** All that a GET shows, and the write-only values, which only the store does. */
async function stateOf({ id, apiVersion }) {
  const { body } = await azure.arm("GET", `${id}?api-version=${apiVersion}`);
  const secrets = leaves(stored(id)).filter(([, value]) => /^(our|their)-secret/.test(value));
  return new Map([...leaves(body), ...secrets].filter(([path]) => !COMPUTED.test(path)));
}

const covers = (outer, path) => path === outer || path.startsWith(`${outer}.`) || path.startsWith(`${outer}[`);

test(`whatever Azure holds and however a manifest is edited, a write changes what the plan lists (PLAN_SEED=${SEED})`, {
  timeout: 600_000,
}, async () => {
  await azure.group("shared");
  const location = "westeurope";
  const addressSpace = { addressPrefixes: ["10.0.0.0/8"] };
  await azure.put(idIn("Network/virtualNetworks/net"), { location, properties: { addressSpace } });
  await azure.put(idIn("App/managedEnvironments/env"), { location });
  await azure.put(idIn("ContainerService/managedClusters/aks"), {
    location,
    properties: { dnsPrefix: "aks", agentPoolProfiles: [{ name: "system", mode: "System" }] },
  });

  const cases = EDITABLE.flatMap(({ make, specs, colleague }, kind) =>
    fc
      .sample(fc.tuple(specs, specs, fc.subarray(colleague)), { seed: SEED + kind, numRuns: CASES_OF_EACH_KIND })
      .map(([first, second, edits], index) => {
        const name = `k${kind}x${index}`;
        return { name, edits, before: make(name, first), after: make(name, second) };
      }),
  );
  const kindsTried = new Set(cases.map(({ before }) => `${before.kind}.${before.apiVersion.split("/")[0]}`));
  expect(kindsTried).toEqual(
    new Set(
      azureKinds
        .filter(({ onRequest }) => !onRequest)
        .map(({ definition }) => `${definition.kind}.${definition.group}`),
    ),
  );

  const { steps: created } = await direct.deploy([keys, ...cases.map(({ before }) => before)]);
  const states = new Map();
  for (const { name, edits } of cases) {
    const step = created.find(({ object }) => object.metadata.name === name);
    const body = stored(step.id);
    for (const edit of edits) edit(body, name);
    if (edits.length > 0)
      await azure.put(`${step.id}?api-version=${step.apiVersion}`, JSON.parse(JSON.stringify(body)));
    states.set(name, await stateOf(step));
  }

  const edited = [keys, ...cases.map(({ after }) => after)];
  const { steps } = await direct.deploy(edited);
  const mismatches = [];
  for (const step of steps) {
    const { name } = step.object.metadata;
    const [was, is] = [states.get(name), await stateOf(step)];
    const differing = [...new Set([...was.keys(), ...is.keys()])].filter((path) => was.get(path) !== is.get(path));
    const listed = step.changes.map(({ path }) => path);
    const unlisted = differing.filter((path) => !listed.some((outer) => covers(outer, path)));
    const unmade = listed.filter((outer) => !differing.some((path) => covers(outer, path)));
    const { before, after } = cases.find((each) => each.name === name);
    if (unlisted.length + unmade.length > 0)
      mismatches.push(JSON.stringify({ name, unlisted, unmade, before: before.spec, after: after.spec }));
    // The merge could pass by listing all that it erases, so what no manifest ever sets must also be there still.
    for (const [path, value] of was)
      if (
        /owner|managedBy|theirs\b(?!=)|their-secret|authorizedIP|maxSurge|defaultAction|office/.test(`${path} ${value}`)
      )
        if (is.get(path) !== value) mismatches.push(`${name} lost ${path}`);
  }
  expect(mismatches).toEqual([]);
  expect(steps.filter(({ action }) => action === "update").length).toBeGreaterThan(cases.length / 2);
  const again = Object.values(await direct.plan(edited));
  expect(again.filter(({ action, notes }) => action !== "none" || notes.length > 0)).toEqual([]);
});
