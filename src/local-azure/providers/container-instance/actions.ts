import { Readable } from "node:stream";
import * as z from "zod";
import { ArmError, badRequest } from "../../../arm/errors.ts";
import { coerce } from "../../../arm/read-body.ts";
import { shapeOf } from "../../../arm/shape.ts";
import { allContainers } from "../../../arm/types/container-group/rules.ts";
import { pathOf, pods } from "../../../kube/api/object.ts";
import type { KubeClient } from "../../../kube/client.ts";
import type { LogOptions, LogSource } from "../../../kube/container-log.ts";
import { statusHeaders } from "../../arm/operations.ts";
import type { ArmReply, ArmRequest } from "../../arm/request.ts";
import { WORKLOAD_NAMESPACE } from "../../runtime/pod-runtime.ts";
import { lastBytes } from "../../runtime/pods/log-archive.ts";
import { logIfStarted, requireContainer } from "../../runtime/pods/logs.ts";
import type { BusyResource } from "../../store/resources.ts";
import type { ProviderContext } from "../context.ts";
import { newRun } from "./addresses.ts";
import type { GroupController } from "./controller.ts";
import { type Group, type GroupState, podName } from "./group.ts";
import { execSession, type Terminals } from "./terminals.ts";
import { whyNotRun } from "./warnings.ts";

export interface HandlerDependencies extends ProviderContext {
  terminals: Terminals;
  /** This is absent when there is no cluster. */
  controller?: GroupController;
}

export const BUSY_CODE = "ContainerGroupTransitioning";
const LOG_LIMITS = { runningBytes: 4 * 1024 * 1024, stoppedBytes: 16 * 1024, stoppedLines: 1000 };

const execRequest = z.object({
  command: z.string().regex(/\S/),
  terminalSize: z
    .object({ rows: z.int().min(0).max(9999), cols: z.int().min(0).max(9999) })
    .partial()
    .optional(),
});

/** Serves the paths below a group: stop, start and restart, and each container's logs, exec and attach. */
export class Actions {
  constructor(private readonly deps: HandlerDependencies) {}

  async handle(group: Group, path: string[], request: ArmRequest): Promise<ArmReply | undefined> {
    const [first = "", container = "", last = ""] = path;
    const action = path.length === 3 && first.toLowerCase() === "containers" ? `container ${last}` : path.join("/");
    switch (`${request.method} ${action.toLowerCase()}`) {
      case "POST stop":
        return this.#stop(group);
      case "POST start":
        return this.#start(group, request);
      case "POST restart":
        if (group.state.stopped)
          throw new ArmError(409, "ContainerGroupStopped", "The group is stopped. Start it instead.");
        return { status: 204, headers: statusHeaders(this.redeploy(group), request) };
      case "GET container logs": {
        const tail = request.query.get("tail");
        if (tail !== null && !/^\d{1,9}$/.test(tail))
          throw badRequest("InvalidParameter", "tail must be a number of lines.");
        const timestamps = request.query.get("timestamps")?.toLowerCase() === "true";
        const content = await this.#tail(group, container, timestamps, tail === null ? undefined : Number(tail));
        return { status: 200, body: { content } };
      }
      case "POST container exec":
        return this.#exec(group, container, request);
      case "POST container attach":
        return this.#attach(group, container, request);
      default:
        return undefined;
    }
  }

  async logs(group: Group, container: string, options: Omit<LogOptions, "container">): Promise<Readable> {
    requireContainer("group", allContainers(group.body.properties), container);
    const kept = group.state.stopped?.find(({ name }) => name === container)?.log;
    if (kept !== undefined)
      return Readable.from([Buffer.from(options.timestamps ? kept : kept.replace(/(?<=^|\n)\S+ /g, ""))]);
    const log = await logIfStarted(this.#runtime(group), podName(group), { ...options, container });
    if (log) return log;
    throw badRequest(
      "ContainerGroupDeploymentNotReady",
      `Container "${container}" has not started, so it has no logs yet.`,
    );
  }

  /** The lines are counted here, because the kubelet would count only those since it last rotated the log. */
  async #tail(group: Group, container: string, timestamps: boolean, tail?: number): Promise<string> {
    const log = await lastBytes(await this.logs(group, container, { timestamps }), LOG_LIMITS.runningBytes);
    return tail === undefined ? log : lastLines(log, tail);
  }

  async #stop(group: Group): Promise<ArmReply> {
    requireIdle(group);
    if (group.state.stopped) return { status: 204 };
    const observed = this.deps.controller?.observe(group);
    const finishTime = new Date().toISOString();
    const stopped: GroupState["stopped"] = [];
    for (const { name } of allContainers(group.body.properties)) {
      const view = observed?.containers.get(name) ?? {};
      const log = await this.#tail(group, name, true, LOG_LIMITS.stoppedLines).catch(() => "");
      const halted = {
        state: "Terminated",
        startTime: view.currentState?.startTime,
        finishTime,
        detailStatus: "Container stopped per client request",
      };
      const currentState = view.currentState?.state === "Terminated" ? view.currentState : halted;
      stopped.push({ name, view: { ...view, currentState }, log: wholeLines(log, LOG_LIMITS.stoppedBytes) });
    }
    // Reading the logs took time, in which the group may have been replaced or deleted.
    const latest = this.deps.resources.get(group.id) as Group | undefined;
    if (latest?.state.run !== group.state.run) throw busy();
    this.deps.resources.save({ ...latest, state: { ...latest.state, stopped } });
    return { status: 204 };
  }

  #start(group: Group, request: ArmRequest): ArmReply {
    const running = !group.state.stopped && this.deps.controller?.observe(group)?.state === "Running";
    return { status: 202, headers: statusHeaders(this.redeploy(group, running ? group.state.run : newRun()), request) };
  }

  redeploy(group: Group, run = newRun()): BusyResource {
    requireIdle(group);
    const { resources } = this.deps;
    return resources.transaction(() => {
      const pending = resources.beginOperation({
        ...group,
        provisioningState: "Pending",
        state: { ...group.state, run, stopped: undefined, fault: undefined },
      });
      if (whyNotRun(group.body, this.deps)) resources.finishOperation(pending);
      return pending;
    });
  }

  #exec(group: Group, container: string, request: ArmRequest): ArmReply {
    const kube = this.#requireRunning(group, container);
    const parsed = execRequest.safeParse(coerce(shapeOf(execRequest), request.body ?? {}));
    if (!parsed.success)
      throw badRequest(
        "InvalidRequestContent",
        "The body needs a command, and may have a terminalSize with rows and cols.",
      );
    const { command, terminalSize } = parsed.data;
    const size = { rows: terminalSize?.rows || 24, cols: terminalSize?.cols || 80 };
    const podPath = pathOf(pods, { namespace: WORKLOAD_NAMESPACE, name: podName(group) });
    const exec = { podPath, container, argv: command.trim().split(/\s+/), size };
    const body = this.deps.terminals.register(request.origin, (client) => execSession(client, kube, exec));
    return { status: 200, body };
  }

  #attach(group: Group, container: string, request: ArmRequest): ArmReply {
    this.#requireRunning(group, container);
    const body = this.deps.terminals.register(request.origin, async (client) => {
      const output = await this.logs(group, container, { follow: true });
      client.on("close", () => output.destroy());
      for await (const chunk of output.setEncoding("utf8")) client.send(String(chunk));
      client.close();
    });
    return { status: 200, body };
  }

  #requireRunning(group: Group, container: string): KubeClient {
    requireContainer("group", allContainers(group.body.properties), container);
    const { kube } = this.#runtime(group);
    const view = this.deps.controller?.observe(group)?.containers.get(container);
    if (!group.state.stopped && view?.currentState?.state === "Running") return kube;
    throw badRequest("ContainerNotRunning", `Container "${container}" is not running.`);
  }

  #runtime(group: Group): LogSource {
    const { runtime } = this.deps;
    const why = whyNotRun(group.body, this.deps);
    if (why || !runtime) throw badRequest("ContainerGroupDeploymentNotReady", `The group is not run: ${why ?? ""}`);
    return runtime;
  }
}

function requireIdle(group: Group): void {
  if (group.operation) throw busy();
}

function busy(): ArmError {
  return new ArmError(409, BUSY_CODE, "The group is still being deployed. Try again when that has finished.");
}

function lastLines(log: string, count: number): string {
  let start = log.length;
  for (let line = 0; line < count && start > 0; line += 1) start = start < 2 ? 0 : log.lastIndexOf("\n", start - 2) + 1;
  return log.slice(start);
}

function wholeLines(log: string, limit: number): string {
  return log.length <= limit ? log : log.slice(-limit).replace(/^.*\n?/, "");
}
