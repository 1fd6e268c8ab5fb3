import { parseQuantity } from "../quantity.ts";
import { eachOf, exactlyOne, type Faults, oneOf, repeats, required, when } from "./fault.ts";
import { isQualifiedName, nameFaults, portFaults } from "./names.ts";

type Amounts = Record<string, string | number>;
type KeyReference = { name?: string; key?: string } | undefined;

interface Probe {
  httpGet?: { port?: number | string };
  tcpSocket?: { port?: number | string };
  successThreshold?: number;
}

interface Variable {
  name?: string;
  value?: string;
  valueFrom?: { secretKeyRef?: KeyReference; configMapKeyRef?: KeyReference };
}

export interface Container extends Partial<Record<(typeof PROBES)[number], Probe>> {
  name?: string;
  image?: string;
  imagePullPolicy?: string;
  restartPolicy?: string;
  ports?: { name?: string; containerPort?: number; hostPort?: number; protocol?: string }[];
  env?: Variable[];
  envFrom?: object[];
  volumeMounts?: { name?: string; mountPath?: string; subPath?: string }[];
  resources?: { limits?: Amounts; requests?: Amounts };
}

export const PROBES = ["livenessProbe", "readinessProbe", "startupProbe"] as const;
export const PROTOCOLS = ["TCP", "UDP", "SCTP"];
const SOURCES = ["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"];

/** `volumes` are the names of the pod's volumes. */
export function* containerFaults(container: Container, field: string, volumes: (string | undefined)[]): Faults {
  const { name, image = "", imagePullPolicy, ports, env, envFrom, volumeMounts, resources = {} } = container;
  yield* required(name, `${field}.name`);
  yield* nameFaults(name, `${field}.name`, "dnsLabel");
  yield* required(image, `${field}.image`);
  yield* when(image !== image.trim(), `${field}.image`, "begins or ends with a space. Take that out.");
  yield* oneOf(imagePullPolicy, `${field}.imagePullPolicy`, ["Always", "IfNotPresent", "Never"]);
  yield* repeats(ports, `${field}.ports`, "name");
  yield* eachOf(ports, `${field}.ports`, function* (port, place) {
    yield* nameFaults(port.name, `${place}.name`, "port");
    yield* portFaults(port.containerPort, `${place}.containerPort`);
    if (port.hostPort) yield* portFaults(port.hostPort, `${place}.hostPort`);
    yield* oneOf(port.protocol, `${place}.protocol`, PROTOCOLS);
  });
  yield* eachOf(env, `${field}.env`, variableFaults);
  yield* eachOf(envFrom, `${field}.envFrom`, (source, place) =>
    exactlyOne(source, place, ["configMapRef", "secretRef"]),
  );
  yield* repeats(volumeMounts, `${field}.volumeMounts`, "mountPath");
  yield* eachOf(volumeMounts, `${field}.volumeMounts`, function* ({ name: volume, mountPath, subPath = "" }, place) {
    yield* when(!volumes.includes(volume), `${place}.name`, `is "${volume ?? ""}", and the pod has no such volume.`);
    yield* required(mountPath, `${place}.mountPath`);
    yield* when(/^\/|(^|\/)\.\.(\/|$)/.test(subPath), `${place}.subPath`, "must be a relative path with no `..`.");
  });
  yield* resourceFaults(resources, `${field}.resources`);
  for (const kind of PROBES) yield* probeFaults(container[kind], `${field}.${kind}`);
}

function* variableFaults({ name = "", value, valueFrom }: Variable, field: string): Faults {
  // The name is not quoted, because `NAME=secret` is a likely mistake.
  yield* when(!/^[ -<>-~]+$/.test(name), `${field}.name`, "must be printable ASCII with no equals sign.");
  if (!valueFrom) return;
  yield* when(value, field, "has both value and valueFrom. Take one out.");
  yield* exactlyOne(valueFrom, `${field}.valueFrom`, SOURCES);
  for (const kind of ["secretKeyRef", "configMapKeyRef"] as const) {
    const reference = valueFrom[kind];
    if (!reference) continue;
    yield* required(reference.name, `${field}.valueFrom.${kind}.name`);
    yield* nameFaults(reference.name, `${field}.valueFrom.${kind}.name`, "subdomain");
    yield* required(reference.key, `${field}.valueFrom.${kind}.key`);
  }
}

/** An extended resource, such as a GPU, comes in whole units and cannot be overcommitted. */
function isExtended(name: string): boolean {
  return name.includes("/") && !name.includes("kubernetes.io/");
}

function* resourceFaults({ limits = {}, requests = {} }: NonNullable<Container["resources"]>, field: string): Faults {
  for (const [member, amounts] of Object.entries({ limits, requests }))
    for (const [name, quantity] of Object.entries(amounts))
      yield* amountFaults(name, parseQuantity(quantity) ?? 0, `${field}.${member}[${name}]`);
  for (const [name, quantity] of Object.entries(requests)) {
    const [request = 0, limit] = [quantity, limits[name]].map(parseQuantity);
    const place = `${field}.requests[${name}]`;
    if (isExtended(name)) yield* when(request !== limit, place, "needs a limit of the same amount.");
    else
      yield* when(
        request > (limit ?? Infinity),
        place,
        `is ${quantity}, which is above its limit of ${limits[name] ?? ""}.`,
      );
  }
}

function* amountFaults(name: string, amount: number, field: string): Faults {
  const isKnown = name.includes("/")
    ? isQualifiedName(name)
    : /^(cpu|memory|ephemeral-storage|hugepages-.+)$/.test(name);
  yield* when(!isKnown, field, "is no resource. Use cpu, memory, ephemeral-storage, or a name such as nvidia.com/gpu.");
  yield* when(amount < 0, field, "must not be negative.");
  yield* when(isExtended(name) && !Number.isInteger(amount), field, "must be a whole number.");
}

function* probeFaults(probe: Probe | undefined, field: string): Faults {
  if (!probe) return;
  yield* exactlyOne(probe, field, ["exec", "httpGet", "tcpSocket", "grpc"]);
  for (const kind of ["httpGet", "tcpSocket"] as const)
    if (probe[kind]) yield* portFaults(probe[kind].port, `${field}.${kind}.port`);
  const needsOne = !field.endsWith("readinessProbe") && (probe.successThreshold ?? 1) > 1;
  yield* when(needsOne, `${field}.successThreshold`, "must be 1.");
}
