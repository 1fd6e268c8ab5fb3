import { appliedVersion, creatorsVersion } from "../apis/aso/kinds/applied-version.ts";
import { at, type Json } from "../arm/json.ts";
import { liveObjects, nameOfObject, recordsOriginalVersion } from "../deploy/cluster/live-objects.ts";
import type { CustomObject } from "../kind/object.ts";
import { type Crd, servedVersionsOf, storageVersionOf } from "../kube/api/crd.ts";
import { keyOf } from "../kube/api/object.ts";
import { until } from "../kube/until.ts";
import type { Cluster } from "./cluster.ts";
import { convertBack, ownerOf, readCrd, swapCrd } from "./crds.ts";
import { start, stop, untilAvailable } from "./deployments.ts";
import { allowStart, unfreeze } from "./policies.ts";
import type { TakeOverRecord } from "./record.ts";
import { inVersion, prunedFields, schemaOf } from "./schemas.ts";
import { unsettled } from "./survey.ts";
import { definitionOf, frozenObjects, type Report } from "./take-over.ts";
import type { Upstream } from "./upstreams.ts";
import { setWebhooks } from "./webhooks.ts";

/** This is what would be handed back to one operator. */
export interface UndoSurvey {
  upstream: Upstream;
  record: TakeOverRecord;
  kinds: { crd: Crd; objects: CustomObject[] }[];
  obstacles: string[];
}

/** It only reads. The objects of a run that was stopped are still frozen, and its record has them. */
export async function surveyUndo(cluster: Cluster, upstream: Upstream, record: TakeOverRecord): Promise<UndoSurvey> {
  const missing = record.upstream
    .map(keyOf)
    .filter((name) => !cluster.deployments.some(({ metadata }) => keyOf(metadata) === name))
    .map(
      (name) => `Deployment ${name} has gone. Install ${upstream.name} again, with no replicas and without its CRDs.`,
    );
  if (record.state !== "takenOver") {
    const kinds = record.crds.map((crd) => ({ crd, objects: record.objects[crd.metadata.name] ?? [] }));
    return { upstream, record, kinds, obstacles: missing };
  }
  const found: UndoSurvey = { upstream, record, kinds: [], obstacles: missing };
  for (const name of cluster.crdNames.filter((each) => upstream.crds.test(each))) {
    const crd = await readCrd(cluster.kube, name);
    if (ownerOf(crd) !== "slipway") continue;
    const [saved, objects] = [
      record.crds.find(({ metadata }) => metadata.name === name),
      await liveObjects(cluster.kube, crd, definitionOf(crd)),
    ];
    if (saved) found.kinds.push({ crd, objects });
    for (const object of objects) {
      const why = saved
        ? whyNotHeld(upstream, saved, object)
        : `${upstream.name} had no CRD for this kind. Delete the object.`;
      if (why) found.obstacles.push(`${nameOfObject(object)}: ${why}`);
    }
  }
  found.obstacles.push(
    ...unsettled(
      upstream,
      found.kinds.flatMap(({ objects }) => objects),
    ),
  );
  return found;
}

/** Each step can be repeated. Upstream starts only after Slipway has stopped, and can write only once all is as it was. */
export async function undo(cluster: Cluster, surveys: UndoSurvey[], report: Report): Promise<void> {
  const { kube, records, slipway } = cluster;
  const all: TakeOverRecord[] = [];
  for (const survey of surveys) all.push(await begin(cluster, survey, report));
  const unfinished = all.filter(({ state }) => state === "handingBack");

  report("Stopping Slipway's operator");
  await stop(kube, slipway.deployment.metadata);
  for (const record of unfinished) for (const crd of record.crds) await swapOut(cluster, crd, record, report);
  for (const record of unfinished) await startUpstream(cluster, record, report);
  for (const record of unfinished) {
    for (const name of record.upstream) await untilAvailable(kube, name);
    for (const crd of record.crds.filter(convertsByWebhook)) {
      report(`Converting the objects of ${crd.metadata.name}`);
      const objects = record.objects[crd.metadata.name] ?? [];
      await convertBack(
        kube,
        crd,
        objects.map((object) => inVersion(crd, versionFor(crd, object), object)),
      );
    }
    await setWebhooks(kube, record.webhooks, "present");
    await records.write({ ...record, state: "handedBack", objects: {} });
  }
  report("Letting the objects go");
  for (const { id } of all) {
    await unfreeze(kube, id);
    await records.delete(id);
  }
}

async function begin(
  cluster: Cluster,
  { upstream, record, kinds }: UndoSurvey,
  report: Report,
): Promise<TakeOverRecord> {
  if (record.state === "handingBack" || record.state === "handedBack") return record;
  report(`Freezing and saving the objects for ${upstream.name}`);
  const objects = record.state === "takenOver" ? await frozenObjects(cluster, upstream, kinds) : record.objects;
  const begun: TakeOverRecord = { ...record, state: "handingBack", objects };
  await cluster.records.write(begun);
  return begun;
}

async function swapOut({ kube }: Cluster, crd: Crd, { objects }: TakeOverRecord, report: Report): Promise<void> {
  if (ownerOf(await readCrd(kube, crd.metadata.name)) === "upstream") return;
  report(`Putting back the CRD ${crd.metadata.name}`);
  const version = sharedVersion(crd);
  const converted = (objects[crd.metadata.name] ?? []).map((object) => inVersion(crd, version, object));
  await swapCrd(kube, crd, version, converted);
}

async function startUpstream({ kube }: Cluster, { id, upstream }: TakeOverRecord, report: Report): Promise<void> {
  await allowStart(kube, id);
  for (const { replicas, ...name } of upstream) {
    report(`Starting Deployment ${keyOf(name)}`);
    // An API server takes a moment to see that the policy has gone.
    await until(`Deployment ${keyOf(name)} to be scaled`, () => start(kube, name, replicas).then(() => true));
  }
}

function convertsByWebhook({ spec }: Crd): boolean {
  return spec.conversion?.strategy === "Webhook";
}

/** Returns a version in which upstream's CRD can read an object as Slipway's has stored it. */
function sharedVersion(crd: Crd): string {
  const ours = convertsByWebhook(crd) ? definitionOf(crd).versions : [];
  return ours.find((version) => servedVersionsOf(crd).includes(version)) ?? storageVersionOf(crd);
}

/** ASO calls Azure in the version in which an object was last written, so that must be the manifest's. */
function versionFor(crd: Crd, object: CustomObject): string {
  const named = recordsOriginalVersion(crd) ? (appliedVersion(object) ?? creatorsVersion(object)) : undefined;
  return named ?? sharedVersion(crd);
}

function whyNotHeld({ filledIn = [] }: Upstream, crd: Crd, object: CustomObject): string | undefined {
  const wanted = versionFor(crd, object);
  const served = servedVersionsOf(crd);
  if (!served.includes(wanted)) return `Upstream does not serve ${wanted}. Apply it in one of ${served.join(", ")}.`;
  const { spec } = inVersion(crd, wanted, object);
  const pruned = prunedFields(at(schemaOf(crd, wanted), "properties", "spec"), spec as Json, "spec").filter(
    (path) => !filledIn.includes(path),
  );
  return pruned.length > 0 ? `Upstream would drop ${pruned.join(", ")}. Take that out.` : undefined;
}
