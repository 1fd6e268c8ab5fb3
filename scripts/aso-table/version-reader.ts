import { join } from "node:path";
import type { VersionEntry } from "../../src/apis/aso/table/format.ts";
import { type GoField, GoPackage, jsonName } from "./go-package.ts";
import { type TypeList, TypeReader } from "./type-reader.ts";

export interface KindVersion {
  kind: string;
  type: string;
  owner: string | undefined;
  entry: VersionEntry;
}

/** Reads the kinds in one version's folder. A kind that is not an ARM resource is written by hand, and is not found. */
export function readVersion(folder: string, list: TypeList): KindVersion[] {
  const go = { manifest: new GoPackage(folder), arm: new GoPackage(join(folder, "arm")) };
  const { manifest } = go;
  const [specs, statuses] = [new TypeReader(go, list, "spec"), new TypeReader(go, list, "status")];
  return [...manifest.structs.keys()].flatMap((kind) => {
    const [type, apiVersion] = [manifest.constant(kind, "GetType"), manifest.constant(kind, "GetAPIVersion")];
    if (!type || !apiVersion) return [];
    const [spec, status] = [typeAt(manifest, kind, ["Spec"]), typeAt(manifest, kind, ["Status"])];
    const azureName = fieldOf(manifest, spec, "AzureName");
    const secrets = exportsOf(manifest, spec, "Secrets").map(jsonName);
    const configMaps = exportsOf(manifest, spec, "ConfigMaps").map(
      (field) => [jsonName(field), exportedPath(manifest, kind, field)] as const,
    );
    const entry: VersionEntry = {
      apiVersion,
      spec: specs.read(spec),
      status: statuses.read(status),
      azureName: azureName && specs.read(azureName.type, azureName.markers),
      nameFromConfig: fieldOf(manifest, spec, "AzureNameFromConfig") && true,
      fixedName: manifest.constant(kind, "AzureName"),
      undeletable: manifest.method(kind, "GetSupportedOperations").includes("OperationDelete") ? undefined : true,
      secrets: secrets.length > 0 ? secrets : undefined,
      configMaps: configMaps.length > 0 ? Object.fromEntries(configMaps) : undefined,
    };
    return { kind, type, owner: ownerOf(fieldOf(manifest, spec, "Owner")), entry };
  });
}

function fieldOf(go: GoPackage, struct: string, name: string): GoField | undefined {
  return go.structs.get(struct)?.find((field) => field.name === name);
}

function typeAt(go: GoPackage, struct: string, names: string[]): string {
  return names.reduce((type, name) => fieldOf(go, type, name)?.type ?? "", struct);
}

function exportsOf(go: GoPackage, spec: string, destination: string): GoField[] {
  return go.structs.get(typeAt(go, spec, ["OperatorSpec", destination])) ?? [];
}

function ownerOf(field: GoField | undefined): string | undefined {
  return field && (field.tags.kind ? `${field.tags.group}/${field.tags.kind}` : "any");
}

/** Returns the path in the status from which a ConfigMap's value is copied, or "" if ASO has other code for it. */
function exportedPath(go: GoPackage, kind: string, { name }: GoField): string {
  const copy = new RegExp(`ConfigMaps\\.${name}, \\*?\\w+\\.Status\\.([\\w.]+)\\)`);
  const names = copy.exec(go.method(kind, "ExportKubernetesConfigMaps"))?.[1]?.split(".") ?? [];
  const fields = names.map((each, depth) => fieldOf(go, typeAt(go, kind, ["Status", ...names.slice(0, depth)]), each));
  return fields.map((field) => (field ? jsonName(field) : "")).join(".");
}
