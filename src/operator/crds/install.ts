import type { Logger } from "pino";
import { at } from "../../arm/json.ts";
import { crdName, crdOf, type KindDefinition, type ServedKind } from "../../kind/crd.ts";
import { type InstalledCrd, incompatibility, isSlipways, unknownFields } from "../../kind/foreign-crd.ts";
import { crds, type KubeObject, pathOf } from "../../kube/api/object.ts";
import { ignoreNotFound, type KubeClient, KubeError, METADATA_ONLY } from "../../kube/client.ts";
import { until } from "../../kube/until.ts";

/** The API server compiles each CRD's rules. A slow server that gets all the CRDs at once finishes none in time. */
const INSTALLS_AT_ONCE = 4;
const FIELD_MANAGER = "slipway";

export interface CrdReport {
  definition: KindDefinition;
  /** A `kept` CRD is another operator's, and is used as it is. A `left` one stays that operator's to serve. */
  state: "absent" | "ours" | "kept" | "left";
  resourceVersion?: string;
  warning?: string;
}

/** Another operator's CRDs are in the way, and nothing has been changed. */
export class ForeignCrdError extends Error {
  constructor(readonly problem: string) {
    super(
      `${problem}\nLeave a kind out with --apis. Or stop its operator, and use a CRD that can be kept with --keep-crds.`,
    );
  }
}

/** Installs or updates the kinds' CRDs and waits until they are served. If any is in the way, it changes none. */
export async function installCrds(kube: KubeClient, kinds: ServedKind[], keepCrds: boolean): Promise<CrdReport[]> {
  const reports = await inspectCrds(kube, kinds, keepCrds);
  const own = reports.filter(({ state }) => state === "absent" || state === "ours");
  const waiting = own.values();
  const installRemaining = async (): Promise<void> => {
    for (const report of waiting) await install(kube, report);
  };
  const workers = Array.from({ length: INSTALLS_AT_ONCE }, installRemaining);
  // Every install ends before an error is thrown, so that a caller's retry does not race with one.
  await Promise.allSettled(workers);
  await Promise.all(workers);
  return reports;
}

/** Checks the CRDs that an operator uses. It changes none, because this may be the old replica of a rollout. */
export class CrdCheck {
  /** These kinds have another operator's CRD. */
  readonly kept = new Set<KindDefinition>();
  /** These kinds were left to another operator when they were last checked, and must not be reconciled. */
  readonly yielded = new Set<KindDefinition>();
  #warned = false;

  constructor(
    private readonly kube: KubeClient,
    private readonly keepCrds: boolean,
    private readonly log: Logger,
  ) {}

  /** Throws if an installed CRD may not be used, and returns whether all are installed and may be served. */
  async verify(kinds: ServedKind[]): Promise<boolean> {
    const reports = await inspectCrds(this.kube, kinds, this.keepCrds).catch((error: unknown) => {
      if (this.keepCrds || !(error instanceof KubeError && error.status === 403)) throw error;
      if (!this.#warned)
        this.log.warn("The operator may not get customresourcedefinitions, and takes them as its own.");
      this.#warned = true;
      return [];
    });
    for (const { definition, state, warning } of reports) {
      const yields = state === "left" && definition.yieldsToUpstream;
      if (!yields) this.yielded.delete(definition);
      const foreign = yields ? this.yielded : this.kept;
      if ((state !== "kept" && !yields) || foreign.has(definition)) continue;
      foreign.add(definition);
      if (warning) this.log.warn(warning);
    }
    return reports.every(({ definition, state }) => state !== "absent" && !this.yielded.has(definition));
  }
}

async function inspectCrds(kube: KubeClient, kinds: ServedKind[], keepCrds: boolean): Promise<CrdReport[]> {
  const reports: CrdReport[] = [];
  const obstacles: string[] = [];
  // The CRDs are read one at a time, because upstream's are megabytes each.
  for (const { definition } of kinds) {
    const crd = await readCrd(kube, crdName(definition));
    if (!crd) reports.push({ definition, state: "absent" });
    else if (!isForeign(crd))
      reports.push({ definition, state: "ours", resourceVersion: crd.metadata.resourceVersion });
    else if (definition.standIn) reports.push({ definition, state: "left" });
    else if (definition.yieldsToUpstream) reports.push({ definition, state: "left", warning: leftWarning(definition) });
    else {
      const why = incompatibility(crd, definition);
      if (keepCrds && !why) reports.push({ definition, state: "kept", warning: warningOf(crd, definition) });
      else obstacles.push(`  ${crdName(definition)}: ${why ? `it cannot be kept, as ${why}` : "it can be kept"}`);
    }
  }
  if (obstacles.length === 0) return reports;
  throw new ForeignCrdError(["Another operator installed these CRDs:", ...obstacles].join("\n"));
}

/** Returns whether the cluster has Slipway's own CRD of this name. */
export async function hasOwnCrd(kube: KubeClient, name: string): Promise<boolean> {
  const crd = await readCrd(kube, name);
  return crd !== undefined && !isForeign(crd);
}

function isForeign(crd: KubeObject | (KubeObject & InstalledCrd)): crd is KubeObject & InstalledCrd {
  return "spec" in crd && !isSlipways(crd);
}

/** Returns only the metadata if that shows Slipway to have written the schemas, since all of them take megabytes. */
async function readCrd(kube: KubeClient, name: string): Promise<KubeObject | (KubeObject & InstalledCrd) | undefined> {
  const accept = METADATA_ONLY.object;
  const found = await ignoreNotFound(kube.json<KubeObject>("GET", pathOf(crds, { name }), { accept }));
  // The list of versions is atomic, so whoever changes a schema takes the whole list from its managers.
  const isOurs = found?.metadata.managedFields?.some(
    (entry) => at(entry, "manager") === FIELD_MANAGER && at(entry, "fieldsV1", "f:spec", "f:versions"),
  );
  return !found || isOurs ? found : kube.get<KubeObject & InstalledCrd>(crds, { name });
}

function leftWarning(definition: KindDefinition): string {
  return `Another operator installed ${crdName(definition)}, so Slipway leaves every ${definition.kind} to it. To change that, run: slipway take-over`;
}

function warningOf(crd: InstalledCrd, definition: KindDefinition): string | undefined {
  const fields = unknownFields(crd, definition);
  return fields.length > 0
    ? `The kept CRD ${crdName(definition)} accepts fields that Slipway does not act on: ${fields.join(", ")}.`
    : undefined;
}

async function install(kube: KubeClient, { definition, resourceVersion }: CrdReport): Promise<void> {
  const crd = crdOf(definition);
  // The apply fails if somebody wrote the CRD since it was read, by its resourceVersion or by a conflict of managers.
  const manifest = { ...crd, metadata: { ...crd.metadata, resourceVersion } };
  await kube.apply(manifest, { resource: crds, fieldManager: FIELD_MANAGER, force: resourceVersion !== undefined });
  const { group, kind } = definition;
  await until(`the kind ${kind}`, async () => (await kube.discover(group, kind)) !== undefined);
}
