import { idKey, parseId } from "../arm/id.ts";
import { canonical } from "../arm/json.ts";
import type { DialectSettings } from "../kind/azure-kind.ts";
import { resolve } from "../kind/lookup.ts";
import { describeRef, type ObjectRef } from "../kind/object.ts";
import { ReconcileError } from "../kind/reconcile-error.ts";
import { coreObject } from "./core-objects.ts";
import type { DesiredResource } from "./desired.ts";
import type { Entry } from "./entries.ts";
import { hasGeneratedName } from "./generated-name.ts";
import { errorAt, type Finding, groupOf, type Manifest, warningAt } from "./manifest.ts";
import { type ManifestSet, UNKNOWN } from "./manifest-set.ts";

const NAME = ["metadata", "name"];

/** Returns an error for each object that has the group, kind, namespace and name of an earlier one. */
export function repeatedObjects(entries: Entry[], others: Manifest[]): Map<Manifest, Finding> {
  const first = new Map<string, Manifest>();
  const repeated = new Map<Manifest, Finding>();
  for (const { manifest, object } of [
    ...entries,
    ...others.map((each) => ({ manifest: each, object: coreObject(each) })),
  ]) {
    if (!object?.metadata.name || hasGeneratedName(manifest)) continue;
    const { apiVersion, kind, metadata } = object;
    const ref = { group: groupOf(apiVersion), kind, namespace: metadata.namespace, name: metadata.name };
    const key = JSON.stringify(ref);
    const earlier = first.get(key);
    if (!earlier) first.set(key, manifest);
    // An identical Namespace may repeat, since files that can each be applied alone often begin with it.
    else if (kind !== "Namespace" || canonical(earlier.object) !== canonical(manifest.object)) {
      const message = `${describeRef(ref)} is also defined at ${fileAndLine(earlier)}, and one would overwrite the other. Rename one, or take it out.`;
      repeated.set(manifest, errorAt(manifest, NAME, message));
    }
  }
  return repeated;
}

/**
 * Returns an error for each object that would manage the same Azure resource as an earlier one. It is only a warning
 * where that depends on credentials which the files do not hold.
 */
export async function conflictingManagers(
  resources: DesiredResource[],
  manifests: ManifestSet,
  settings: DialectSettings,
): Promise<Finding[]> {
  const byId = new Map<string, DesiredResource[]>();
  // A resource whose group is a placeholder could be in any group, so it is not compared.
  for (const desired of resources.filter(({ id }) => parseId(id)?.resourceGroup !== UNKNOWN))
    byId.set(idKey(desired.id), (byId.get(idKey(desired.id)) ?? []).concat(desired));

  const findings: Finding[] = [];
  for (const sameId of [...byId.values()].filter(({ length }) => length > 1)) {
    const earlier: Manager[] = [];
    for (const desired of sameId) {
      const policy = await resolve(desired.kind.dialect.policy(desired.object, settings), manifests.defined);
      if (!policy.create && !policy.update && !policy.delete) continue;
      const manager = { desired, ...(await subscriptionOf(desired, manifests, settings)) };
      findings.push(...conflictOf(manager, earlier));
      earlier.push(manager);
    }
  }
  return findings;
}

interface Manager {
  desired: DesiredResource;
  /** The subscription's id if `isKnown`, or else a key shared by objects that look in the same places for it. */
  subscription: string;
  isKnown: boolean;
}

function conflictOf({ desired, subscription, isKnown }: Manager, earlier: Manager[]): Finding[] {
  const certain = earlier.find((other) => other.subscription === subscription);
  const other = (certain ?? earlier.find((other) => !other.isKnown || !isKnown))?.desired;
  if (!other) return [];
  const resource = desired.id.replace(`/subscriptions/${UNKNOWN}/`, "");
  const unless = certain ? "" : ", unless their credentials are for different subscriptions";
  const message = `${other.object.kind} ${other.object.metadata.name} at ${fileAndLine(other.entry.manifest)} also manages ${resource}${unless}. Take one out, or give it a policy that only observes.`;
  return [(certain ? errorAt : warningAt)(desired.entry.manifest, NAME, message)];
}

async function subscriptionOf(
  { id, kind, object }: DesiredResource,
  { defined }: ManifestSet,
  settings: DialectSettings,
): Promise<Omit<Manager, "desired">> {
  const asked: ObjectRef[] = [];
  const sources = {
    ...defined,
    object: (ref: ObjectRef) => {
      asked.push(ref);
      return defined.object(ref);
    },
  };
  const named = parseId(id)?.subscription;
  try {
    const known =
      named === UNKNOWN ? (await resolve(kind.dialect.credential(object, settings), sources))?.subscription : named;
    if (known) return { subscription: known.toLowerCase(), isKnown: true };
  } catch (error) {
    if (!(error instanceof ReconcileError)) throw error;
  }
  return { subscription: JSON.stringify(asked), isKnown: false };
}

function fileAndLine(manifest: Manifest): string {
  const { file, line } = manifest.locate(NAME);
  return `${file}:${line}`;
}
