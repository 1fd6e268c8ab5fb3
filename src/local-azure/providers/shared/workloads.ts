import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { ArmError, badRequest } from "../../../arm/errors.ts";
import { lastName } from "../../../arm/id.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import { followLogs, logOfPod, MergedLog, startedContainer } from "../../../kube/pod-logs.ts";
import type { LogRequest } from "../../arm/handler.ts";
import { NO_CLUSTER, type PodRuntime } from "../../runtime/pod-runtime.ts";
import { type ArchivedLog, LogArchive } from "../../runtime/pods/log-archive.ts";
import { type PodCache, startPodCache } from "../../runtime/pods/pod-cache.ts";
import type { ProviderContext } from "../context.ts";

/** Says which of a resource's pods a command means. */
export interface PodChoice {
  /** By default, all are meant. */
  includes?: (pod: string) => boolean;
  /** Of the pods that have started, only these are shown, unless their logs are followed. By default, all are. */
  newest?: (started: Pod[]) => Pod[];
  /** Says whether no more pods will come. By default, that is so once the resource has been deleted. */
  hasEnded?: () => boolean;
}

type NamedLog = [pod: string, log: Readable];

const COMMAND_TIMEOUT_MS = 240_000;
const POLL_MS = 25;

/** Serves `slipway logs` and `slipway exec` for any resource that has pods. */
export class Workloads {
  readonly archive: LogArchive;

  constructor(
    private readonly context: ProviderContext & { runtime: PodRuntime },
    readonly podCache: PodCache,
  ) {
    this.archive = new LogArchive(context, context.runtime, podCache);
  }

  async logs(id: string, request: LogRequest, choice: PodChoice = {}): Promise<Readable> {
    const { resources, runtime } = this.context;
    const { includes = () => true, newest = (started) => started, hasEnded = () => false } = choice;
    const { container, previous } = request;
    const podsOf = (): Pod[] => this.podCache.ownedBy(id).filter(({ metadata }) => includes(metadata.name));
    const started = podsOf().filter((pod) => startedContainer(pod, container));
    const archived = this.archive.of(id).filter(({ pod }) => includes(pod));
    // Where the pods were chosen by name, as an execution's are, all of them belong together.
    const past = archivedLogs(choice.includes ? archived : archived.slice(-1), container);
    if (request.follow && !previous && !hasEnded()) {
      const output = followLogs(runtime, () => (resources.get(id) && !hasEnded() ? podsOf() : undefined), container);
      if (started.length === 0) output.add(past);
      return output;
    }
    const shown = newest(started).filter((pod) => !previous || startedContainer(pod, container)?.lastState?.terminated);
    const live = await this.#open(shown, { container, previous });
    const logs = live.length > 0 ? live : past;
    if (logs.length === 0)
      throw badRequest(
        "NoLogs",
        `No container of ${lastName(id)} has ${previous ? "run before the present one" : "started yet"}, so it has no such logs.`,
      );
    const output = new MergedLog();
    output.add(logs);
    void output.finish();
    return output;
  }

  /** Returns the newest pod in which the container runs, if any does. */
  runningPod(id: string, container: string | undefined): Pod | undefined {
    return this.podCache
      .ownedBy(id)
      .findLast((pod) => !pod.metadata.deletionTimestamp && startedContainer(pod, container)?.state?.running);
  }

  async #open(pods: Pod[], options: Pick<LogRequest, "container" | "previous">): Promise<NamedLog[]> {
    const logs = pods.map(async (pod): Promise<NamedLog[]> => {
      const log = await logOfPod(this.context.runtime, pod, options);
      return log ? [[pod.metadata.name, log]] : [];
    });
    return (await Promise.all(logs)).flat();
  }
}

function archivedLogs(archived: ArchivedLog[], container: string | undefined): NamedLog[] {
  return archived.flatMap(({ pod, containers }): NamedLog[] => {
    const text = containers.find(([name]) => name === (container ?? name))?.[1];
    return text === undefined ? [] : [[pod, Readable.from([Buffer.from(text)])]];
  });
}

/** Providers pass this to `ProviderContext.shared`. It returns nothing when there is no cluster. */
export function startWorkloads(context: ProviderContext): Workloads | undefined {
  const [{ runtime }, podCache] = [context, context.shared(startPodCache)];
  return runtime && podCache && new Workloads({ ...context, runtime }, podCache);
}

export function requireWorkloads(context: ProviderContext, id: string): Workloads {
  const workloads = context.shared(startWorkloads);
  if (workloads) return workloads;
  throw badRequest("NotRunning", `${lastName(id)} is not run: ${NO_CLUSTER}`);
}

export function notRunning(id: string): never {
  throw badRequest("NotRunning", `No such container of ${lastName(id)} is running. \`slipway status\` says why.`);
}

/** Polls for a command until `check` gives a result. It may throw to end the wait. */
export async function waitFor<Result>({ signal }: ProviderContext, check: () => Result | undefined): Promise<Result> {
  const deadline = Date.now() + COMMAND_TIMEOUT_MS;
  while (Date.now() < deadline) {
    const result = check();
    if (result !== undefined) return result;
    await sleep(POLL_MS, undefined, { signal });
  }
  throw new ArmError(
    504,
    "GatewayTimeout",
    "The containers are not ready after four minutes. `slipway status` says why.",
  );
}
