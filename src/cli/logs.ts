import { pipeline } from "node:stream/promises";
import type { Row } from "../kind/status-row.ts";
import type { LogSource } from "../kube/container-log.ts";
import type { LogRequest } from "../local-azure/arm/handler.ts";
import { mainPodLog } from "../status/workloads.ts";
import { ContainerCommands } from "../supervisor/container/commands.ts";
import { connectToStack } from "../supervisor/running-stack.ts";
import { type Context, UsageError } from "./context.ts";
import { findWorkload, readWorkloadName, type WorkloadFlags } from "./find-workload.ts";
import { printNote } from "./table.ts";

export interface LogFlags extends WorkloadFlags {
  follow?: true;
  previous?: true;
  execution?: string;
}

/** For these kinds the log is the driver's output, unless a container of the head is asked for. */
const DRIVER_KINDS = ["RayJob", "RayCronJob"];

export async function logs({ home, env }: Context, target: string, flags: LogFlags): Promise<void> {
  const workload = readWorkloadName(target);
  const { mainPod, kinds } = workload;
  if (flags.execution !== undefined && !kinds.includes("microsoft.app/jobs"))
    throw new UsageError("--execution goes with a Container Apps job, as in job/NAME.");
  const stack = await connectToStack(home);
  // The older part of a pod's log is read from the node's files, so that must be done where the node is.
  const container = mainPod && (await ContainerCommands.of(home, env));
  if (container) return container.logs({ target, flags }, process.stdout);
  const row = await findWorkload(stack, workload, flags);
  const request = {
    container: flags.container,
    follow: flags.follow ?? false,
    previous: flags.previous,
    execution: flags.execution,
  };
  const { kube, azure } = stack;
  const output =
    kube && mainPod
      ? await workloadLog({ kube, podLogsFolder: home.podLogs }, row, mainPod, request)
      : await azure.logs(row.key, request);
  await pipeline(output, process.stdout, { end: false }).catch((cause: unknown) => {
    throw new Error(`The log of ${target} broke off, as it does when Slipway stops: ${(cause as Error).message}`, {
      cause,
    });
  });
  if (flags.follow && !mainPod) printNote(`${target} has ended, or has been deleted.`);
}

async function workloadLog(
  source: LogSource,
  row: Row,
  mainPod: string,
  { container, follow, previous }: LogRequest,
): Promise<AsyncIterable<unknown>> {
  const { kind, name, namespace } = row.entry;
  if (!DRIVER_KINDS.includes(kind) || container !== undefined || previous)
    return mainPodLog(source, row, mainPod, { container, follow, previous });
  const { driverOutput } = await import("../apis/ray/controllers/driver-output.ts");
  return driverOutput(source.kube, { kind, name, namespace: namespace ?? undefined }, follow);
}
