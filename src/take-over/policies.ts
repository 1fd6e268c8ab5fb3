import { SCHEMA_TITLE } from "../kind/crd.ts";
import type { CustomObject } from "../kind/object.ts";
import { type Crd, resourceIn, storageVersionOf } from "../kube/api/crd.ts";
import { deployments } from "../kube/api/deployment.ts";
import { crds, keyOf, type ObjectName, pathOf, type Resource } from "../kube/api/object.ts";
import { type KubeClient, KubeError } from "../kube/client.ts";
import { until } from "../kube/until.ts";

/** The command writes as this field manager, by which the policies know it. */
export const FIELD_MANAGER = "slipway-take-over";
const IS_THE_COMMAND = `request.options.?fieldManager.orValue("") == "${FIELD_MANAGER}"`;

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

const frozen = (id: string): string => `${FIELD_MANAGER}-${id}-frozen`;
const stopped = (id: string): string => `${FIELD_MANAGER}-${id}-stopped`;
const swapped = (id: string): string => `${FIELD_MANAGER}-${id}-crds`;

/** Refuses every write to the CRDs' objects but the command's own, so that what it has read of them stays true. */
export async function freeze(kube: KubeClient, id: string, frozenCrds: Crd[]): Promise<void> {
  const resourceRules = frozenCrds.map(({ spec: { group, names } }) => ({
    apiGroups: [group],
    apiVersions: ["*"],
    operations: ["CREATE", "UPDATE", "DELETE"],
    resources: [`${names.plural}/*`, names.plural],
  }));
  await enforce(kube, frozen(id), resourceRules, {
    expression: IS_THE_COMMAND,
    message:
      "`slipway take-over` is moving these objects. Try again when it has ended. If it was stopped, run it again.",
  });
}

export function untilFrozen(kube: KubeClient, id: string, crd: Crd, object: CustomObject): Promise<void> {
  return untilRefused(kube, frozen(id), pathOf(resourceIn(crd, storageVersionOf(crd)), object.metadata), {});
}

export function unfreeze(kube: KubeClient, id: string): Promise<void> {
  return lift(kube, frozen(id));
}

/**
 * Crossplane, Helm, Argo CD or a colleague could otherwise start upstream again, beside Slipway. A provider's next
 * version has another name, so a Deployment is also known by its image.
 */
export async function keepStopped(kube: KubeClient, id: string, program: RegExp, known: ObjectName[]): Promise<void> {
  const isKnown = `request.namespace + "/" + request.name in ${JSON.stringify(known.map(keyOf))}`;
  const images = 'object.spec.?template.?spec.?containers.orValue([]).map(each, each.?image.orValue(""))';
  const hasImage = `${images}.exists(image, image.matches(${JSON.stringify(program.source)}))`;
  const rule = {
    apiGroups: ["apps"],
    apiVersions: ["v1"],
    operations: ["CREATE", "UPDATE"],
    resources: ["deployments", "deployments/scale"],
  };
  await enforce(kube, stopped(id), [rule], {
    expression: `object.?spec.?replicas.orValue(0) == 0 || !(${isKnown} || ${hasImage})`,
    message: "Slipway has taken over this operator's objects. To hand them back, run: slipway take-over --undo",
  });
  for (const name of known)
    if (await kube.get(deployments, name))
      await untilRefused(kube, stopped(id), pathOf(deployments, name), { spec: { replicas: 1 } });
}

/**
 * Refuses to let these CRDs be deleted, owned, or made another operator's. Crossplane restores a provider's CRDs for as
 * long as it runs, and uninstalling an operator may delete its CRDs, and so every object.
 */
export async function keepCrds(kube: KubeClient, id: string, names: string[], installed: string): Promise<void> {
  const rule = {
    apiGroups: ["apiextensions.k8s.io"],
    apiVersions: ["v1"],
    operations: ["CREATE", "UPDATE", "DELETE"],
    resources: [crds.plural],
    resourceNames: names,
  };
  const isSlipways = `object.spec.versions[0].schema.openAPIV3Schema.?title.orValue("") == "${SCHEMA_TITLE}"`;
  const hasNoOwner = "size(object.metadata.?ownerReferences.orValue([])) == 0";
  await enforce(kube, swapped(id), [rule], {
    expression: `${IS_THE_COMMAND} || (request.operation != "DELETE" && ${isSlipways} && ${hasNoOwner})`,
    message: `Slipway has taken over this CRD. To hand it back, run: slipway take-over --undo. To delete it with all its objects, first delete the ${BINDINGS.kind} ${swapped(id)}.`,
  });
  const owner = { apiVersion: "v1", kind: "Namespace", name: "none", uid: "none" };
  await untilRefused(kube, swapped(id), pathOf(crds, { name: installed }), { metadata: { ownerReferences: [owner] } });
}

export async function allowStart(kube: KubeClient, id: string): Promise<void> {
  for (const name of [swapped(id), stopped(id)]) await lift(kube, name);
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

/** An API server takes a moment to heed a new policy, and the dry run of a patch that it forbids shows when it has. */
async function untilRefused(kube: KubeClient, policy: string, path: string, patch: object): Promise<void> {
  const request = { body: patch, contentType: "application/merge-patch+json", query: { dryRun: "All" } };
  const isRefused = (): Promise<boolean> =>
    kube.json("PATCH", path, request).then(
      () => false,
      (error: unknown) => error instanceof KubeError && error.message.includes(policy),
    );
  await until(`the policy ${policy} to take effect`, isRefused);
}

async function lift(kube: KubeClient, name: string): Promise<void> {
  for (const resource of [BINDINGS, POLICIES]) await kube.delete(resource, { name });
}
