import { LABELS } from "../apis/ray/kinds/names.ts";
import type { Row } from "../kind/status-row.ts";
import { pathOf, pods } from "../kube/api/object.ts";
import type { KubeClient } from "../kube/client.ts";
import { requireMainPod } from "../status/workloads.ts";
import { connectToStack } from "../supervisor/running-stack.ts";
import type { Context } from "./context.ts";
import { findWorkload, readWorkloadName, type WorkloadFlags } from "./find-workload.ts";
import { withProgress } from "./progress.ts";

export async function restart({ home, print }: Context, target: string, flags: WorkloadFlags): Promise<void> {
  const workload = readWorkloadName(target);
  const stack = await connectToStack(home);
  const row = await findWorkload(stack, workload, flags);
  await withProgress((report) => {
    report(`Restarting ${target}`);
    return stack.kube && workload.mainPod
      ? deleteRayPods(stack.kube, row, workload.mainPod)
      : stack.azure.restart(row.key);
  });
  print(workload.kinds.includes("microsoft.app/jobs") ? `${target} started an execution` : `${target} restarted`);
}

/** The operator replaces the pods. Workers cannot outlive their head, so the whole cluster goes at once. */
async function deleteRayPods(kube: KubeClient, row: Row, mainPod: string): Promise<void> {
  const { kind, name } = row.entry;
  if (kind.endsWith("Job")) throw new Error(`A restart would fail ${kind}/${name}. Delete it and apply it again.`);
  const { namespace, labels } = (await requireMainPod(kube, row, mainPod)).metadata;
  const labelSelector = `${LABELS.cluster}=${labels?.[LABELS.cluster] ?? ""}`;
  await kube.json("DELETE", pathOf(pods, { namespace }), { query: { labelSelector } });
}
