import type { Manifest } from "../kube/api/object.ts";

interface PodMutation {
  /** This is the policy's spec, apart from what every such policy shares. */
  policy: { mutations: object[]; matchConstraints?: object; [field: string]: unknown };
  paramRef?: object;
}

export const jsonPatch = (expression: string): object => ({ patchType: "JSONPatch", jsonPatch: { expression } });

/** Returns an admission policy that changes each pod when it is created, and the policy's binding. */
export function podMutationPolicy(name: string, { policy, paramRef }: PodMutation): Manifest[] {
  const common = { apiVersion: "admissionregistration.k8s.io/v1beta1", metadata: { name } };
  const resourceRules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }];
  const matchConstraints = { ...policy.matchConstraints, resourceRules };
  return [
    {
      ...common,
      kind: "MutatingAdmissionPolicy",
      spec: { failurePolicy: "Fail", reinvocationPolicy: "Never", ...policy, matchConstraints },
    },
    { ...common, kind: "MutatingAdmissionPolicyBinding", spec: { policyName: name, paramRef } },
  ];
}
