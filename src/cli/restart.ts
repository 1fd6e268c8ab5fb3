import { restartPods } from "../status/workloads.ts";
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
      ? restartPods(stack.kube, row, workload.mainPod)
      : stack.azure.restart(row.key);
  });
  print(workload.kinds.includes("microsoft.app/jobs") ? `${target} started an execution` : `${target} restarted`);
}
