import { isDeepStrictEqual } from "node:util";
import { scrub } from "../../../arm/secrets.ts";
import { allContainers } from "../../../arm/types/container-app/template.ts";
import type { Event } from "../../../kube/api/event.ts";
import type { ContainerStatus, Pod } from "../../../kube/api/pod.ts";
import { pullFailure, setUpFailure, wasStartAttempted, withoutStaleState } from "../../runtime/pods/status.ts";
import { ANNOTATIONS, type ReplicaTemplate } from "./pod.ts";
import { secretsOf } from "./records.ts";

/** A replica is a pod, described in the terms of Container Apps. */
export interface Replica {
  name: string;
  pod: Pod;
  containers: ContainerStatus[];
  initContainers: ContainerStatus[];
  address: string;
  /** This is the target port at the pod's creation, so an old replica stays reachable after the port changes. */
  port: number;
  ready: boolean;
  /** This is false when the replica is out of date and must be replaced. */
  current: boolean;
  /** This is when the first of its running containers started. */
  runningSince?: number;
  /** This says which image cannot be pulled, and why. */
  pullFailure?: string;
  /** This says why the pod could not be scheduled or set up so far. Kubernetes keeps trying. */
  setUpError?: string;
  /** This says why a container does not start, keep running or become ready. */
  runFailure?: string;
}

export interface ReplicaContext {
  replicaTemplate: ReplicaTemplate;
  /** This is the name of the Secret that a new replica would get. */
  secret: string;
  bootedAt: number;
  now: number;
  events: Event[];
}

/** A container that has crashed twice must run for this long before it counts as healthy. */
const STABLE_AFTER_MS = 10_000;
/** Azure's default startup probe waits this long. */
const READY_TIMEOUT_MS = 240_000;

export function replicaOf(pod: Pod, { replicaTemplate, secret, bootedAt, now, events }: ReplicaContext): Replica {
  const { name, annotations = {} } = pod.metadata;
  const { phase, podIP = "", containerStatuses = [], initContainerStatuses = [] } = pod.status ?? {};
  const containers = containerStatuses.map((status) => withoutStaleState(status, bootedAt, true));
  const initContainers = initContainerStatuses.map((status) => withoutStaleState(status, bootedAt, true));
  const all = [...initContainers, ...containers];
  const secrets = [...secretsOf(replicaTemplate.app).values()];
  const imageOf = (container: string): string | undefined =>
    allContainers(replicaTemplate.revision.template).find((entry) => entry.name === container)?.image;

  const failure = pullFailure(all, imageOf, secrets);
  const unfinished = all.filter((status) => containers.includes(status) || status.state?.terminated?.exitCode !== 0);
  const [runFailure] = unfinished.flatMap((status) => runFailureOf(status, now) ?? []);
  const starts = all.flatMap(({ state }) => (state?.running ? Date.parse(state.running.startedAt ?? "") : []));
  const setUpError = starts.length === 0 ? setUpFailure(events) : undefined;
  // New credentials or a push may be what a failed pull needs, and a pod that has ended never starts again.
  const pulledWith = [annotations[ANNOTATIONS.secret], annotations[ANNOTATIONS.pullAttempt]];
  const mayPull = !isDeepStrictEqual(pulledWith, [secret, replicaTemplate.pullAttempt]);
  const needsReplacing = phase === "Failed" || (failure !== undefined && mayPull);
  return {
    name,
    pod,
    containers,
    initContainers,
    address: podIP,
    port: Number(annotations[ANNOTATIONS.port]),
    ready: podIP !== "" && containers.length > 0 && containers.every(({ ready }) => ready),
    current: annotations[ANNOTATIONS.templateHash] === replicaTemplate.hash && !needsReplacing,
    runningSince: starts.length > 0 ? Math.min(...starts) : undefined,
    pullFailure: failure,
    setUpError: setUpError && scrub(setUpError, secrets),
    runFailure: runFailure && scrub(runFailure, secrets),
  };
}

function runFailureOf(status: ContainerStatus, now: number): string | undefined {
  const { name, ready, restartCount, state = {} } = status;
  const crash = lastCrash(status);
  if (!state.running) {
    const stuck = wasStartAttempted(status) && `Container ${name} cannot start: ${state.waiting?.message ?? ""}`;
    return crash ?? (stuck || undefined);
  }
  const age = now - Date.parse(state.running.startedAt ?? "");
  if (crash && restartCount > 1 && (!ready || age < STABLE_AFTER_MS)) return crash;
  return !ready && age > READY_TIMEOUT_MS ? `Container ${name} is running and has not become ready.` : undefined;
}

function lastCrash({ name, state, lastState }: ContainerStatus): string | undefined {
  const ended = state?.terminated ?? lastState?.terminated;
  if (ended?.reason === "StartError") return `Container ${name} could not be started: ${ended.message ?? ""}`;
  return ended && `Container ${name} exited with code ${ended.exitCode}, and is being restarted. Its logs may say why.`;
}
