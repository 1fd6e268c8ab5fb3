import { allKinds, namesOf } from "../apis/families.ts";
import { crdName, type ServedKind } from "../kind/crd.ts";
import { didYouMean } from "../kind/suggest.ts";
import { explanation, UnknownFieldError } from "../manifests/explain.ts";
import { type Context, UsageError } from "./context.ts";

export interface ExplainFlags {
  apiVersion?: string;
}

export function explain({ print }: Context, target: string, { apiVersion }: ExplainFlags): void {
  const [version, group] = apiVersion?.split("/").reverse() ?? [];
  const { kind, path } = find(target, group);
  const { versions } = kind.definition;
  if (version && !versions.includes(version))
    throw new UsageError(`${crdName(kind.definition)} is served at ${versions.join(", ")} alone.`);
  try {
    print(explanation(kind.definition, version ?? versions[0], path));
  } catch (error) {
    throw error instanceof UnknownFieldError ? new UsageError(error.message) : error;
  }
}

/** A kind's name may have its group, which has dots too, so the longest name that begins the target counts. */
function find(target: string, group: string | undefined): { kind: ServedKind; path: string[] } {
  const candidates = allKinds.filter(({ definition }) => group === undefined || definition.group === group);
  const parts = target.split(".");
  for (let length = parts.length; length > 0; length -= 1) {
    const name = parts.slice(0, length).join(".").toLowerCase();
    const [kind, ...others] = candidates.filter((each) => namesOf(each).includes(name));
    if (kind && others.length === 0) return { kind, path: parts.slice(length) };
    if (kind) {
      const names = [kind, ...others].map(({ definition }) => crdName(definition));
      throw new UsageError(`Several kinds are named ${name}. Give one of: ${names.join(", ")}.`);
    }
  }
  const known = candidates.map(({ definition }) => definition.kind);
  throw new UsageError(
    `Slipway serves no kind ${parts[0]}${group ? ` in ${group}` : ""}.${didYouMean(parts[0] ?? "", known)}`,
  );
}
