import { asoContainerGroup } from "./aso/container-group.ts";
import { asoResourceGroup } from "./aso/resource-group.ts";
import type { AzureKind } from "./azure-kind.ts";

export const azureKinds: AzureKind[] = [asoResourceGroup, asoContainerGroup];

/** What a user may call a kind: as kubectl would, with or without its group. */
export function answersTo({ definition }: AzureKind, name: string): boolean {
  const names = [definition.kind, definition.plural].flatMap((short) => [short, `${short}.${definition.group}`]);
  return names.some((known) => known.toLowerCase() === name.toLowerCase());
}

export class UnknownApiError extends Error {}

/** The kinds that a list of dialects and single kinds stands for. With no list, all. */
export function selectKinds(names?: string[]): AzureKind[] {
  const matches = (kind: AzureKind, name: string): boolean =>
    kind.dialect.name === name.toLowerCase() || answersTo(kind, name);
  const unknown = names?.find((name) => !azureKinds.some((kind) => matches(kind, name)));
  if (unknown !== undefined) {
    const known = new Set([
      ...azureKinds.map(({ dialect }) => dialect.name),
      ...azureKinds.map(({ definition }) => definition.kind),
    ]);
    throw new UnknownApiError(`"${unknown}" is not a dialect or kind. Choose from: ${[...known].join(", ")}.`);
  }
  return azureKinds.filter((kind) => names?.some((name) => matches(kind, name)) ?? true);
}
