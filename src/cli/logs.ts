import { pipeline } from "node:stream/promises";
import { answersTo, azureKinds, defaultKinds, familyOf } from "../apis/families.ts";
import type { ServedKind } from "../kind/crd.ts";
import type { Row } from "../kind/status-row.ts";
import type { LogSource } from "../kube/container-log.ts";
import { mainPodLog } from "../status/workloads.ts";
import { ContainerCommands } from "../supervisor/container/commands.ts";
import { connectToStack } from "../supervisor/running-stack.ts";
import { type Context, UsageError } from "./context.ts";

export interface LogFlags {
  namespace?: string;
  container?: string;
  follow?: true;
}

/** For these kinds the log is the driver's output, unless a container of the head is asked for. */
const DRIVER_KINDS = ["RayJob", "RayCronJob"];

export async function logs({ home, env }: Context, target: string, flags: LogFlags): Promise<void> {
  const [, kindName = "", name = ""] = /^(.+)\/([^/]+)$/.exec(target) ?? [];
  const workloads: (ServedKind & { armType?: string; mainPod?: string })[] = [
    ...azureKinds
      // Only a kind with the name that was given is read from ASO's table.
      .filter((kind) => (!kind.onRequest || answersTo(kind, kindName)) && kind.type.health)
      .map((kind) => ({ ...kind, armType: kind.type.name })),
    ...defaultKinds.map((kind) => ({ ...kind, ...familyOf(kind)?.status?.workload })).filter(({ mainPod }) => mainPod),
  ];
  const kinds = workloads.filter(
    (kind) => answersTo(kind, kindName) || kind.armType?.toLowerCase() === kindName.toLowerCase(),
  );
  if (kinds.length === 0) {
    const known = new Set(workloads.map(({ definition }) => definition.kind.toLowerCase()));
    throw new UsageError(`Name the workload as KIND/NAME, where KIND is one of: ${[...known].join(", ")}.`);
  }

  const { azure, kube, status } = await connectToStack(home);
  const mainPod = kinds[0]?.mainPod;
  // The older part of a pod's log is read from the node's files, so that must be done where the node is.
  const container = mainPod && (await ContainerCommands.of(home, env));
  if (container) return container.logs({ target, flags }, process.stdout);
  const spellings = kinds.flatMap(({ definition, armType }) => [definition.kind, armType]);
  const named = (await status.rows()).filter(({ entry }) => spellings.includes(entry.kind) && entry.name === name);
  const row = chooseRow(named, target, flags);
  if (!row.key) throw new Error(`${target} is not in Azure yet, so it has no logs. ${row.entry.message}`);
  const request = { container: flags.container, follow: flags.follow ?? false };
  const output =
    kube && mainPod
      ? await workloadLog({ kube, podLogsFolder: home.podLogs }, row, mainPod, request)
      : await azure.logs(row.key, request);
  await pipeline(output, process.stdout, { end: false });
}

async function workloadLog(
  source: LogSource,
  row: Row,
  mainPod: string,
  request: { container?: string; follow: boolean },
): Promise<AsyncIterable<unknown>> {
  const { kind, name, namespace } = row.entry;
  if (!DRIVER_KINDS.includes(kind) || request.container !== undefined) return mainPodLog(source, row, mainPod, request);
  const { driverOutput } = await import("../apis/ray/controllers/driver-output.ts");
  return driverOutput(source.kube, { kind, name, namespace: namespace ?? undefined }, request.follow);
}

function chooseRow(named: Row[], target: string, flags: LogFlags): Row {
  const inNamespace = named.filter(({ entry }) => entry.namespace === (flags.namespace ?? "default"));
  const [row, another] = flags.namespace !== undefined || inNamespace.length > 0 ? inNamespace : named;
  if (!row)
    throw new Error(
      `There is no ${target}${flags.namespace ? ` in ${flags.namespace}` : ""}. \`slipway status\` lists what there is.`,
    );
  if (another)
    throw new Error(
      `There are several of ${target}. Choose one with -n: ${named.map(({ entry }) => entry.namespace).join(", ")}.`,
    );
  return row;
}
