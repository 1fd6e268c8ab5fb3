import { textAt } from "../../../../arm/json.ts";
import type { NodeSelectorRequirement, NodeSelectorTerm, Toleration } from "../../../../kube/api/pod.ts";
import { withoutNulls } from "../kubernetes.ts";
import { type Container, containerFaults, PROBES } from "./container.ts";
import { eachOf, type Faults, oneOf, repeats, required, when } from "./fault.ts";
import { labelFaults, type Metadata, metadataFaults, nameFaults } from "./names.ts";
import { structureFaults } from "./structure.ts";

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

interface PodSpec {
  containers?: Container[];
  initContainers?: Container[];
  volumes?: { name?: string }[];
  restartPolicy?: string;
  dnsPolicy?: string;
  hostname?: string;
  subdomain?: string;
  serviceAccountName?: string;
  nodeSelector?: Record<string, string>;
  tolerations?: (Toleration & { tolerationSeconds?: number })[];
  affinity?: { nodeAffinity?: { [REQUIRED]?: { nodeSelectorTerms?: NodeSelectorTerm[] } } };
}

/** Each kind of volume needs this member. */
const VOLUME_SOURCES = {
  configMap: "name",
  secret: "secretName",
  persistentVolumeClaim: "claimName",
  hostPath: "path",
};

/**
 * Finds what the API server would refuse in a pod or a template of one, apart from its name. It knows the mistakes that
 * are common in manifests, and not every rule, so a pod with no fault may still be refused.
 */
export function* podFaults(pod: object): Faults {
  const given = withoutNulls(pod);
  const misshapen = [...structureFaults(given, "Pod")];
  if (misshapen.length > 0) return yield* misshapen;
  const { metadata, spec = {} } = given as { metadata?: Metadata; spec?: PodSpec };
  yield* metadataFaults(metadata);
  yield* repeats(spec.volumes, "spec.volumes", "name");
  yield* eachOf(spec.volumes, "spec.volumes", volumeFaults);
  yield* containersFaults(spec);
  yield* oneOf(spec.restartPolicy, "spec.restartPolicy", ["Always", "OnFailure", "Never"]);
  yield* oneOf(spec.dnsPolicy, "spec.dnsPolicy", ["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"]);
  yield* nameFaults(spec.hostname, "spec.hostname", "dnsLabel");
  yield* nameFaults(spec.subdomain, "spec.subdomain", "dnsLabel");
  yield* nameFaults(spec.serviceAccountName, "spec.serviceAccountName", "subdomain");
  yield* schedulingFaults(spec);
}

function* containersFaults({ containers = [], initContainers = [], volumes = [] }: PodSpec): Faults {
  const mountable = volumes.map(({ name }) => name);
  yield* repeats(containers, "spec.containers", "name");
  yield* eachOf(containers, "spec.containers", (container, field) => containerFaults(container, field, mountable));
  yield* repeats(initContainers, "spec.initContainers", "name");
  yield* eachOf(initContainers, "spec.initContainers", function* (container, field) {
    yield* containerFaults(container, field, mountable);
    const isTaken = containers.some(({ name }) => name === container.name);
    yield* when(isTaken, `${field}.name`, "is also the name of a container. Rename one.");
    for (const kind of PROBES.filter(() => container.restartPolicy !== "Always"))
      yield* when(container[kind], `${field}.${kind}`, "is only for an init container whose restartPolicy is Always.");
  });
}

function* volumeFaults({ name, ...sources }: { name?: string }, field: string): Faults {
  yield* required(name, `${field}.name`);
  yield* nameFaults(name, `${field}.name`, "dnsLabel");
  const kinds = Object.keys(sources);
  yield* when(kinds.length > 1, field, `has ${kinds.join(" and ")}. Keep one.`);
  for (const [kind, member] of Object.entries(VOLUME_SOURCES))
    if (kinds.includes(kind)) yield* required(textAt(sources, kind, member), `${field}.${kind}.${member}`);
}

function* schedulingFaults({ nodeSelector, tolerations, affinity }: PodSpec): Faults {
  yield* labelFaults(nodeSelector, "spec.nodeSelector");
  yield* eachOf(
    tolerations,
    "spec.tolerations",
    function* ({ key, operator, value, effect, tolerationSeconds }, field) {
      yield* oneOf(operator, `${field}.operator`, ["Equal", "Exists", "Lt", "Gt"]);
      yield* oneOf(effect, `${field}.effect`, ["NoSchedule", "PreferNoSchedule", "NoExecute"]);
      if (operator === "Exists") yield* when(value, `${field}.value`, "cannot be set with the operator Exists.");
      else yield* when(!key, field, "has no key, so its operator must be Exists.");
      const isTimed = tolerationSeconds !== undefined;
      yield* when(isTimed && effect !== "NoExecute", `${field}.tolerationSeconds`, "needs the effect NoExecute.");
    },
  );
  const selector = affinity?.nodeAffinity?.[REQUIRED];
  const terms = `spec.affinity.nodeAffinity.${REQUIRED}.nodeSelectorTerms`;
  if (selector) yield* required(selector.nodeSelectorTerms?.length, terms);
  yield* eachOf(selector?.nodeSelectorTerms, terms, ({ matchExpressions }, field) =>
    eachOf(matchExpressions, `${field}.matchExpressions`, requirementFaults),
  );
}

function* requirementFaults(
  { key, operator = "", values = [] }: Partial<NodeSelectorRequirement>,
  field: string,
): Faults {
  yield* required(key, `${field}.key`);
  yield* required(operator, `${field}.operator`);
  yield* oneOf(operator, `${field}.operator`, ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]);
  if (operator.includes("Exist")) yield* when(values.length, `${field}.values`, `cannot be set with ${operator}.`);
  else yield* required(values.length, `${field}.values`);
}
