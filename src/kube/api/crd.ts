import type { KubeObject, Resource } from "./object.ts";

export interface CrdVersion {
  name: string;
  served: boolean;
  storage: boolean;
  schema?: { openAPIV3Schema: object };
  subresources?: object;
}

export interface Crd extends KubeObject {
  spec: {
    group: string;
    names: { kind: string; plural: string };
    scope: string;
    conversion?: { strategy: string };
    versions: CrdVersion[];
  };
  status?: { storedVersions?: string[] };
}

export function storageVersionOf({ spec }: Crd): string {
  return spec.versions.find(({ storage }) => storage)?.name ?? "";
}

export function servedVersionsOf({ spec }: Crd): string[] {
  return spec.versions.filter(({ served }) => served).map(({ name }) => name);
}

export function resourceIn({ spec: { group, names, scope } }: Crd, version: string): Resource {
  return {
    apiVersion: `${group}/${version}`,
    kind: names.kind,
    plural: names.plural,
    namespaced: scope === "Namespaced",
  };
}
