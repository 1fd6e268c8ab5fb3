import type { Manifest } from "../kube/api/object.ts";
import { NODE_VOLUMES } from "./layout.ts";
import { jsonPatch, podMutationPolicy } from "./pod-mutation.ts";

/** These are JSON patches, since an apply configuration fails for a pod that legally names a variable twice. */
function containerMutations(field: "containers" | "initContainers", mustPull: boolean): object[] {
  const changes = {
    "resources/requests": '{"cpu": "0", "memory": "0"}',
    imagePullPolicy: mustPull ? '"IfNotPresent"' : 'c.imagePullPolicy == "Never" ? "Never" : "IfNotPresent"',
  };
  return Object.entries(changes).map(([path, value]) => {
    const patch = `JSONPatch{op: "add", path: "/spec/${field}/" + string(i) + "/${path}", value: ${value}}`;
    return jsonPatch(`object.spec.?${field}.orValue([]).transformList(i, c, ${patch})`);
  });
}

/**
 * Lets pods that are sized for the cloud start on one small node, and loaded `:latest` images start with no registry. A
 * guest's nodes `mustPull` even a loaded image from the mirror, so there the policy `Never` is replaced too.
 */
export function singleMachinePolicy(mustPull: boolean): Manifest[] {
  const mutations = [...containerMutations("containers", mustPull), ...containerMutations("initContainers", mustPull)];
  return podMutationPolicy("slipway-fit-on-one-machine", { policy: { mutations } });
}

/** The path must be exactly three levels down, because anything deeper could be a link that a container has made. */
const OWN_FOLDER = `path.matches("^${NODE_VOLUMES}(/[a-z0-9-]+){3}$")`;

const CONTAINERS = ["containers", "initContainers", "ephemeralContainers"]
  .map((field) => `object.spec.?${field}.orValue([])`)
  .join(" + ");

/** Each CEL rule must hold for a pod or a volume. Its key says what the rule refuses, for the message. */
const HOST_RULES = {
  "privileged containers": `(${CONTAINERS}).all(c, !c.?securityContext.?privileged.orValue(false))`,
  "capabilities that reach the host's files": `(${CONTAINERS}).all(c, c.?securityContext.?capabilities.?add.orValue([])
    .all(name, !name.matches("(?i)^(CAP_)?(ALL|SYS_ADMIN|DAC_READ_SEARCH)$")))`,
  "hostPID pods": "!object.spec.?hostPID.orValue(false)",
  "hostPath volumes": `object.spec.?volumes.orValue([])
    .all(v, !has(v.hostPath) || v.hostPath.${OWN_FOLDER})`,
  "hostPath and local PersistentVolumes": `!has(object.spec.local) && (!has(object.spec.hostPath) || object.spec.hostPath.${OWN_FOLDER})`,
};

/** When real root starts the cluster, a container's root has root's rights over any host file that it can reach. */
export function hostProtectionPolicy(enforced: boolean): Manifest[] {
  const common = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name: "slipway-guard-the-host" } };
  const rule = (operation: string, resources: string[]): object => ({
    apiGroups: [""],
    apiVersions: ["v1"],
    operations: [operation],
    resources,
  });
  return [
    {
      ...common,
      kind: "ValidatingAdmissionPolicy",
      spec: {
        failurePolicy: "Fail",
        matchConstraints: {
          resourceRules: [rule("CREATE", ["pods", "persistentvolumes"]), rule("UPDATE", ["pods/ephemeralcontainers"])],
        },
        validations: Object.entries(HOST_RULES).map(([what, expression]) => ({
          expression,
          message: `This cluster was started by root, so it refuses ${what}. Allow them with: slipway up --allow-privileged`,
        })),
      },
    },
    {
      ...common,
      kind: "ValidatingAdmissionPolicyBinding",
      spec: { policyName: common.metadata.name, validationActions: [enforced ? "Deny" : "Audit"] },
    },
  ];
}
