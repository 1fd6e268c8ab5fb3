import type { Manifest } from "../kube/api/object.ts";
import { NODE_NAME } from "./layout.ts";
import { jsonPatch, podMutationPolicy } from "./pod-mutation.ts";

/** A pod or a namespace with this label set to `true` is scheduled as it is written. */
const KEEP_SCHEDULING = "slipway.dev/keep-scheduling";
/** A pod that the policy has changed has this label, and an annotation of the same name that lists what it lost. */
export const LEFT_OUT = "slipway.dev/left-out";

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const CONTAINER_FIELDS = ["containers", "initContainers"];

/** Each field of a pod's spec is removed if its CEL condition holds. The policy's `params` is the Node. */
const UNMET_FIELDS = {
  nodeSelector: `object.spec.?nodeSelector.orValue({}).exists(key, value,
    !(key in params.metadata.labels) || params.metadata.labels[key] != value)`,
  ...Object.fromEntries(
    ["nodeAffinity", "podAffinity", "podAntiAffinity"].map((kind) => [
      `affinity.${kind}`,
      `object.spec.?affinity.?${kind}.?${REQUIRED}.hasValue()`,
    ]),
  ),
  topologySpreadConstraints: `object.spec.?topologySpreadConstraints.orValue([])
    .exists(each, each.whenUnsatisfiable == "DoNotSchedule" && !(each.topologyKey in params.metadata.labels))`,
  runtimeClassName: "has(object.spec.runtimeClassName)",
  resourceClaims: "has(object.spec.resourceClaims)",
};

/** An extended resource has a domain in its name. One that the node has been given is left to the scheduler. */
const LACKS = '(name.contains("/") && (!(name in params.status.capacity) || params.status.capacity[name] == "0"))';

const containersIn = (field: string): string => `object.spec.?${field}.orValue([])`;

/** Returns an expression for the names of all that is left out, with spaces between them. */
function leftOutNames(): string {
  const resources = CONTAINER_FIELDS.map(
    (field) => `${containersIn(field)}.map(c, c.?resources.?limits.orValue({}).filter(name, ${LACKS}).join(" "))`,
  );
  const fields = Object.entries(UNMET_FIELDS).map(([field, unmet]) => `[${unmet} ? "${field}" : ""]`);
  return `(${[...resources, ...fields].join(" + ")}).filter(name, name != "").join(" ")`;
}

function marks(): object[] {
  const values = { labels: '"true"', annotations: "variables.leftOut" };
  return Object.entries(values).map(([field, value]) =>
    jsonPatch(`has(object.metadata.${field})
      ? [JSONPatch{op: "add", path: "/metadata/${field}/" + jsonpatch.escapeKey("${LEFT_OUT}"), value: ${value}}]
      : [JSONPatch{op: "add", path: "/metadata/${field}", value: {"${LEFT_OUT}": ${value}}}]`),
  );
}

function containerMutations(field: string): object[] {
  const each = (member: string, change: string): object =>
    jsonPatch(`${containersIn(field)}.transformList(i, c, c.?resources.?${member}.hasValue(),
      JSONPatch{path: "/spec/${field}/" + string(i) + "/resources/${member}", ${change}})`);
  const without = (member: string): object =>
    each(member, `op: "add", value: c.resources.${member}.transformMap(name, amount, !${LACKS}, amount)`);
  return [without("limits"), without("requests"), each("claims", 'op: "remove"')];
}

/**
 * Lets Ray's pods start on a machine that has no GPUs and no node pools. The operator has by then written the GPUs into
 * `ray start`, so Ray schedules its tasks as it would in the cloud. Tolerations keep no pod off a node, so they stay.
 */
export function rayOnOneMachinePolicy(): Manifest[] {
  const notKept = { matchExpressions: [{ key: KEEP_SCHEDULING, operator: "NotIn", values: ["true"] }] };
  // A RayJob's submitter has none of Ray's labels, so it is known by a variable.
  const isRay = `object.metadata.?labels["ray.io/cluster"].hasValue() ||
    object.spec.?containers.orValue([]).exists(c, c.?env.orValue([]).exists(v, v.?name.orValue("") == "RAY_JOB_SUBMISSION_ID"))`;
  const removals = Object.entries(UNMET_FIELDS).map(([field, unmet]) =>
    jsonPatch(`${unmet} ? [JSONPatch{op: "remove", path: "/spec/${field.replace(".", "/")}"}] : []`),
  );
  return podMutationPolicy("slipway-ray-on-one-machine", {
    policy: {
      paramKind: { apiVersion: "v1", kind: "Node" },
      matchConstraints: { namespaceSelector: notKept, objectSelector: notKept },
      matchConditions: [{ name: "is-ray-and-asks-too-much", expression: `(${isRay}) && ${leftOutNames()} != ""` }],
      variables: [{ name: "leftOut", expression: leftOutNames() }],
      mutations: [...marks(), ...CONTAINER_FIELDS.flatMap(containerMutations), ...removals],
    },
    paramRef: { name: NODE_NAME, parameterNotFoundAction: "Allow" },
  });
}
