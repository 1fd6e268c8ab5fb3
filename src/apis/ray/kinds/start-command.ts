import * as z from "zod";
import { type NodeGroup, rayContainer } from "./cluster.ts";
import { type ContainerTemplate, invalid } from "./kubernetes.ts";
import { START_VARIABLE } from "./names.ts";
import { parseQuantity } from "./quantity.ts";
import { type IsVariable, quote, runsUnparsed, shellWord, unparsedWord, unquoted } from "./shell.ts";

type Options = Record<string, string | undefined>;

/** These options take true or false as a value. Any other boolean option is a bare flag. */
const VALUED_FLAGS = ["log-color", "include-dashboard", "include-log-monitor"];
const ACCELERATORS = { "aws.amazon.com/neuroncore": "neuron_cores", "google.com/tpu": "TPU" };

export function isGpu(resource: string): boolean {
  return /gpu$|^nvidia\.com\/mig-\d+g\.\d+gb$/i.test(resource);
}

export interface StartCommand {
  /** This is shell code. */
  script: string;
  /** This is the value of `START_VARIABLE`, in the form that the container's own command needs. */
  variable: string;
}

/**
 * Returns `ray start` for one node. From lowest precedence to highest, its options are `defaults`, those that the
 * container's limits imply, `rayStartParams`, the group's own resources and labels, and `forced`.
 */
export function startCommand(
  group: NodeGroup,
  container: ContainerTemplate,
  defaults: Options,
  forced: Options,
): StartCommand {
  const given: Options = { ...defaults, ...fromLimits(group), ...group.rayStartParams, ...fromGroup(group), ...forced };
  const options: Options = { ...given, resources: withAccelerators(given.resources, group) };
  const isVariable: IsVariable = (name) =>
    // The names that `envFrom` brings cannot be known here, so with it any name that looks like a variable counts.
    (container.env?.some((variable) => variable.name === name) ?? false) ||
    (!!container.envFrom && /^[A-Z_][A-Z\d_]*$/.test(name));
  const script = commandLine(group, options, (value) => shellWord(value, isVariable));
  if (!runsUnparsed([...(container.command ?? []), ...(container.args ?? [])], START_VARIABLE))
    return { script, variable: script };
  const variable = commandLine(group, options, (value, name) => {
    const word = unparsedWord(value, isVariable);
    if (word !== undefined) return word;
    throw invalid(
      `rayStartParams.${name} of ${group.groupName} has a space, at which the shell splits $${START_VARIABLE}. Run it as: eval "$${START_VARIABLE}"`,
    );
  });
  return { script, variable };
}

function commandLine({ type }: NodeGroup, options: Options, wordOf: (value: string, name: string) => string): string {
  const words = Object.keys(options)
    .sort()
    .flatMap((name) => {
      const value = options[name];
      const flag = quote(`--${name}`);
      if (value === undefined) return [];
      if (VALUED_FLAGS.includes(name) || !/^(true|false)$/i.test(value)) return [`${flag}=${wordOf(value, name)}`];
      return value.toLowerCase() === "true" ? [flag] : [];
    });
  return ["ray start", ...(type === "head" ? ["--head"] : []), ...words].join(" ");
}

function wholeAmount(quantity: string | number | undefined): string | undefined {
  const amount = parseQuantity(quantity);
  return amount ? String(Math.ceil(amount)) : undefined;
}

function fromLimits(group: NodeGroup): Options {
  const { limits = {}, requests = {} } = rayContainer(group).resources ?? {};
  const gpus = Object.keys(limits).sort().filter(isGpu);
  return {
    "num-cpus": wholeAmount(limits.cpu) ?? wholeAmount(requests.cpu),
    memory: wholeAmount(limits.memory),
    "num-gpus": gpus.map((name) => wholeAmount(limits[name])).find(Boolean),
  };
}

function fromGroup({ resources = {}, labels = {}, groupName }: NodeGroup): Options {
  const options: Options = {};
  const custom: [string, number][] = [];
  for (const [name, quantity] of Object.entries(resources)) {
    const amount = parseQuantity(quantity);
    if (amount === undefined)
      throw invalid(`resources.${name} of ${groupName} is "${quantity}". Give a quantity, such as 2 or 4Gi.`);
    const option = isGpu(name) ? "num-gpus" : { cpu: "num-cpus", memory: "memory" }[name.toLowerCase()];
    if (typeof option === "string") options[option] = String(Math.ceil(amount));
    else custom.push([name, amount]);
  }
  if (custom.length > 0) options.resources = JSON.stringify(Object.fromEntries(custom));
  const pairs = Object.entries(labels).map(([name, value]) => `${name}=${value}`);
  if (pairs.length > 0) options.labels = pairs.sort().join(",");
  return options;
}

function withAccelerators(resources: string | undefined, group: NodeGroup): string | undefined {
  const { limits = {} } = rayContainer(group).resources ?? {};
  const [found] = Object.entries(ACCELERATORS).filter(([limit]) => parseQuantity(limits[limit]));
  if (!found) return resources;
  const declared = customResources(resources, group);
  if (Object.values(ACCELERATORS).some((name) => name in declared)) return resources;
  return JSON.stringify({ ...declared, [found[1]]: parseQuantity(limits[found[0]]) });
}

function customResources(text: string | undefined, { groupName }: NodeGroup): Record<string, number> {
  try {
    return z.record(z.string(), z.number()).parse(JSON.parse(unquoted(text ?? "{}")));
  } catch {
    throw invalid(`rayStartParams.resources of ${groupName} must be JSON. In YAML, write '"{\\"TPU\\": 4}"'.`);
  }
}
