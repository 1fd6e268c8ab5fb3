import { allKinds } from "../apis/families.ts";
import { liveObjects } from "../deploy/cluster/live-objects.ts";
import { crdName, type KindDefinition } from "../kind/crd.ts";
import type { CustomObject } from "../kind/object.ts";
import type { Crd } from "../kube/api/crd.ts";
import { keyOf } from "../kube/api/object.ts";
import { installCrds } from "../operator/crds/install.ts";
import type { Cluster } from "./cluster.ts";
import { asSaved, ownerOf, readCrd, slipwaysCrd, swapCrd } from "./crds.ts";
import { start, stop, untilAvailable } from "./deployments.ts";
import { freeze, keepCrds, keepStopped, unfreeze, untilFrozen } from "./policies.ts";
import { FORMAT, type TakeOverRecord } from "./record.ts";
import { type Survey, servedCrds, unsettled } from "./survey.ts";
import type { Upstream } from "./upstreams.ts";
import { setWebhooks, webhooksOf } from "./webhooks.ts";

export type Report = (step: string) => void;

/** The chart has this many by default. */
const USUAL_REPLICAS = 2;

/**
 * Carries out the surveys, and finishes the take-overs that were `begun`. Each step can be repeated. No object can
 * change from the freeze until its record says that it is Slipway's, and Slipway starts only after upstream has stopped.
 */
export async function takeOver(
  cluster: Cluster,
  surveys: Survey[],
  begun: TakeOverRecord[],
  report: Report,
): Promise<void> {
  const { kube, records, slipway } = cluster;
  const all = [...begun];
  for (const survey of surveys) all.push(await begin(cluster, survey, report));
  const unfinished = all.filter(({ state }) => state === "takingOver");

  // CAPZ writes ASO's objects, so every operator has stopped before any CRD changes.
  for (const upstream of cluster.upstreams) {
    const record = unfinished.find(({ id }) => id === upstream.id);
    if (!record) continue;
    await keepStopped(kube, upstream.id, upstream.program, record.upstream);
    const swapped = record.crds.map(({ metadata }) => metadata.name);
    await keepCrds(kube, upstream.id, [...new Set([...swapped, ...servedCrds(cluster, upstream)])], swapped[0] ?? "");
  }
  const running = unfinished.flatMap(({ upstream }) => upstream);
  for (const name of unfinished.length > 0 ? [slipway.deployment.metadata, ...running] : []) {
    report(`Stopping Deployment ${keyOf(name)}`);
    await stop(kube, name);
  }
  for (const record of unfinished) {
    await setWebhooks(kube, record.webhooks, "absent");
    for (const crd of record.crds) await swapIn(cluster, crd, record.objects[crd.metadata.name] ?? [], report);
    await records.write({ ...record, state: "takenOver", objects: {} });
  }

  report("Starting Slipway's operator");
  const absent = slipway.kinds.filter(({ definition }) => !cluster.crdNames.includes(crdName(definition)));
  await installCrds(kube, absent, false);
  for (const { id } of all) await unfreeze(kube, id);
  await start(
    kube,
    slipway.deployment.metadata,
    slipway.deployment.spec.replicas || Math.max(...all.map(({ replicas }) => replicas)),
  );
  await untilAvailable(kube, slipway.deployment.metadata);
}

async function begin(
  cluster: Cluster,
  { upstream, operators, kinds }: Survey,
  report: Report,
): Promise<TakeOverRecord> {
  report(`Freezing and saving the objects of ${upstream.name}`);
  const crds = kinds.map(({ crd }) => asSaved(crd));
  const record: TakeOverRecord = {
    format: FORMAT,
    id: upstream.id,
    state: "takingOver",
    upstream: operators.map(({ metadata: { namespace, name }, spec: { replicas } }) => ({ namespace, name, replicas })),
    replicas: cluster.slipway.deployment.spec.replicas || USUAL_REPLICAS,
    crds,
    webhooks: await webhooksOf(cluster.kube, operators, crds),
    objects: await frozenObjects(cluster, upstream, kinds),
  };
  await cluster.records.write(record);
  return record;
}

/** Freezes the objects and reads them again. If they are no longer those that the user agreed to, it lets them go and throws. */
export async function frozenObjects(
  { kube }: Cluster,
  upstream: Upstream,
  planned: { crd: Crd; objects: CustomObject[] }[],
): Promise<TakeOverRecord["objects"]> {
  const { id } = upstream;
  await freeze(
    kube,
    id,
    planned.map(({ crd }) => crd),
  );
  try {
    for (const {
      crd,
      objects: [object],
    } of planned)
      if (object) await untilFrozen(kube, id, crd, object);
    const objects: TakeOverRecord["objects"] = {};
    for (const { crd } of planned) objects[crd.metadata.name] = await liveObjects(kube, crd, definitionOf(crd));
    const [before, now] = [planned.flatMap((each) => each.objects), Object.values(objects).flat()];
    const [why] =
      specsOf(before) === specsOf(now) ? unsettled(upstream, now) : ["An object was made, edited or deleted."];
    if (why) throw new Error(`The objects of ${upstream.name} have changed since the plan. ${why} Run this again.`);
    return objects;
  } catch (error) {
    await unfreeze(kube, id);
    throw error;
  }
}

function specsOf(objects: CustomObject[]): string {
  return objects
    .map(({ metadata }) => `${metadata.uid} ${metadata.generation}`)
    .sort()
    .join();
}

export function definitionOf({ metadata }: Crd): KindDefinition {
  const kind = allKinds.find(({ definition }) => crdName(definition) === metadata.name);
  if (!kind) throw new Error(`This Slipway does not know ${metadata.name}. Use the one that began the take-over.`);
  return kind.definition;
}

async function swapIn({ kube }: Cluster, crd: Crd, objects: CustomObject[], report: Report): Promise<void> {
  if (ownerOf(await readCrd(kube, crd.metadata.name)) === "slipway") return;
  report(`Swapping the CRD ${crd.metadata.name}`);
  const definition = definitionOf(crd);
  await swapCrd(kube, slipwaysCrd(definition, crd), definition.versions[0], objects);
}
