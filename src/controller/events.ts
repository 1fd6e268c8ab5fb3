import type { Logger } from "pino";
import { type Condition, conditionOf } from "../kind/conditions.ts";
import type { AnyObject, ObjectEvent } from "../kind/object.ts";
import { events, type KubeObject, pathOf } from "../kube/api/object.ts";
import type { KubeClient } from "../kube/client.ts";
import { limiter } from "../kube/limiter.ts";
import type { Queues } from "./queues.ts";

const WRITES_AT_ONCE = 2;
/** Beyond this many, an Event is only logged, so that a server which takes none cannot fill the memory. */
const MAX_UNWRITTEN = 5000;

/** Logs events and records them as Events. Nothing depends on Events, so a failure to write one is only logged. */
export class EventRecorder {
  readonly #limited = limiter(WRITES_AT_ONCE);
  #unwritten = 0;

  constructor(private readonly deps: { kube: KubeClient; log: Logger; queues: Queues }) {}

  record(object: KubeObject, event: ObjectEvent): void {
    const { kube, log, queues } = this.deps;
    const { apiVersion, kind } = object;
    const { name, namespace, uid } = object.metadata;
    log[event.type === "Warning" ? "warn" : "info"]({ kind, namespace, name, reason: event.reason }, event.message);
    if (this.#unwritten >= MAX_UNWRITTEN) return;
    const now = new Date().toISOString();
    const body = {
      metadata: { generateName: `${name.slice(0, 50).replace(/[.-]+$/, "")}-` },
      involvedObject: { apiVersion, kind, name, namespace, uid },
      ...event,
      source: { component: "slipway" },
      count: 1,
      firstTimestamp: now,
      lastTimestamp: now,
    };
    const write = (): Promise<unknown> =>
      kube.json("POST", pathOf(events, { namespace: namespace ?? "default" }), { body });
    this.#unwritten += 1;
    // In a burst, the API server's time is better spent on the objects that are waiting than on good news.
    (event.type === "Warning" ? Promise.resolve() : queues.afterBurst())
      .then(() => this.#limited(write))
      .catch((error: unknown) => log.debug(`An Event was not recorded: ${String(error)}`))
      .finally(() => (this.#unwritten -= 1));
  }
}

/** Every workload passes through these reasons of Healthy, so they get no Event. */
const ROUTINE_REASONS = ["Starting", "Deploying", "NotReady", "Suspended"];

/** Returns an Event for a new fault in Ready, and one for a new reason of Healthy. */
export function conditionEvents(before: AnyObject, after: AnyObject): ObjectEvent[] {
  const isNotable = ({ type, reason, severity }: Condition): boolean =>
    type === "Healthy" ? !ROUTINE_REASONS.includes(reason) : severity === "Warning" || severity === "Error";
  return ["Ready", "Healthy"]
    .flatMap((type) => conditionOf(after, type) ?? [])
    .filter((condition) => isNotable(condition) && condition.reason !== conditionOf(before, condition.type)?.reason)
    .map(({ status, reason, message = "" }) => ({ type: status === "True" ? "Normal" : "Warning", reason, message }));
}
