import { aso } from "../apis/aso/family.ts";
import { WRITTEN_ANNOTATIONS } from "../apis/aso/kinds/names.ts";
import { capz } from "../apis/capz/family.ts";
import { crossplane } from "../apis/crossplane/family.ts";
import { ray } from "../apis/ray/family.ts";
import type { RayCluster } from "../apis/ray/kinds/cluster-definition.ts";
import { revisionText } from "../apis/ray/kinds/revision.ts";
import type { RayService } from "../apis/ray/kinds/service-definition.ts";
import { PUBLIC_CLOUD } from "../arm/credential.ts";
import { conditionOf } from "../kind/conditions.ts";
import type { Family } from "../kind/family.ts";
import type { CustomObject } from "../kind/object.ts";

/** A setting is an environment variable or a flag. */
export interface SharedSetting {
  name: string;
  /** Both operators have this value by default. Without it, the setting matters only if upstream has it. */
  byDefault?: string;
  /** Slipway has no such setting, and this is what to do instead. */
  instead?: string;
}

/** An operator whose objects can be taken over. */
export interface Upstream {
  /** This is its family's name in `--apis`, which Crossplane's providers share. */
  api: string;
  /** Its record and its policies are named after this. */
  id: string;
  name: string;
  family: Family;
  crds: RegExp;
  /** This matches one of its Deployment's images or names. An admission policy has it too, so it must be valid RE2. */
  program: RegExp;
  /** These decide what becomes of an object, so both operators must agree in them. */
  settings: SharedSetting[];
  /** It cannot work once the operator with this id has gone. */
  needs?: string;
  /** Says why an object cannot change hands at present. `others` are all the operator's objects. */
  unsettled?(object: CustomObject, others: CustomObject[]): string | undefined;
  /** Slipway's operator writes these fields itself, so nothing is lost if upstream's CRD drops them. */
  filledIn?: string[];
  /** The user is told this before objects are handed back. */
  onReturn?: string;
}

export const UNDER_WAY = "An operation on it is under way. Wait for its end.";

const OPERATORS: Upstream[] = [
  {
    api: "capz",
    id: "capz",
    name: "Cluster API Azure",
    family: capz,
    crds: /^(azure|aro)\w+\.\w+\.cluster\.x-k8s\.io$/,
    program: /cluster-api-azure-controller|^capz-controller-manager$/,
    settings: [{ name: "--watch-filter", instead: "Slipway serves every object in its namespaces" }],
    needs: "aso",
    filledIn: ["spec.controlPlaneEndpoint"],
  },
  {
    api: "aso",
    id: "aso",
    name: "Azure Service Operator",
    family: aso,
    crds: /\.azure\.com$/,
    program: /azure-?service-?operator/,
    settings: [
      { name: "AZURE_SUBSCRIPTION_ID" },
      { name: "AZURE_RESOURCE_MANAGER_ENDPOINT", byDefault: PUBLIC_CLOUD.endpoint },
      { name: "DEFAULT_RECONCILE_POLICY", byDefault: "manage" },
      { name: "RECONCILE_POLICY_IF_EXISTS" },
    ],
    unsettled: ({ metadata }) => metadata.annotations?.[WRITTEN_ANNOTATIONS.pollerToken] && UNDER_WAY,
    onReturn: "When ASO starts, it sends a PUT for each resource, which restarts each container group.",
  },
  {
    api: "ray",
    id: "ray",
    name: "KubeRay",
    family: ray,
    crds: /\.ray\.io$/,
    program: /kuberay[/-]operator/,
    settings: [
      { name: "--batch-scheduler", byDefault: "" },
      { name: "CLUSTER_DOMAIN", byDefault: "cluster.local" },
      {
        name: "DELETE_RAYJOB_CR_AFTER_JOB_FINISHES",
        byDefault: "false",
        instead: "give the jobs a deletionStrategy with DeleteSelf",
      },
    ],
    unsettled: (object, others) =>
      object.kind === "RayService" ? comingUpgrade(object as RayService, others) : undefined,
  },
];

export const UPSTREAM_APIS = [...OPERATORS.map(({ api }) => api), "crossplane"];

const PROVIDERS_CRD = /^\w+\.(?:(\w+)\.)?azure\.(?:m\.)?upbound\.io$/;
const FAMILY_PROVIDER = "provider-family-azure";

/** Crossplane has a provider for each service, and these CRDs tell which of them a cluster may have. */
export function upstreamsFor(crdNames: string[]): Upstream[] {
  const services = crdNames.flatMap((name) => (PROVIDERS_CRD.test(name) ? (PROVIDERS_CRD.exec(name)?.[1] ?? "") : []));
  return [...OPERATORS, ...[...new Set(services)].sort().map(providerOf)];
}

/** `service` is empty for the provider that has ResourceGroup and ProviderConfig. */
function providerOf(service: string): Upstream {
  const id = service ? `provider-azure-${service}` : FAMILY_PROVIDER;
  return {
    api: "crossplane",
    id,
    name: `Crossplane's ${id}`,
    family: crossplane,
    // A ProviderConfigUsage is the provider's own note, and is deleted with the object that it concerns.
    crds: new RegExp(`^(?!providerconfigusages\\.)\\w+\\.${service && `${service}\\.`}azure\\.(m\\.)?upbound\\.io$`),
    program: new RegExp(`${id}([^a-z0-9]|$)`),
    settings: [],
    needs: service ? FAMILY_PROVIDER : undefined,
    unsettled: (object) =>
      conditionOf(object, "Ready")?.reason === "Creating" || conditionOf(object, "AsyncOperation")?.reason === "Ongoing"
        ? UNDER_WAY
        : undefined,
  };
}

function comingUpgrade({ metadata, spec, status = {} }: RayService, others: CustomObject[]): string | undefined {
  if (status.pendingServiceStatus?.rayClusterName) return "It is bringing up a new cluster. Wait until that serves.";
  const active = others.find(
    (other): other is RayCluster =>
      other.kind === "RayCluster" &&
      other.metadata.namespace === metadata.namespace &&
      other.metadata.name === status.activeServiceStatus?.rayClusterName,
  );
  if (!active || status.observedGeneration === metadata.generation) return undefined;
  return revisionText(active.spec) === revisionText(spec.rayClusterConfig)
    ? undefined
    : `Its spec has not been carried out, so the pods of ${active.metadata.name} would be replaced. Wait for that.`;
}
