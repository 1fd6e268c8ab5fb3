import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { familyOf } from "../apis/families.ts";
import { idKey } from "../arm/id.ts";
import { resourceOf, type ServedKind } from "../kind/crd.ts";
import type { AnyObject } from "../kind/object.ts";
import { azureRows, type ResourceReport, type Row, type RowBuilder, type StatusHooks } from "../kind/status-row.ts";
import { keyOf, type Resource } from "../kube/api/object.ts";
import type { KubeClient } from "../kube/client.ts";
import { Informer } from "../kube/informer.ts";
import { resourceRow } from "./resource-row.ts";
import { markPulling, probe } from "./workloads.ts";

/** The model works with a cluster, a local Azure, or both. */
export interface StatusSources {
  kube?: KubeClient;
  /** The kinds that the operator serves in the cluster. */
  kinds: ServedKind[];
  /** With this, only the objects of that namespace are shown, besides those that have none. */
  namespace?: string;
  reports?: () => Promise<ResourceReport[]>;
  /** Returns a function that says how an object's workload runs on this machine at this moment. */
  workloads?: () => Promise<(object: AnyObject) => LocalWorkload>;
}

export interface LocalWorkload {
  url?: string;
  dashboardUrl?: string;
  warnings: string[];
}

interface ShownKind extends StatusHooks {
  served: ServedKind;
  resource: Resource;
  namespace?: string;
  build: RowBuilder;
  cache?: Informer<AnyObject>;
}

/** Reports and probes cannot be watched, so they are polled this often. */
const POLL_MS = 1000;
/** A burst of changes to objects gives at most one snapshot in this time. */
const COALESCE_MS = 200;

/** The state of everything that Slipway runs: the cluster's objects, joined with the local Azure's reports. */
export class StatusModel {
  readonly #kinds: ShownKind[];
  #objectChanges = 0;

  constructor(private readonly sources: StatusSources) {
    this.#kinds = sources.kinds.flatMap((kind) => {
      const hooks = familyOf(kind)?.status ?? { rows: azureRows };
      const build = hooks.rows(kind);
      const namespace = kind.definition.namespaced ? sources.namespace : undefined;
      return build ? { ...hooks, build, served: kind, resource: resourceOf(kind.definition), namespace } : [];
    });
  }

  /**
   * Watches the objects until `signal` aborts. Without a watch, each snapshot lists them, which is quicker for a single
   * one. A watch may lag, so a caller that must see its own writes starts it after making them.
   */
  async watch(signal: AbortSignal): Promise<void> {
    const { kube } = this.sources;
    if (!kube) return;
    // A failed watch is retried, and a failed first list makes `rows` throw, so there is nothing to log.
    const log = (await import("pino")).default({ enabled: false });
    const onChange = (): void => void (this.#objectChanges += 1);
    setMaxListeners(0, signal);
    for (const kind of this.#kinds) {
      kind.cache = new Informer(kube, { resource: kind.resource, namespace: kind.namespace, onChange }, log, signal);
      signal.addEventListener("abort", () => (kind.cache = undefined));
    }
  }

  /** Returns a snapshot with a row for each object, and one for each resource that no object stands for. */
  async rows(): Promise<Row[]> {
    const { kube } = this.sources;
    const [reports, ...lists] = await Promise.all([
      this.sources.reports?.(),
      ...this.#kinds.map(async (kind) => (await this.#objects(kind)).map((object) => ({ kind, object }))),
    ]);
    const objects = lists.flat();
    const byKey = reports && new Map(reports.map((report) => [idKey(report.id), report]));
    const localOf = objects.some(({ kind }) => kind.workload) ? await this.sources.workloads?.() : undefined;
    const built = await Promise.all(
      objects.map(async ({ kind: { build, workload, position, served }, object }) => {
        const local = workload && localOf?.(object);
        const endpoint = workload && local && (await probe(local.url, workload.healthPath));
        const own = build(object, { reports: byKey, endpoint });
        const row = { ...own, source: { kind: served, object }, report: byKey?.get(own.key ?? "") };
        return { position, row: local ? withLocal(row, local) : row };
      }),
    );
    const at = (position?: StatusHooks["position"]): Row[] =>
      built.flatMap((each) => (each.position === position ? each.row : []));
    const claimed = new Set(built.map(({ row }) => row.key));
    const unclaimed = (reports ?? []).map(resourceRow).filter(({ key }) => !key || !claimed.has(key));
    const rows = [...at("first"), ...at(), ...unclaimed, ...at("last")];
    return kube ? markPulling(kube, rows, this.sources.namespace) : rows;
  }

  /** Returns the rows of these resources as the local Azure reports them, whether or not objects stand for them. */
  async resourceRows(ids: string[]): Promise<Row[]> {
    const keys = new Set(ids.map(idKey));
    const reports = keys.size > 0 ? await this.sources.reports?.() : undefined;
    return (reports ?? []).filter(({ id }) => keys.has(idKey(id))).map(resourceRow);
  }

  /** Yields a snapshot at once, and another whenever the rows change, until `signal` aborts. A failed poll throws. */
  async *changes(signal: AbortSignal, pollMs = POLL_MS): AsyncGenerator<Row[]> {
    for (let last: Row[] | undefined; !signal.aborted; ) {
      const [seen, pollAt] = [this.#objectChanges, Date.now() + pollMs];
      const rows = await this.rows();
      if (!isDeepStrictEqual(rows, last)) yield rows;
      last = rows;
      do await sleep(COALESCE_MS);
      while (this.#objectChanges === seen && Date.now() < pollAt);
    }
  }

  async #objects({ resource, namespace, cache }: ShownKind): Promise<AnyObject[]> {
    if (!cache) return (await this.sources.kube?.list<AnyObject>(resource, namespace)) ?? [];
    await cache.listed();
    // This is the order of a list, so that rows do not depend on the order in which changes arrived.
    return cache.all().sort((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1));
  }
}

function withLocal(row: Row, { dashboardUrl, warnings }: LocalWorkload): Row {
  const entry = { ...row.entry, warnings: [...row.entry.warnings, ...warnings], ...(dashboardUrl && { dashboardUrl }) };
  return { ...row, entry };
}
