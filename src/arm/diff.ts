import { canonical, isObject, isUnset, type Json, type JsonObject, objectOrEmpty, own } from "./json.ts";
import { fold, isCaseless, isMap, labelledItems, memberPath, memberShape, type Shape } from "./shape.ts";

export interface Change {
  path: string;
  from?: Json;
  to?: Json;
  /** Azure cannot make it in place. */
  immutable: boolean;
}

interface Place {
  shape: Shape;
  path: string;
  immutable: boolean;
}

/**
 * Where Azure differs from what is wanted. Neither side may hold write-only values.
 *
 * A field that only Azure has counts if we `sent` it before, if it is removable, or if it is an extra entry
 * in a list or map that is wanted. Otherwise it is one of Azure's defaults, which change over time.
 */
export function differences(
  shape: Shape,
  wanted: JsonObject,
  actual: JsonObject,
  sent: (path: string) => boolean,
): Change[] {
  const compare = (place: Place, want: Json | undefined, have: Json | undefined): Change[] => {
    if (want === undefined || want === null) return place.shape.traits?.keptIfOmitted ? [] : leftOver(place, have);
    if (Array.isArray(want)) return compareLists(place, want, Array.isArray(have) ? have : []);
    if (isObject(want)) return compareObjects(place, want, objectOrEmpty(have));
    return sameScalar(place.shape, want, have) ? [] : [change(place, have, want)];
  };

  const leftOver = (place: Place, have: Json | undefined): Change[] => {
    const { fallback, removable, immutablePresence } = place.shape.traits ?? {};
    if (immutablePresence && Array.isArray(have) && sent(place.path)) return compareLists(place, [], have);
    // A map's keys count even if their values are empty, as a tag's may be.
    if (isMap(place.shape) && sent(place.path) && Object.keys(objectOrEmpty(have)).length > 0)
      return [change(place, have, undefined)];
    if (fallback === undefined ? isUnset(have) : sameScalar(place.shape, fallback, have)) return [];
    if (removable || (sent(place.path) && !isObject(have))) return [change(place, have, undefined)];
    // An object may mix what we sent with defaults, so its members are judged one by one.
    return isObject(have) && !isMap(place.shape) ? compareObjects(place, {}, have) : [];
  };

  const isAnothers = ({ shape: { traits }, path }: Place, label: string): boolean =>
    traits?.shared ? traits.keptIfOmitted || !sent(`${path}[${label}]`) : (traits?.azureAdds?.includes(label) ?? false);

  const compareObjects = (place: Place, want: JsonObject, have: JsonObject): Change[] => {
    const exact = isMap(place.shape) && !place.shape.traits?.caseless;
    const byKey = (object: JsonObject): Map<string, [string, Json | undefined]> =>
      new Map(Object.entries(object).map((entry) => [exact ? entry[0] : entry[0].toLowerCase(), entry]));
    const [wants, haves] = [byKey(want), byKey(have)];
    return [...new Map([...haves, ...wants])].flatMap(([match, [key, value]]) => {
      const [to, from] = [wants.get(match)?.[1], haves.get(match)?.[1]];
      const member = descend(place, memberShape(place.shape, key), memberPath(place.path, key, value));
      const entryOnOneSide = isMap(place.shape) && (to === undefined) !== (from === undefined);
      return entryOnOneSide ? [change(member, from, to)] : compare(member, to, from);
    });
  };

  const compareLists = (place: Place, want: Json[], have: Json[]): Change[] => {
    const itemShape = place.shape.items ?? {};
    const { immutablePresence } = place.shape.traits ?? {};
    if (immutablePresence && (want.length === 0) !== (have.length === 0))
      return [change({ ...place, immutable: true }, have, want)];
    if (![...want, ...have].some(isObject)) {
      const same = want.length === have.length && want.every((item, index) => sameScalar(itemShape, item, have[index]));
      return same ? [] : [change(place, have, want)];
    }
    const [wants, haves] = [labelledItems(place.shape, want), labelledItems(place.shape, have)];
    const changes = [...new Set([...wants.keys(), ...haves.keys()])].flatMap((label) => {
      const [to, from] = [wants.get(label), haves.get(label)];
      if (to === undefined && isAnothers(place, label)) return [];
      const item = descend(place, itemShape, `${place.path}[${label}]`);
      return to === undefined || from === undefined ? [change(item, from, to)] : compare(item, to, from);
    });
    const reordered = !place.shape.traits?.keyedBy && canonical([...wants.keys()]) !== canonical([...haves.keys()]);
    return changes.length === 0 && reordered ? [change(place, have, want)] : changes;
  };

  return compare({ shape, path: "", immutable: false }, wanted, withoutNamesakes(wanted, actual));
}

/** Paths leave `properties` out, so a pool's `properties.type` having been sent would seem to speak for ARM's own `type`. */
function withoutNamesakes(wanted: JsonObject, actual: JsonObject): JsonObject {
  const settings = objectOrEmpty(wanted.properties);
  const apart = (have: JsonObject, here: JsonObject, elsewhere: JsonObject): JsonObject =>
    Object.fromEntries(
      Object.entries(have).filter(([key]) => own(here, key) !== undefined || own(elsewhere, key) === undefined),
    );
  const envelope = apart(actual, wanted, settings);
  return isObject(envelope.properties)
    ? { ...envelope, properties: apart(envelope.properties, settings, wanted) }
    : envelope;
}

/** The path of every field that a body sets: what `differences` needs to know of it later. */
export function fieldPaths(shape: Shape, value: Json | undefined, path = ""): string[] {
  if (value === undefined || value === null) return [];
  let inner: string[] = [];
  if (Array.isArray(value) && value.some(isObject)) {
    inner = [...labelledItems(shape, value)].flatMap(([label, item]) =>
      fieldPaths(shape.items ?? {}, item, `${path}[${label}]`),
    );
  } else if (isObject(value) && !isMap(shape)) {
    inner = Object.entries(value).flatMap(([key, member]) =>
      fieldPaths(memberShape(shape, key), member, memberPath(path, key, member)),
    );
  }
  return inner.length > 0 ? inner : [path];
}

/** Whether a field, or anything in it, is among `paths`. */
export function among(paths: string[]): (path: string) => boolean {
  return (path) =>
    paths.some((known) => known === path || known.startsWith(`${path}.`) || known.startsWith(`${path}[`));
}

function descend(parent: Place, shape: Shape, path: string): Place {
  return { shape, path, immutable: parent.immutable || shape.traits?.immutable === true };
}

function change({ shape, path, immutable }: Place, from: Json | undefined, to: Json | undefined): Change {
  return { path, from, to, immutable: immutable || holdsImmutable(shape, from) || holdsImmutable(shape, to) };
}

function holdsImmutable(shape: Shape, value: Json | undefined): boolean {
  if (isUnset(value)) return false;
  if (shape.traits?.immutable) return true;
  if (Array.isArray(value)) return value.some((item) => holdsImmutable(shape.items ?? {}, item));
  return Object.entries(objectOrEmpty(value)).some(([key, member]) => holdsImmutable(memberShape(shape, key), member));
}

function sameScalar(shape: Shape, want: Json, actual: Json | undefined): boolean {
  const have = actual ?? shape.traits?.fallback;
  if (have === undefined) return isUnset(want);
  if (typeof want === "object" || typeof have === "object") return canonical(want) === canonical(have);
  if (shape.traits?.quantity) return withoutTrailingZeros(String(want)) === withoutTrailingZeros(String(have));
  return isCaseless(shape) ? fold(String(want)) === fold(String(have)) : String(want) === String(have);
}

function withoutTrailingZeros(quantity: string): string {
  return quantity.replace(/^[\d.]+/, (amount) => String(Number(amount)));
}
