import { once } from "node:events";
import { type ExecOptions, exec as execInPod } from "../kube/exec.ts";
import { requireMainPod } from "../status/workloads.ts";
import { connectToStack } from "../supervisor/running-stack.ts";
import { type Context, ExitError } from "./context.ts";
import { findWorkload, readWorkloadName, type WorkloadFlags } from "./find-workload.ts";
import { printNote } from "./table.ts";

export interface ExecFlags extends WorkloadFlags {
  stdin?: true;
  tty?: true;
}

/** Runs a command in a workload's container, and exits as that does. */
export async function exec({ home }: Context, target: string, command: string[], flags: ExecFlags): Promise<void> {
  const workload = readWorkloadName(target);
  const stack = await connectToStack(home);
  const [{ kube, azure }, row] = [stack, await findWorkload(stack, workload, flags)];
  if (!kube)
    throw new Error("Slipway is running without a cluster, so nothing runs. Start the cluster with: slipway up");
  const pod = workload.mainPod
    ? await requireMainPod(kube, row, workload.mainPod)
    : await azure.runningPod(row.key, flags.container);
  const { stdin, stdout, stderr } = process;
  const hasTerminal = flags.tty && stdin.isTTY;
  if (flags.tty && !hasTerminal) printNote("The input is not a terminal, so the command gets none.");
  if (hasTerminal && flags.stdin) stdin.setRawMode(true);
  const terminal: ExecOptions["terminal"] = (resize) => {
    resize(stdout);
    stdout.on("resize", () => resize(stdout));
  };
  const code = await execInPod(kube, pod.metadata, {
    container: flags.container ?? pod.spec.containers[0]?.name ?? "",
    command,
    stdin: flags.stdin && stdin,
    stdout: (chunk) => stdout.write(chunk) || once(stdout, "drain"),
    stderr: (chunk) => stderr.write(chunk) || once(stderr, "drain"),
    terminal: hasTerminal ? terminal : undefined,
  }).finally(() => hasTerminal && stdin.setRawMode(false));
  if (code !== 0) throw new ExitError(code);
}
