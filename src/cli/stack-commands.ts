import { type Command, Option } from "commander";
import type { ConsoleFlags } from "./console.ts";
import type { Context } from "./context.ts";
import type { EnvFlags } from "./env.ts";
import type { ExecFlags } from "./exec.ts";
import type { WorkloadFlags } from "./find-workload.ts";
import { addTemplateOptions, collect, command, duration, skipKind } from "./flags.ts";
import type { LogFlags } from "./logs.ts";
import { SHELLS } from "./shells.ts";
import { givenOptions, STACK_FLAGS } from "./stack-flags.ts";
import type { StatusFlags } from "./status.ts";
import type { UpFlags } from "./up.ts";

export function addStackCommands(root: Command, context: Context): void {
  const up: Command = command(
    root,
    "up",
    "Start the cluster, the local Azure and the operator, apply files, and wait until they are healthy",
    "up -f examples/quickstart",
  )
    .option(
      "-f, --file <path>",
      "a manifest, a folder of them, - for stdin, or an ARM or Bicep template (repeatable)",
      collect(String),
    )
    .option("--assume-existing", "make the groups, environments and networks that the files name and do not define")
    .addOption(skipKind())
    .addOption(
      new Option("--timeout <duration>", "how long to wait, not counting image pulls")
        .argParser(duration)
        .default(300_000, "5m"),
    )
    .action(async (flags: UpFlags) => (await import("./up.ts")).up(context, flags, givenOptions(up)));
  for (const flag of Object.values(STACK_FLAGS)) up.addOption(flag);
  addTemplateOptions(up, " (default: slipway)");
  command(root, "down", "Stop everything, keeping its state", "down --purge")
    .option("--purge", "also delete the state")
    .action(async (flags: { purge?: true }) => (await import("./down.ts")).down(context, flags));
  command(
    root,
    "env",
    "Print the exports that point kubectl, az, Terraform and the SDKs at it",
    'env    # use as: eval "$(slipway env)"',
  )
    .option("--json", "print one JSON object")
    .option(
      "--proxy",
      "also send HTTPS through the ingress, for clients that cannot reach a local vault or registry by name",
    )
    .addOption(
      new Option("--shell <name>", "whose syntax to print (default: sh, or on Windows powershell)")
        .choices(SHELLS)
        .conflicts("json"),
    )
    .action(async (flags: EnvFlags) => (await import("./env.ts")).env(context, flags));
  command(
    root,
    "status",
    "Show the workloads and whatever is wrong, with their state and URL",
    "status containerapp/web --events",
  )
    .argument("[filter]", "show all that have this in their kind, name or namespace, or the one KIND/NAME")
    .option("-a, --all", "show every resource")
    .addOption(new Option("--events", "also show what has happened to the resources of the filter").conflicts("watch"))
    .option("--json", "print a JSON array, which has every resource")
    .option("-w, --watch", "print again on every change")
    .action(async (filter: string | undefined, flags: StatusFlags) =>
      (await import("./status.ts")).status(context, filter, flags),
    );

  command(
    root,
    "console",
    "Show in a browser what runs, why it does not, and what Azure was asked",
    "console --no-open",
  )
    .option("--no-open", "only print the URL")
    .option("--cluster", "show the cluster of KUBECONFIG, with your rights, and serve until interrupted")
    .option("-n, --namespace <name>", "with --cluster, show only this namespace")
    .action(async (flags: ConsoleFlags) => (await import("./console.ts")).showConsole(context, flags));

  addWorkloadCommands(root, context);

  command(
    root,
    "kubeconfig",
    "Print the kubeconfig of a local AKS or hybrid cluster",
    "kubeconfig demo > demo.kubeconfig",
  )
    .argument("<name>", "the cluster's name in Azure, or its ARM id")
    .option("-n, --resource-group <name>", "its resource group, if several clusters have that name")
    .action(async (name: string, flags: { resourceGroup?: string }) =>
      (await import("./kubeconfig.ts")).kubeconfig(context, name, flags),
    );
}

function addWorkloadCommands(root: Command, context: Context): void {
  const onWorkload = (name: string, description: string, usage: string): Command =>
    command(root, name, description, usage)
      .argument("<kind/name>", "the workload")
      .option("-n, --namespace <name>", "its namespace, or its resource group if no object stands for it");
  const container = (): Option => new Option("-c, --container <name>", "which container, if it has several");

  onWorkload("logs", "Print a workload's logs", "logs containergroup/hello -f")
    .addOption(container())
    .option("-f, --follow", "keep printing, through restarts and new revisions")
    .option("-p, --previous", "print those of the container that ran before this one")
    .option("--execution <name>", "which execution of a job (default: the latest)")
    .action(async (target: string, flags: LogFlags) => (await import("./logs.ts")).logs(context, target, flags));

  onWorkload("exec", "Run a command in a workload's container", "exec -it containerapp/web -- sh")
    .argument("<command...>", "the command, after --")
    .addOption(container())
    .option("-i, --stdin", "pass standard input to it")
    .option("-t, --tty", "give it a terminal")
    .action(async (target: string, words: string[], flags: ExecFlags) =>
      (await import("./exec.ts")).exec(context, target, words, flags),
    );

  onWorkload(
    "restart",
    "Replace a workload's containers, which then run the latest image, or start a job",
    "restart containerapp/web",
  ).action(async (target: string, flags: WorkloadFlags) =>
    (await import("./restart.ts")).restart(context, target, flags),
  );
}
