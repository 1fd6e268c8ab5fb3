import { canonical, isUnset, type Json } from "./json.ts";
import { foldCase, isCaseless, type Shape } from "./shape.ts";

/** Azure gives these back in a case of its own, whichever field holds them. */
const ARM_ID_OR_GUID = /^(\/subscriptions\/.*|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})$/i;

/** Says whether Azure's value of a field means the same as the wanted value. */
export function sameScalar(shape: Shape, want: Json, actual: Json | undefined): boolean {
  const have = actual ?? shape.traits?.fallback;
  if (have === undefined) return isUnset(want) || shape.traits?.defaulted === true;
  return comparable(shape, want) === comparable(shape, have);
}

/** Says whether two lists with no objects in them mean the same. */
export function sameScalars({ items = {}, traits }: Shape, want: Json[], have: Json[]): boolean {
  const textOf = (list: Json[]): string => {
    const texts = list.map((item) => comparable(items, item));
    return canonical(traits?.unordered ? texts.sort() : texts);
  };
  return textOf(want) === textOf(have);
}

function comparable(shape: Shape, value: Json): string {
  if (typeof value === "object") return canonical(value);
  if (shape.traits?.quantity) return String(value).replace(/^[\d.]+/, (amount) => String(Number(amount)));
  const ignored = shape.traits?.ignoring;
  const text = ignored === undefined ? String(value) : String(value).replace(new RegExp(ignored, "g"), "");
  if (shape.type === undefined && ARM_ID_OR_GUID.test(text)) return text.toLowerCase();
  return isCaseless(shape) ? foldCase(text) : text;
}
