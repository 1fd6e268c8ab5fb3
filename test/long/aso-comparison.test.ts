import { rmSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { outcomeUnder } from "../support/aso-outcome.ts";
import { completeSamples } from "../support/complete-samples.ts";
import { needs } from "../support/prerequisites.ts";
import { scratch } from "../support/stack.ts";

const LONG = { timeout: 900_000 };

/** Azure makes these up anew for each resource, or derives them from its age. */
const MADE_UP = /^(systemData|e[tT]ag|resourceGuid|resourceUID|customerId|ip|latestRevision(Name|Fqdn))$/;
/** Of two environments with one name, whichever is made second gets a suffix in its domain. */
const DOMAIN_SUFFIX = /-[0-9a-f]{8}(?=\.\w+\.azurecontainerapps\.)/g;
const TIME = /^\d{4}-\d\d-\d\dT/;
/** Azure makes these with their account. ASO writes one even if its spec is empty, and only then is it stored. */
const STORAGE_SERVICE = /\/(blob|file|queue|table)services\/default$/;

const mapValues = (object, map) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value)]));

/** ASO sends null for a list that is not set. */
function comparable(resource) {
  const isLeftOut = (key, value) =>
    value === null ||
    MADE_UP.test(key) ||
    (key === "provisioningState" && STORAGE_SERVICE.test(resource.id.toLowerCase()));
  const text = JSON.stringify(resource, (key, value) =>
    isLeftOut(key, value) ? undefined : typeof value === "string" && TIME.test(value) ? "a time" : value,
  );
  return JSON.parse(text.replace(DOMAIN_SUFFIX, ""));
}

const readiness = ({ conditions }) =>
  mapValues(conditions, ({ status, reason, severity }) => [status, reason, severity]);

describe("all of ASO's samples", needs("reference", "aso"), () => {
  const store = scratch();
  afterAll(() => rmSync(store, { recursive: true }));
  let folders, theirs;

  test("become Ready under the real ASO in the local Azure", LONG, async (context) => {
    folders = await completeSamples(context);
    theirs = await outcomeUnder("aso", folders, { to: store });
    const unready = Object.entries(theirs.conditions).filter(([, ready]) => ready?.status !== "True");
    expect([theirs.refusals, unready]).toEqual([{}, []]);
    const [objects, exported] = [theirs.conditions, theirs.exports].map((each) => Object.keys(each).length);
    expect(Math.min(objects / 1000, exported / 70)).toBeGreaterThan(1);
    await context.annotate(`${objects} objects and ${exported} exports`);
  });

  test("leave the same resources and Ready conditions under Slipway", LONG, async () => {
    const ours = await outcomeUnder("slipway", folders, { settings: theirs.settings });
    const stored = ({ ids }) => ids.filter((id) => !STORAGE_SERVICE.test(id));
    expect([ours.refusals, readiness(ours), stored(ours)]).toEqual([{}, readiness(theirs), stored(theirs)]);
    for (const [title, resource] of Object.entries(theirs.resources))
      expect.soft(comparable(ours.resources[title]), title).toEqual(comparable(resource));
    expect(mapValues(ours.exports, Object.keys)).toEqual(mapValues(theirs.exports, Object.keys));
  });

  // Keys differ between two Azures, so their values are compared in one.
  test("are adopted from ASO with no needless write, and give the very same Secrets and ConfigMaps", LONG, async () => {
    const ours = await outcomeUnder("slipway", folders, { settings: theirs.settings, from: store });
    // Azure gives another tier for the retired Standalone, and one write is how Slipway learns that it ignores that.
    const retired = folders
      .flatMap(({ objects }) => objects)
      .filter(({ kind, spec }) => kind === "Workspace" && spec.sku?.name === "Standalone")
      .map(({ metadata }) => `PUT ${metadata.name}`);
    const written = ours.writes.map(({ method, path }) => `${method} ${path.split("/").at(-1)}`);
    expect.soft(written.sort()).toEqual(retired.sort());
    expect([readiness(ours), ours.exports]).toEqual([readiness(theirs), theirs.exports]);
  });
});
