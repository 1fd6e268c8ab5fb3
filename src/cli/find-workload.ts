import { answersTo, azureKinds, defaultKinds, familyOf } from "../apis/families.ts";
import type { ServedKind } from "../kind/crd.ts";
import type { Row } from "../kind/status-row.ts";
import type { RunningStack } from "../supervisor/running-stack.ts";
import { UsageError } from "./context.ts";

export interface WorkloadFlags {
  namespace?: string;
  container?: string;
}

/** This is what a command's `KIND/NAME` stands for. */
export interface WorkloadName {
  text: string;
  name: string;
  /** The workload's row has one of these as its kind. */
  kinds: string[];
  /** A workload that runs pods itself, and not through Azure, calls its main pod this. */
  mainPod?: string;
}

/** The local Azure runs containers for these types too, although their replies do not say how those are. */
const OTHER_TYPES = [
  "Microsoft.App/jobs",
  "Microsoft.Cache/redis",
  "Microsoft.ContainerRegistry/registries",
  "Microsoft.DBforPostgreSQL/flexibleServers",
  "Microsoft.Storage/storageAccounts",
];

/** Throws a UsageError unless the text names a workload's kind or ARM type. */
export function readWorkloadName(text: string): WorkloadName {
  const [, kindName = "", name = ""] = /^(.+)\/([^/]+)$/.exec(text) ?? [];
  const isOtherType = (type: string): boolean =>
    OTHER_TYPES.some((other) => other.toLowerCase() === type.toLowerCase());
  const workloads: (ServedKind & { armType?: string; mainPod?: string })[] = [
    ...azureKinds
      // Only a kind with the name that was given is read from ASO's table.
      .filter(
        (kind) => (!kind.onRequest || answersTo(kind, kindName)) && (kind.type.health ?? isOtherType(kind.type.name)),
      )
      .map((kind) => ({ ...kind, armType: kind.type.name })),
    ...defaultKinds.map((kind) => ({ ...kind, ...familyOf(kind)?.status?.workload })).filter(({ mainPod }) => mainPod),
  ];
  const found = workloads.filter(
    (kind) => answersTo(kind, kindName) || kind.armType?.toLowerCase() === kindName.toLowerCase(),
  );
  const kinds = [
    ...found.flatMap(({ definition, armType }) => [definition.kind, armType ?? []].flat()),
    ...(isOtherType(kindName) ? [kindName] : []),
  ];
  if (kinds.length > 0)
    return { text, name, kinds: kinds.map((kind) => kind.toLowerCase()), mainPod: found[0]?.mainPod };
  const known = new Set([
    ...workloads.map(({ definition }) => definition.kind.toLowerCase()),
    "job",
    "flexibleserver",
    "redis",
    "registry",
    "storageaccount",
  ]);
  throw new UsageError(`Name the workload as KIND/NAME, where KIND is one of: ${[...known].join(", ")}.`);
}

/** Returns the one row of that name. Its key is the ARM id, unless the workload runs pods itself. */
export async function findWorkload(
  { status }: RunningStack,
  { text, name, kinds }: WorkloadName,
  flags: WorkloadFlags,
): Promise<Row & { key: string }> {
  const named = (await status.rows()).filter(
    ({ entry }) => kinds.includes(entry.kind.toLowerCase()) && entry.name === name,
  );
  const row = chooseRow(named, text, flags);
  if (!row.key) throw new Error(`${text} is not in Azure yet, so nothing of it runs. ${row.entry.message}`);
  return { ...row, key: row.key };
}

function chooseRow(named: Row[], target: string, flags: WorkloadFlags): Row {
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
