import { Command, Option } from "commander";
import { VERSION } from "../supervisor/version.ts";
import type { FaultFlags } from "./azure-fault.ts";
import type { UpgradeFlags } from "./azure-upgrade.ts";
import type { CheckFlags } from "./check.ts";
import type { Context } from "./context.ts";
import type { CrdFlags } from "./crds.ts";
import type { DeployFlags } from "./deploy.ts";
import type { ExplainFlags } from "./explain.ts";
import { addTemplateOptions, collect, command, duration, example, list, number, port, skipKind } from "./flags.ts";
import type { OperatorFlags } from "./operator.ts";
import type { PlanFlags } from "./plan.ts";
import { addStackCommands } from "./stack-commands.ts";
import { givenOptions, STACK_FLAGS } from "./stack-flags.ts";
import type { TakeOverFlags } from "./take-over.ts";

/** Defines the command line. Each command's code is loaded only when it runs, which keeps start-up fast. */
export function program(context: Context): Command {
  const root = new Command("slipway")
    .description("Runs Azure container workloads from Kubernetes manifests, on Azure or on a local Azure of its own.")
    .version(VERSION)
    .exitOverride()
    // Commander quotes an unknown option whole. Its value is cut out, because it may be a secret.
    .configureOutput({ outputError: (text, write) => write(text.replace(/(unknown option '[^=']*)=[^]*'/, "$1'")) })
    .showHelpAfterError("(--help shows the usage)")
    .addHelpText("after", example("up -f examples/quickstart"));
  addStackCommands(root, context);
  command(root, "doctor", "Show what this machine has and lacks for `up`, with each cure, and change nothing", "doctor")
    .option("--json", "print one JSON object")
    .action(async (flags: { json?: true }) => (await import("./doctor.ts")).doctor(context, flags));
  addFileCommands(root, context);
  addImageCommands(root, context);
  addOperatorCommands(root, context);
  addAzureCommands(root, context);
  addInternalCommands(root, context);
  return root;
}

/** Slipway starts its own processes with these hidden commands. A `config` is one argument of JSON. */
function addInternalCommands(root: Command, context: Context): void {
  const internal = root.command("internal", { hidden: true });
  internal
    .command("supervise <config>")
    .action(async (config: string) => (await import("./internal/supervise.ts")).runSupervisor(context, config));
  internal
    .command("azure <config>")
    .action(async (config: string) => (await import("./azure-serve.ts")).serveSupervised(context, config));
  internal
    .command("azure-pod <config>")
    .action(async (config: string) => (await import("./internal/azure-pod.ts")).runAzurePod(context, config));
  internal
    .command("container <job> [argument]")
    .action(async (job: string, argument?: string) =>
      (await import("./internal/container.ts")).runJob(context, job, argument),
    );
  internal.command("console").action(async () => (await import("./internal/console.ts")).runConsole(context));
  internal.command("sockets").action(async () => (await import("./internal/sockets.ts")).runSockets());
}

function addFileCommands(root: Command, context: Context): void {
  const manifests = "a manifest, a folder of them, or - for stdin; or an ARM or Bicep template";
  const check = command(
    root,
    "check",
    "Find what the API server, the operator or Azure would refuse",
    "check examples/quickstart",
  )
    .argument("<path...>", manifests)
    .option("--json", "print a JSON array")
    .addOption(skipKind())
    .action(async (paths: string[], flags: CheckFlags) => (await import("./check.ts")).check(context, paths, flags));
  const plan = command(
    root,
    "plan",
    "Show what deploy would do, and write nothing",
    "plan examples/quickstart --offline",
  )
    .argument("[path...]", manifests)
    .addOption(
      new Option("--cluster", "plan the objects of the cluster of KUBECONFIG, in place of files").conflicts([
        "offline",
        "skipKind",
      ]),
    )
    .option("--json", "print a JSON array")
    .option("--offline", "show the requests, without asking any Azure")
    .option("--detailed-exitcode", "exit with 3 if there are changes")
    .addOption(timeout())
    .addOption(skipKind())
    .action(async (paths: string[], flags: PlanFlags) => (await import("./plan.ts")).plan(context, paths, flags));
  const deploy = command(
    root,
    "deploy",
    "Deploy manifests or templates, with no cluster, to the Azure that the AZURE_* variables name or else the local one",
    "deploy examples/aks",
  )
    .argument("<path...>", manifests)
    .option("-y, --yes", "replace resources without asking")
    .option("--rewrite-secrets", "send write-only secrets again, though nothing else has changed")
    .addOption(timeout())
    .addOption(skipKind())
    .action(async (paths: string[], flags: DeployFlags) => (await import("./deploy.ts")).deploy(context, paths, flags));
  const destroy = command(
    root,
    "destroy",
    "Delete the resources of manifests, as far as their policies allow, or those that a template deployed",
    "destroy examples/aks",
  )
    .argument("<path...>", manifests)
    .option("-y, --yes", "do not ask")
    .addOption(timeout())
    .addOption(skipKind())
    .action(async (paths: string[], flags: DeployFlags) =>
      (await import("./destroy.ts")).destroy(context, paths, flags),
    );
  for (const each of [check, plan, deploy, destroy]) addTemplateOptions(each);
  command(root, "explain", "Describe a kind or one of its fields, with no cluster", "explain vault.spec.properties")
    .argument("<kind[.field]>", "a kind, with its group if several have that name, and then a field's path")
    .option("--api-version <[group/]version>", "the version to describe (default: the one that is stored)")
    .action(async (target: string, flags: ExplainFlags) =>
      (await import("./explain.ts")).explain(context, target, flags),
    );
  command(root, "schema", "Write JSON Schemas of the kinds, for editors and kubeconform", "schema .schemas")
    .argument("<folder>", "where they go")
    .action(async (folder: string) => (await import("./schema.ts")).schema(context, folder));
}

function timeout(): Option {
  return new Option("--timeout <duration>", "how long to wait for Azure").argParser(duration).default(3_600_000, "1h");
}

function addImageCommands(root: Command, context: Context): void {
  const image = command(root, "image", "Manage the embedded cluster's images", "image list");
  command(image, "load", "Load what `docker save` writes", "image load app.tar --as example.com/app:1")
    .argument("<file>", "the archive, or - for stdin")
    .option("--as <name>", "a further name for the image")
    .action(async (file: string, flags: { as?: string }) => (await import("./image.ts")).load(context, file, flags));
  command(
    image,
    "tag",
    "Give an image another name",
    "image tag slipway.local/busybox mcr.microsoft.com/azuredocs/aci-helloworld",
  )
    .argument("<from>", "a name that it has")
    .argument("<to>", "the new name")
    .action(async (from: string, to: string) => (await import("./image.ts")).tag(context, from, to));
  command(image, "ray", "Build slipway.local/ray from conda-forge's packages, and load it", "image ray").action(
    async () => (await import("./image.ts")).ray(context),
  );
  command(image, "list", "List the images", "image list").action(async () =>
    (await import("./image.ts")).list(context),
  );
}

function addOperatorCommands(root: Command, context: Context): void {
  command(root, "operator", "Run the operator in the foreground", "operator --apis aso")
    .addOption(STACK_FLAGS.apis)
    .addOption(STACK_FLAGS.keepCrds)
    .option("--credential-override", "sign in with the AZURE_* variables, whatever credentials the objects name")
    .option("--batch-scheduler <name>", "hand Ray's pods to volcano, yunikorn, kai-scheduler or scheduler-plugins")
    .addOption(
      new Option("--leader-elect [lease]", "work only while holding this Lease in the operator's namespace").preset(
        "slipway",
      ),
    )
    .option("--metrics-port <port>", "serve /metrics, /healthz and /readyz", port)
    .action(async (flags: OperatorFlags) => {
      // The flags must be set before the operator's code loads, because that is when the heap first grows.
      (await import("./small-heap.ts")).keepHeapSmall();
      await (await import("./operator.ts")).operator(context, flags);
    });
  command(root, "crds", "Print the CustomResourceDefinitions, or install them", "crds --install --apis aso,ray")
    .addOption(STACK_FLAGS.apis)
    .option("--install", "install or update them in the cluster of KUBECONFIG, never over another operator's")
    .addOption(STACK_FLAGS.keepCrds)
    .action(async (flags: CrdFlags) => (await import("./crds.ts")).crds(context, flags));
  command(
    root,
    "take-over",
    "Move the objects of the cluster of KUBECONFIG from upstream's operators to Slipway, or back",
    "take-over --apis aso,ray --dry-run",
  )
    .option("--apis <list>", "whose objects: aso, capz, crossplane or ray (default: all that are found)", list)
    .option("--dry-run", "show what would be done, and change nothing")
    .option("-y, --yes", "do not ask")
    .option("--undo", "hand everything back")
    .option("--already-stopped", "take over from an operator that has no Deployment, and that you know not to run")
    .action(async (flags: TakeOverFlags) => (await import("./take-over.ts")).takeOver(context, flags));
}

function addAzureCommands(root: Command, context: Context): void {
  const azure = command(root, "azure", "Work with the local Azure", "azure requests");
  command(
    azure,
    "serve",
    "Run the local Azure in the foreground, keeping records and running nothing",
    "azure serve --no-limits",
  )
    .addOption(STACK_FLAGS.limits)
    .addOption(STACK_FLAGS.strict)
    .action(async (_flags, self: Command) => (await import("./azure-serve.ts")).serve(context, givenOptions(self)));
  command(azure, "login", "Sign az in to it, in a profile apart from your own", "azure login").action(async () =>
    (await import("./azure-login.ts")).login(context),
  );
  command(azure, "requests", "List the ARM requests that it has answered, oldest first", "azure requests --json")
    .option("--json", "print a JSON array")
    .action(async (flags: { json?: true }) => (await import("./azure-requests.ts")).requests(context, flags));
  command(azure, "upgrade", "Have an AKS cluster's upgrade channel upgrade it now", "azure upgrade demo --to 1.34.5")
    .argument("<name>", "the cluster's name in Azure, or its ARM id")
    .option("--to <version>", "the new version; by default, the next patch")
    .option("-n, --resource-group <name>", "its resource group, if several clusters have that name")
    .action(async (name: string, flags: UpgradeFlags) =>
      (await import("./azure-upgrade.ts")).upgrade(context, name, flags),
    );
  addFaultCommands(azure, context);
}

function addFaultCommands(azure: Command, context: Context): void {
  const fault = command(
    azure,
    "fault",
    "Make it fail on purpose, to see how a client copes",
    "azure fault add --status 503 --probability 0.3",
  );
  const examples = [
    "azure fault add --status 429 --retry-after 5s --probability 0.3 --seed 1",
    "azure fault add --lost-reply --method PUT --path '*/containerGroups/web' --times 1",
    "azure fault add --failed-operation --code InaccessibleImage --path '*/containerApps/*'",
  ];
  command(
    fault,
    "add",
    "Add a rule, which lasts until it is cleared or the local Azure restarts",
    examples.join("\n  slipway "),
  )
    .optionsGroup("The fault (choose one):")
    .option("--status <number>", "refuse the request with this HTTP status, from 400 to 599", number)
    .option("--latency <duration>", "hold the request up, then carry it out", duration)
    .option("--drop", "close the connection, and do not carry out the request")
    .option("--lost-reply", "carry out a write, then close the connection without replying")
    .option("--failed-operation", "accept a write, and end its operation as Failed")
    .option("--stuck-operation", "accept a write, and keep its operation running until the rule is cleared")
    .option(
      "--list-lag <duration>",
      "have lists show what was there that long ago, while a GET tells the truth",
      duration,
    )
    .optionsGroup("Its details:")
    .option("--code <word>", "ARM's error code, for --status and --failed-operation")
    .option("--state <word>", "the provisioningState that --failed-operation leaves (default: Failed)")
    .option("--retry-after <duration>", "the header, for --status (default: 1s on 429 and 503, else none)", duration)
    .optionsGroup("When it fires:")
    .option(
      "--method <list>",
      "HTTP methods, separated by commas (default: all that the fault can happen to)",
      collect(list),
    )
    .option("--path <pattern>", "the whole path, in any case, where * is any text (default: *)")
    .option("--probability <number>", "the chance for each request that matches (default: 1)", number)
    .option("--times <count>", "fire no more often than this (default: no limit)", number)
    .option("--seed <number>", "fire on the same requests in every run (default: a random seed)", number)
    .optionsGroup("Options:")
    .option("--json", "print the rule as JSON")
    .action(async (flags: FaultFlags) => (await import("./azure-fault.ts")).add(context, flags));
  command(fault, "list", "List the rules, and how often each has fired", "azure fault list --json")
    .option("--json", "print a JSON array")
    .action(async (flags: { json?: true }) => (await import("./azure-fault.ts")).list(context, flags));
  command(fault, "clear", "Remove rules, and let the operations that they keep stuck end", "azure fault clear 2")
    .argument("[id...]", "the rules' ids (default: all)", collect(number))
    .action(async (ids: number[]) => (await import("./azure-fault.ts")).clear(context, ids));
}
