import { type Command, Option } from "commander";
import { ENGINE_NAMES } from "../supervisor/container/engine.ts";
import { DEFAULT_OPTIONS, type StackOptions } from "../supervisor/options.ts";
import { domain, list, port } from "./flags.ts";

/** Every stack option has its flag of `up` here, in the order of the help. Other commands share a few of them. */
export const STACK_FLAGS: Record<keyof StackOptions, Option> = {
  offline: new Option("--offline", "give the cluster no way out"),
  cluster: new Option("--no-cluster", "run only the local Azure, which then keeps records and runs nothing"),
  limits: new Option("--no-limits", "lift Azure's limits on request rates"),
  strict: new Option("--strict", "refuse the resource types that would only be kept as plain records"),
  domain: new Option(
    "--domain <suffix>",
    `the suffix of local host names (default: ${DEFAULT_OPTIONS.domain})`,
  ).argParser(domain),
  registryPorts: new Option(
    "--registry-port <port>",
    "let the cluster pull from localhost:PORT on this machine (repeatable)",
  ).argParser((value, earlier?: number[]) => [...new Set([...(earlier ?? []), port(value)])]),
  allowPrivileged: new Option("--allow-privileged", "when run as root, allow privileged and hostPath pods"),
  engine: new Option("--engine <name>", "run it all in one container (default: only where there is no Linux)").choices(
    ENGINE_NAMES,
  ),
  apis: new Option(
    "--apis <list>",
    "dialects, kinds or patterns such as keyvault.azure.com/*, with commas (default: all dialects)",
  ).argParser(list),
  keepCrds: new Option("--keep-crds", "use another operator's CRD as it is, if it is compatible"),
  onlyCluster: new Option("--only-cluster", "run only the cluster, as a place to try the Helm chart").conflicts([
    "cluster",
    "file",
    "apis",
    "keepCrds",
  ]),
};

/** Returns only the options that the user typed, so that the others can keep the values of a running stack. */
export function givenOptions(command: Command): Partial<StackOptions> {
  const given = Object.entries(STACK_FLAGS).flatMap(([option, flag]): [string, unknown][] => {
    const name = flag.attributeName();
    return command.getOptionValueSource(name) === "cli" ? [[option, command.getOptionValue(name)]] : [];
  });
  return Object.fromEntries(given);
}
