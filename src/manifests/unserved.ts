import { families } from "../apis/families.ts";
import { at, isObject, type Json, type JsonObject, mergePatch, objectOrEmpty } from "../arm/json.ts";
import type { ServedKind } from "../kind/crd.ts";
import type { Family } from "../kind/family.ts";
import { typeOf } from "./manifest.ts";

/** Which kinds a command serves. */
export interface CheckOptions {
  /** The values of `--skip-kind`: KIND or KIND.GROUP, in any case. */
  skipKinds?: string[];
  /** A command that applies nothing sets this, so that a workload with only a `generateName` is no error. */
  allowGeneratedNames?: boolean;
  /** Returns the reason and the cure if the command cannot act on one of Slipway's kinds. */
  whyNotServed?(kind: ServedKind): string | undefined;
}

/** Returns the family whose upstream operator serves an object's kind, whether or not Slipway does. */
export function upstreamFamilyOf(object: JsonObject): Family | undefined {
  const { apiVersion, group, kind } = typeOf(object);
  return families.find(({ check }) => check.isUpstreamKind((group || apiVersion).toLowerCase(), kind));
}

/** Returns KIND.GROUP. */
export function qualifiedKind(object: JsonObject): string {
  const { group, kind } = typeOf(object);
  return [kind, group].filter(Boolean).join(".");
}

export function isSkipped({ skipKinds = [] }: CheckOptions, object: JsonObject): boolean {
  const names = [typeOf(object).kind, qualifiedKind(object)].map((name) => name.toLowerCase());
  return skipKinds.some((name) => names.includes(name.toLowerCase()));
}

/** Removes the objects of these kinds, each given as KIND.GROUP, also where they are embedded in others. */
export function withoutKinds(objects: JsonObject[], kinds: string[]): JsonObject[] {
  const isKept = (object: unknown): boolean => !isObject(object) || !kinds.includes(qualifiedKind(object));
  return objects.filter(isKept).map((object) => {
    const path = upstreamFamilyOf(object)?.check.embedded?.path;
    const embedded = path && at(object, ...path);
    if (!path || !Array.isArray(embedded)) return object;
    const patch = path.reduceRight<Json>((inner, key) => ({ [key]: inner }), embedded.filter(isKept));
    return mergePatch(object, objectOrEmpty(patch));
  });
}
