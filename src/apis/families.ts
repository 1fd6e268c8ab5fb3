import type { AzureKind } from "../kind/azure-kind.ts";
import { crdName, type ServedKind } from "../kind/crd.ts";
import { aso } from "./aso/family.ts";
import { KINDS_NOT_SERVED } from "./aso/kinds/not-served.ts";
import { capz } from "./capz/family.ts";
import { crossplane } from "./crossplane/family.ts";
import type { ApiFamily } from "./family.ts";
import { ray } from "./ray/family.ts";
import { slipway } from "./slipway/family.ts";

/** The CRDs, roles, chart, watches, `check`, `status` and the field reference all follow from this list. */
export const families: ApiFamily[] = [aso, crossplane, slipway, capz, ray];

export const allKinds: ServedKind[] = families.flatMap(({ kinds }) => kinds);

/** The operator serves these kinds unless `--apis` chooses others. */
export const defaultKinds = allKinds.filter(({ onRequest }) => !onRequest);

/** Each of these kinds has a page in the manual and an entry in the chart. The others come from ASO's table. */
export const handWrittenKinds = allKinds.filter(({ api, onRequest }) => !onRequest || api !== "aso");

/** Each of these kinds stands for one Azure resource, and is reconciled by the lifecycle. */
export const azureKinds = allKinds.filter((kind): kind is AzureKind => "dialect" in kind);

export function familyOf(kind: ServedKind): ApiFamily | undefined {
  return families.find(({ kinds }) => kinds.includes(kind));
}

interface NamedKind extends Pick<ServedKind, "api" | "onRequest"> {
  definition: Pick<ServedKind["definition"], "group" | "kind" | "plural">;
}

/** Returns the names that kubectl accepts for a kind, in lower case, with and without its group. */
export function namesOf({ definition: { kind, plural, group } }: NamedKind): string[] {
  return [kind.toLowerCase(), plural].flatMap((short) => [short, `${short}.${group}`]);
}

export function answersTo(kind: NamedKind, name: string): boolean {
  return namesOf(kind).includes(name.toLowerCase());
}

export class UnknownApiError extends Error {}

/**
 * A pattern is GROUP/KIND, as in ASO's `crdPattern`. In it `*` stands for any text, and alone for all of ASO's kinds.
 * It is for Crossplane's kinds only if it spells their domain out, so that one copied from ASO takes none of them.
 */
function matchesPattern({ api, definition: { group, kind } }: NamedKind, pattern: string): boolean {
  if (api !== (pattern.toLowerCase().includes("upbound.io/") ? "crossplane" : "aso")) return false;
  if (!/^[\w.*]+\/[\w*]+$|^\*$/.test(pattern)) return false;
  return new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("*", ".*")}$`, "i").test(`${group}/${kind}`);
}

function isChosenBy(kind: NamedKind, name: string): boolean {
  if (matchesPattern(kind, name)) return true;
  // Upstream's operator may be serving such a kind, so no name that is also in use for other kinds chooses it.
  if (kind.onRequest) return name.includes(".") && answersTo(kind, name);
  return kind.api === name.toLowerCase() || answersTo(kind, name);
}

/** Returns the kinds that `--apis` selects by patterns, and by the names of families and of single kinds. */
export function selectKinds(names?: string[]): ServedKind[] {
  if (!names) return defaultKinds;
  const unknown = names.find((name) => !allKinds.some((kind) => isChosenBy(kind, name)));
  if (unknown === undefined) return allKinds.filter((kind) => names.some((name) => isChosenBy(kind, name)));
  const refused = KINDS_NOT_SERVED.find((kind) => isChosenBy({ ...kind, api: "aso", onRequest: true }, unknown));
  if (refused) throw new UnknownApiError(`"${unknown}" is not served. ${refused.why}`);
  const meant = allKinds.filter((kind) => answersTo(kind, unknown)).map(({ definition }) => crdName(definition));
  if (meant.length > 0) throw new UnknownApiError(`"${unknown}" needs its group. Give ${meant.join(" or ")}.`);
  const known = new Set([
    ...families.flatMap(({ kinds }) => kinds[0]?.api ?? []),
    ...defaultKinds.map(({ definition }) => definition.kind),
  ]);
  const cure = `Choose from: ${[...known].join(", ")}. ASO's other kinds take a pattern, such as keyvault.azure.com/*.`;
  throw new UnknownApiError(`"${unknown}" is not a dialect or kind. ${cure}`);
}
