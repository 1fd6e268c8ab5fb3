export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: unknown[];
}

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}

/** A Manifest is an object that is only written, so its other fields need no type. */
export type Manifest = KubeObject & Record<string, unknown>;

/** A Resource says where the API server serves one kind. */
export interface Resource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

export interface ObjectName {
  namespace?: string;
  name: string;
}

function core(kind: string, plural: string, namespaced = true): Resource {
  return { apiVersion: "v1", kind, plural, namespaced };
}

export const configMaps = core("ConfigMap", "configmaps");
export const events = core("Event", "events");
export const namespaces = core("Namespace", "namespaces", false);
export const nodes = core("Node", "nodes", false);
export const pods = core("Pod", "pods");
export const secrets = core("Secret", "secrets");

export const serviceAccounts = core("ServiceAccount", "serviceaccounts");
export const volumeClaims = core("PersistentVolumeClaim", "persistentvolumeclaims");
export const persistentVolumes = core("PersistentVolume", "persistentvolumes", false);
export const services = core("Service", "services");
export const ingresses: Resource = { ...core("Ingress", "ingresses"), apiVersion: "networking.k8s.io/v1" };
export const jobs: Resource = { ...core("Job", "jobs"), apiVersion: "batch/v1" };
export const leases: Resource = { ...core("Lease", "leases"), apiVersion: "coordination.k8s.io/v1" };
export const crds: Resource = {
  ...core("CustomResourceDefinition", "customresourcedefinitions", false),
  apiVersion: "apiextensions.k8s.io/v1",
};
export const roles: Resource = { ...core("Role", "roles"), apiVersion: "rbac.authorization.k8s.io/v1" };
export const roleBindings: Resource = { ...roles, kind: "RoleBinding", plural: "rolebindings" };

/** Returns the uid of the owner that is this object's controller. */
export function controllerOf({ metadata }: { metadata: Pick<ObjectMeta, "ownerReferences"> }): string | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller)?.uid;
}

export function keyOf({ namespace, name }: ObjectName): string {
  return `${namespace ?? ""}/${name}`;
}

export function apiPath(apiVersion: string): string {
  return `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion}`;
}

export function pathOf(resource: Resource, { namespace, name }: Partial<ObjectName> = {}): string {
  const scope = resource.namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  const item = name === undefined ? "" : `/${encodeURIComponent(name)}`;
  return `${apiPath(resource.apiVersion)}${scope}/${resource.plural}${item}`;
}
