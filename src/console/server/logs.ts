import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { driverOutput } from "../../apis/ray/controllers/driver-output.ts";
import { maskerOf } from "../../arm/secrets.ts";
import type { AnyObject } from "../../kind/object.ts";
import type { Row } from "../../kind/status-row.ts";
import { secrets } from "../../kube/api/object.ts";
import type { ContainerStatus, Pod } from "../../kube/api/pod.ts";
import type { LogSource } from "../../kube/container-log.ts";
import { logOfPod, MergedLog, startedContainer } from "../../kube/pod-logs.ts";
import { secretValuesOf } from "../../kube/pod-secrets.ts";
import type { Snapshot } from "./feed.ts";
import { containersOf } from "./pods.ts";

const POLL_MS = 250;
const LONGEST_LINE = 10_000;
const DRIVER_KINDS = ["RayJob", "RayCronJob"];

/**
 * Follows the log of every container of a workload, through restarts and new pods, until the stream is destroyed. Each
 * line is its source, a tab, the kubelet's timestamp if there is one, and the text. `latest` gives the present state.
 */
export function followWorkload(latest: () => Promise<Snapshot>, path: string, execution?: string): Readable {
  const hidden = new Set<string>();
  let mask = maskerOf(hidden);
  const output = new MergedLog((source, text) => `${source}\t${mask(text).slice(0, LONGEST_LINE)}`);
  const follow = async (): Promise<void> => {
    const opened = new Set<string>();
    for (let first = true; !output.destroyed; first = false) {
      const { backend, pods, rows } = await latest();
      const [row, { kube }] = [rows.get(path), backend.sources];
      const own = (row && (await pods.of(row, rows.values()))) ?? [];
      for (const { metadata, spec } of [...own, ...jobOf(row)].filter((it) => !opened.has(it.metadata.uid ?? ""))) {
        opened.add(metadata.uid ?? "");
        // The user may lack the right to read a Secret, and still has the right to read the log.
        const read = async (name: string): Promise<AnyObject | undefined> =>
          kube?.get<AnyObject>(secrets, { namespace: metadata.namespace, name }).catch(() => undefined);
        for (const secret of await secretValuesOf(spec, read)) hidden.add(secret);
        mask = maskerOf(hidden);
      }
      if (first && row) output.add(await otherLogs(backend, row, { execution, hasPods: own.length > 0 }));
      if (execution !== undefined) return;
      const source = kube && { kube, podLogsFolder: backend.workloadPods?.logsFolder };
      for (const pod of own) if (source) output.add(await newRuns(source, pod, opened));
      await sleep(POLL_MS);
    }
  };
  follow().catch((error: unknown) => output.destroy(error as Error));
  return output;
}

/** A Ray job's output outlives its pods, and only the job's own spec then names their Secrets. */
function jobOf(row: Row | undefined): AnyObject[] {
  return row?.source && DRIVER_KINDS.includes(row.entry.kind) ? [row.source.object] : [];
}

/** Opens what no pod has: a Ray job's driver output, and what the local Azure has kept of pods that have gone. */
async function otherLogs(
  { sources: { kube }, localAzure }: Snapshot["backend"],
  { entry: { kind, name, namespace }, report }: Row,
  { execution, hasPods }: { execution: string | undefined; hasPods: boolean },
): Promise<[string, Readable][]> {
  if (kube && DRIVER_KINDS.includes(kind)) {
    const text = driverOutput(kube, { kind, name, namespace: namespace ?? undefined }, true);
    return [["driver", Readable.from(text, { objectMode: false })]];
  }
  if (!localAzure || !report || (hasPods && execution === undefined)) return [];
  // The local Azure refuses if nothing has run yet, and the log is then empty.
  const request = { follow: execution !== undefined, execution, masked: true };
  const kept = await localAzure.logs(report.id, request).catch(() => undefined);
  return kept ? [[execution ?? "earlier", kept]] : [];
}

/** Opens each run of a pod's containers that has not been `opened`, beginning with the one before the present. */
async function newRuns(source: LogSource, pod: Pod, opened: Set<string>): Promise<[string, Readable][]> {
  const logs: [string, Readable][] = [];
  for (const container of containersOf(pod).filter(({ name }) => startedContainer(pod, name))) {
    for (const [run, previous] of runsOf(container)) {
      const label = `${pod.metadata.name}/${container.name}${run > 0 ? ` (restart ${run})` : ""}`;
      const key = `${pod.metadata.uid ?? ""} ${label}`;
      const options = { container: container.name, timestamps: true, previous, follow: !previous };
      const log = opened.has(key) ? undefined : await logOfPod(source, pod, options).catch(() => undefined);
      if (!log) continue;
      opened.add(key);
      logs.push([label, log]);
    }
  }
  return logs;
}

/** The kubelet keeps one run that has ended, so there is a previous one only while the container runs. */
function runsOf({ restartCount, state }: ContainerStatus): [run: number, previous: boolean][] {
  const earlier: [number, boolean][] = restartCount > 0 && state?.running ? [[restartCount - 1, true]] : [];
  return [...earlier, [restartCount, false]];
}
