import { listIn } from "../apis/aso/kinds/settings.ts";
import { textAt } from "../arm/json.ts";
import { asManifest, liveObjects, nameOfObject } from "../deploy/cluster/live-objects.ts";
import type { LiveKind } from "../deploy/cluster/plan.ts";
import { crdName, type ServedKind } from "../kind/crd.ts";
import type { CustomObject } from "../kind/object.ts";
import { ReconcileError } from "../kind/reconcile-error.ts";
import type { Crd } from "../kube/api/crd.ts";
import type { Deployment } from "../kube/api/deployment.ts";
import { keyOf } from "../kube/api/object.ts";
import { KubeError } from "../kube/client.ts";
import { expandEmbedded } from "../manifests/embedded.ts";
import { type CheckContext, type Entry, entryOf } from "../manifests/entries.ts";
import type { Cluster } from "./cluster.ts";
import { ownerOf, readCrd } from "./crds.ts";
import { runs, settingsOf } from "./deployments.ts";
import { UNDER_WAY, type Upstream } from "./upstreams.ts";

/** This is what would be taken from one operator. */
export interface Survey {
  upstream: Upstream;
  operators: Deployment[];
  kinds: (LiveKind & { crd: Crd })[];
  /** Each of these is a reason not to go on, with its cure. */
  obstacles: string[];
  warnings: string[];
}

/** Returns the names of the operator's CRDs that Slipway's operator is set to serve, whether they are installed or not. */
export function servedCrds({ slipway }: Cluster, { crds }: Upstream): string[] {
  return slipway.kinds.map(({ definition }) => crdName(definition)).filter((name) => crds.test(name));
}

/**
 * Returns nothing if the cluster has none of the operator's own CRDs. It only reads. `isStopped` is the user's word that
 * an operator which has no Deployment here runs nowhere else.
 */
export async function survey(cluster: Cluster, upstream: Upstream, isStopped: boolean): Promise<Survey | undefined> {
  const operators = operatorsOf(cluster, upstream);
  const found: Survey = { upstream, operators, kinds: [], obstacles: [], warnings: [] };
  const served = ({ definition }: ServedKind, name: string): boolean => crdName(definition) === name;
  for (const name of cluster.crdNames.filter((each) => upstream.crds.test(each))) {
    const crd = await readCrd(cluster.kube, name);
    if (ownerOf(crd) !== "upstream") continue;
    const kind = upstream.family.kinds.find((each) => served(each, name));
    const objects = await liveObjects(cluster.kube, crd, kind?.definition).catch((error: unknown) => {
      if (!(error instanceof KubeError && error.message.includes("conversion webhook"))) throw error;
      found.obstacles.push(`${name}: Only ${upstream.name} can convert these objects. Start it. ${error.message}`);
      return [];
    });
    if (kind && cluster.slipway.kinds.includes(kind)) found.kinds.push({ kind, crd, objects });
    else
      found.obstacles.push(...objects.map((object) => `${nameOfObject(object)}: ${whyNotServed(upstream, crd, kind)}`));
  }
  if (found.kinds.length === 0 && found.obstacles.length === 0) return undefined;
  if (operators.length === 0 && !isStopped)
    found.obstacles.push(
      `${upstream.name} has CRDs here but no Deployment, so it cannot be stopped. If you are sure that it does not run, give --already-stopped.`,
    );
  for (const operator of operators) found.obstacles.push(...(await differingSettings(cluster, upstream, operator)));
  const objects = found.kinds.flatMap((each) => each.objects);
  found.obstacles.push(...unsettled(upstream, objects), ...unwatched(cluster, objects));
  checkObjects(found, objects);
  return found;
}

/** CAPZ's images and names may also mention ASO, so each Deployment counts for the first operator that it matches. */
export function operatorsOf({ deployments, upstreams }: Cluster, upstream: Upstream): Deployment[] {
  return deployments.filter((deployment) => upstreams.find((each) => runs(each, deployment)) === upstream);
}

export function unsettled(upstream: Upstream, objects: CustomObject[]): string[] {
  return objects.flatMap((object) => {
    const why =
      (object.metadata.deletionTimestamp && "It is being deleted. Wait until it has gone.") ??
      (textAt(object.status, "slipway", "operation", "url") && UNDER_WAY) ??
      upstream.unsettled?.(object, objects);
    return why ? `${nameOfObject(object)}: ${why}` : [];
  });
}

/** Says what would go wrong with the operators that stay, if those in `chosen` were taken over. */
export async function obstaclesAmongOthers(cluster: Cluster, chosen: Upstream[]): Promise<string[]> {
  const needy = cluster.upstreams.flatMap((other) => {
    const needed = chosen.find(({ id }) => id === other.needs);
    const keepsRunning = !chosen.includes(other) && operatorsOf(cluster, other).some(({ spec }) => spec.replicas > 0);
    return needed && keepsRunning
      ? `${other.name} cannot work without ${needed.name}. Take over both, or take the second's kinds out of the chart's apis.`
      : [];
  });
  const staying = cluster.slipway.kinds.filter(
    ({ definition }) =>
      cluster.crdNames.includes(crdName(definition)) &&
      !definition.standIn &&
      !definition.yieldsToUpstream &&
      !chosen.some(({ crds }) => crds.test(crdName(definition))),
  );
  const foreign: string[] = [];
  for (const name of cluster.slipway.settings.has("--keep-crds")
    ? []
    : staying.map(({ definition }) => crdName(definition)))
    if (ownerOf(await readCrd(cluster.kube, name)) !== "slipway") foreign.push(name);
  if (foreign.length === 0) return needy;
  return [
    ...needy,
    `Slipway's operator would not start, because these stay another's: ${foreign.join(", ")}. Take them out of the chart's apis.`,
  ];
}

function whyNotServed({ family }: Upstream, { metadata, spec }: Crd, kind: ServedKind | undefined): string {
  if (kind) return `Slipway's operator is not set to serve it. Add ${metadata.name} to the chart's apis.`;
  const why = family.check.whyNotServed?.(spec.group, spec.names.kind) ?? "Slipway does not serve this kind.";
  return `${why} To keep its operator, take all of that one's kinds out of the chart's apis.`;
}

async function differingSettings(
  { slipway, read }: Cluster,
  { settings }: Upstream,
  operator: Deployment,
): Promise<string[]> {
  const theirs = await settingsOf(operator, read);
  // Such a Deployment of ASO's reconciles nothing.
  if (theirs.get("AZURE_OPERATOR_MODE") === "webhooks") return [];
  const plain = (value: string): string => value.trim().replace(/\/$/, "").toLowerCase();
  return settings.flatMap(({ name, byDefault, instead }) => {
    const [their, our] = [theirs.get(name) || byDefault, slipway.settings.get(name) || byDefault || ""];
    if (their === undefined || plain(their) === plain(our)) return [];
    const cure = instead
      ? `Slipway has no such setting: ${instead}, and take it out.`
      : `Slipway's operator has "${our}". Give the chart the same.`;
    return `Deployment ${keyOf(operator.metadata)} has ${name} "${their}". ${cure}`;
  });
}

function unwatched({ slipway }: Cluster, objects: CustomObject[]): string[] {
  const watched = listIn(slipway.settings.get("AZURE_TARGET_NAMESPACES"));
  const others = new Set(
    objects.flatMap(({ metadata: { namespace } }) => (namespace && !watched.includes(namespace) ? namespace : [])),
  );
  return watched.length > 0
    ? [...others].map((name) => `Namespace ${name} has objects. Add it to the chart's namespaces.`)
    : [];
}

/** Finds what Slipway's CRDs would refuse or drop, and what its controllers would refuse or not act on. */
function checkObjects({ upstream, obstacles, warnings }: Survey, objects: CustomObject[]): void {
  const context: CheckContext = { findings: [], skipped: [] };
  const entries = objects.flatMap((object) => entryOf(asManifest(object), context) ?? []);
  expandEmbedded(entries, context);
  for (const { severity, file, message } of context.findings)
    if (severity === "error") obstacles.push(`${file}: ${message}`);
  const validate = (entry: Entry): void => {
    const name = nameOfObject(entry.object);
    try {
      for (const field of upstream.family.check.validate?.(entry.kind, entry.object) ?? [])
        if (typeof field === "string") warnings.push(`${name}: Slipway does not act on ${field}.`);
    } catch (error) {
      if (!(error instanceof ReconcileError)) throw error;
      obstacles.push(`${name}: ${error.message}`);
    }
  };
  entries.filter(({ admitted }) => admitted).forEach(validate);
}
