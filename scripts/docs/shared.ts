import type * as z from "zod";
import { asoContainerGroup } from "../../src/apis/aso/kinds/container-group.ts";
import { secretKey as asoSecretKey, reference } from "../../src/apis/aso/kinds/fields.ts";
import { RESOURCE_GROUP, referenceFields } from "../../src/apis/crossplane/kinds/references.ts";
import { crossplaneResourceGroups } from "../../src/apis/crossplane/kinds/resource-group.ts";
import { SCOPES, secretKey } from "../../src/apis/crossplane/kinds/scope.ts";
import { rayClusterKind } from "../../src/apis/ray/kinds/cluster-definition.ts";
import { rayJobKind } from "../../src/apis/ray/kinds/job-definition.ts";
import { conditionsField } from "../../src/kind/conditions.ts";
import type { ServedKind } from "../../src/kind/crd.ts";

/** A SharedType is used by several kinds. It is described once, and linked to elsewhere. */
export interface SharedType {
  name: string;
  /** This is a path within docs/, with its anchor. */
  place: string;
  /** The page shows the first schema. Any other belongs to the namespaced kinds. */
  schemas: z.ZodType[];
}

const pointers = (suffix: string): z.ZodType[] =>
  SCOPES.map((scope) => referenceFields({ x: RESOURCE_GROUP }, scope)[`x${suffix}`] as z.ZodType);

export const SHARED_TYPES: SharedType[] = [
  { name: "Condition", place: "kinds/README.md#condition", schemas: [conditionsField] },
  { name: "Reference", place: "aso.md#reference", schemas: [reference] },
  { name: "SecretKey", place: "aso.md#secretkey", schemas: [asoSecretKey] },
  { name: "Ref", place: "crossplane.md#ref", schemas: pointers("Ref") },
  { name: "Selector", place: "crossplane.md#selector", schemas: pointers("Selector") },
  { name: "SecretRef", place: "crossplane.md#secretref", schemas: SCOPES.map((scope) => secretKey(scope, "")) },
  { name: "RayCluster spec", place: "kinds/ray-cluster.md#spec", schemas: [rayClusterKind.definition.spec] },
  { name: "RayCluster status", place: "kinds/ray-cluster.md#status", schemas: [rayClusterKind.definition.status] },
  { name: "RayJob spec", place: "kinds/ray-job.md#spec", schemas: [rayJobKind.definition.spec] },
];

/** A dialect's kinds have these fields in common. Their descriptions are taken from the kinds in `from`. */
export interface CommonFields {
  page: string;
  from: ServedKind[];
  spec: string[];
  status: string[];
}

export const COMMON_FIELDS: Record<string, CommonFields | undefined> = {
  aso: {
    page: "aso.md",
    from: [asoContainerGroup],
    spec: ["owner", "azureName", "operatorSpec"],
    status: ["id", "name", "type", "conditions", "slipway"],
  },
  crossplane: {
    page: "crossplane.md",
    from: crossplaneResourceGroups,
    spec: [
      "initProvider",
      "managementPolicies",
      "deletionPolicy",
      "providerConfigRef",
      "writeConnectionSecretToRef",
      "publishConnectionDetailsTo",
    ],
    status: ["atProvider.id", "conditions", "observedGeneration", "lastHandledReconcileAt", "slipway"],
  },
};

/** The members of these fields are not listed. The first repeats `forProvider`, and the second is the operator's own. */
export const NOT_EXPANDED = ["initProvider", "slipway"];

/** If a description names one of these types of Kubernetes, the reference links to it. */
export const KUBERNETES_TYPES =
  /(?<=\bKubernetes )(PodTemplateSpec|Service|ResourceRequirements|SecurityContext|EnvVarSource|EnvVar|EnvFromSource|VolumeMount)\b/g;

/** Returns a link definition, which keeps the long address out of a table. */
export function kubernetesLink(type: string): string {
  return `[${type}]: https://kubernetes.io/docs/reference/generated/kubernetes-api/v1.34/#${type.toLowerCase()}-v1-core`;
}
