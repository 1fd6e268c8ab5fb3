import type { CustomObject } from "../kind/object.ts";
import { type Crd, resourceIn, storageVersionOf } from "../kube/api/crd.ts";
import { type ObjectName, pathOf, type Resource } from "../kube/api/object.ts";
import { type KubeClient, KubeError } from "../kube/client.ts";
import { until } from "../kube/until.ts";

/** The command writes as this field manager, by which the freeze knows it. */
export const FIELD_MANAGER = "slipway-take-over";

const API_VERSION = "admissionregistration.k8s.io/v1";
export const POLICIES: Resource = {
  apiVersion: API_VERSION,
  kind: "ValidatingAdmissionPolicy",
  plural: "validatingadmissionpolicies",
  namespaced: false,
};
const BINDINGS: Resource = {
  ...POLICIES,
  kind: "ValidatingAdmissionPolicyBinding",
  plural: "validatingadmissionpolicybindings",
};

const frozen = (api: string): string => `${FIELD_MANAGER}-${api}-frozen`;
const stopped = (api: string): string => `${FIELD_MANAGER}-${api}-stopped`;

/** Refuses every write to the CRDs' objects but the command's own, so that what it has read of them stays true. */
export async function freeze(kube: KubeClient, api: string, crds: Crd[]): Promise<void> {
  const resourceRules = crds.map(({ spec: { group, names } }) => ({
    apiGroups: [group],
    apiVersions: ["*"],
    operations: ["CREATE", "UPDATE", "DELETE"],
    resources: [`${names.plural}/*`, names.plural],
  }));
  await enforce(kube, frozen(api), resourceRules, {
    expression: `request.options.?fieldManager.orValue("") == "${FIELD_MANAGER}"`,
    message:
      "`slipway take-over` is moving these objects. Try again when it has ended. If it was stopped, run it again.",
  });
}

/** An API server takes a moment to heed a new policy, and a dry run of an empty patch shows when it has. */
export async function untilFrozen(kube: KubeClient, api: string, crd: Crd, object: CustomObject): Promise<void> {
  const path = pathOf(resourceIn(crd, storageVersionOf(crd)), object.metadata);
  const request = { body: {}, contentType: "application/merge-patch+json", query: { dryRun: "All" } };
  const isRefused = (): Promise<boolean> =>
    kube.json("PATCH", path, request).then(
      () => false,
      (error: unknown) => error instanceof KubeError && error.message.includes(frozen(api)),
    );
  await until(`writes to ${crd.metadata.name} to be refused`, isRefused);
}

export function unfreeze(kube: KubeClient, api: string): Promise<void> {
  return lift(kube, frozen(api));
}

/** Helm, Argo CD or a colleague could otherwise start upstream again, beside Slipway. */
export async function keepStopped(kube: KubeClient, api: string, operators: ObjectName[]): Promise<void> {
  const names = JSON.stringify(operators.map(({ namespace, name }) => `${namespace}/${name}`));
  const rule = {
    apiGroups: ["apps"],
    apiVersions: ["v1"],
    operations: ["CREATE", "UPDATE"],
    resources: ["deployments", "deployments/scale"],
  };
  await enforce(kube, stopped(api), [{ ...rule, resourceNames: [...new Set(operators.map(({ name }) => name))] }], {
    expression: `!(request.namespace + "/" + request.name in ${names}) || object.spec.?replicas.orValue(0) == 0`,
    message: "Slipway has taken over this operator's objects. To hand them back, run: slipway take-over --undo",
  });
}

export function allowStart(kube: KubeClient, api: string): Promise<void> {
  return lift(kube, stopped(api));
}

async function enforce(kube: KubeClient, name: string, resourceRules: object[], validation: object): Promise<void> {
  const common = { apiVersion: API_VERSION, metadata: { name } };
  const spec = { failurePolicy: "Fail", matchConstraints: { resourceRules }, validations: [validation] };
  await kube.apply({ ...common, kind: POLICIES.kind, spec }, { resource: POLICIES });
  await kube.apply(
    { ...common, kind: BINDINGS.kind, spec: { policyName: name, validationActions: ["Deny"] } },
    { resource: BINDINGS },
  );
}

async function lift(kube: KubeClient, name: string): Promise<void> {
  for (const resource of [BINDINGS, POLICIES]) await kube.delete(resource, { name });
}
