import { sameScalar, sameScalars } from "./equality.ts";
import type { SentFields } from "./fields.ts";
import { isInside } from "./id.ts";
import { canonical, isObject, isUnset, type Json, type JsonObject, objectOrEmpty, own, textAt } from "./json.ts";
import type { ResourceType } from "./resource-type.ts";
import { withoutSecrets } from "./secrets.ts";
import { isMap, labelledItems, memberPath, memberShape, type Shape } from "./shape.ts";
import { ENVELOPE_FILLED, isReadOnly, withoutEnvelope, writable } from "./writable.ts";

/** Neither value holds a write-only one. */
export interface Change {
  path: string;
  from?: Json;
  to?: Json;
  /** Azure cannot make it in place. */
  immutable: boolean;
}

export interface MergeInputs {
  /** What the manifest sets, with its secrets. */
  wanted: JsonObject;
  /** What Azure has, without secrets. */
  actual: JsonObject;
  /** What the manifest set when it was last written. */
  sent: SentFields;
  /** Whether Azure is known to answer a write with this difference, so that it is no reason for another. */
  isIgnored?: (change: Change) => boolean;
  /** Whether a child resource has an object of its own, and so stays when its parent's body drops it. */
  hasObject?: (id: string) => boolean;
}

export interface Merge {
  /** The PUT. It differs from what Azure has in `changes` and `ignored`, and in nothing else that Azure shows. */
  body: JsonObject;
  changes: Change[];
  ignored: Change[];
}

/**
 * Azure's writable fields, plus the manifest, minus what was sent before and the manifest no longer has.
 * One walk gives both the plan and the body, so the two cannot disagree.
 */
export function threeWayMerge(type: ResourceType, inputs: MergeInputs): Merge {
  const { wanted, actual, isIgnored = () => false, hasObject = () => false } = inputs;
  const named = Object.entries(wanted).filter(([key]) => ENVELOPE_FILLED.includes(key.toLowerCase()));
  const settings = Object.fromEntries(Object.entries(wanted).filter(([key]) => !named.some(([name]) => name === key)));
  const root = { shape: type.shape, path: "", immutable: false };
  const { value, changes } = new Merger(type, { ...inputs, isIgnored, hasObject }).merge(
    root,
    settings,
    withoutEnvelope(actual),
  );
  return {
    body: { ...Object.fromEntries(named), ...objectOrEmpty(value) },
    changes: changes.filter((change) => !isIgnored(change)),
    ignored: changes.filter(isIgnored),
  };
}

interface Place {
  shape: Shape;
  path: string;
  immutable: boolean;
  /** It lies in an item of a list that the manifest sets. */
  inItem?: boolean;
  /** What Azure has here belongs to a value that is being replaced. */
  stale?: boolean;
}

interface Merged {
  value?: Json;
  changes: Change[];
}

/** A member of an object, or an item of a list, on both sides. */
interface Pair {
  key: string;
  place: Place;
  want: Json | undefined;
  have: Json | undefined;
}

const NOTHING: Merged = { changes: [] };

class Merger {
  constructor(
    private readonly type: ResourceType,
    private readonly inputs: Required<MergeInputs>,
  ) {}

  merge(place: Place, want: Json | undefined, have: Json | undefined): Merged {
    const { traits = {} } = place.shape;
    if (want === undefined || want === null) return this.#leftOut(place, have);
    if (traits.writeOnly) return { value: want, changes: [] };
    if (traits.defaulted && (want === 0 || want === "")) return this.#keep(place, have);
    if (Array.isArray(want)) return this.#list(place, want, Array.isArray(have) ? have : []);
    if (!isObject(want)) return this.#scalar(place, want, have);
    if (traits.link && isUnset(want)) return isUnset(have) ? NOTHING : removal(place, have);
    return isKeyedObject(place.shape)
      ? this.#map(place, want, objectOrEmpty(have))
      : this.#object(place, want, objectOrEmpty(have));
  }

  /**
   * In a type that is not known, a field that Azure does not show may default to true, as `allowSharedKeyAccess` does.
   * So `false` or 0 there is sent once.
   */
  #scalar(place: Place, want: Json, have: Json | undefined): Merged {
    const isUnknown = this.type.apiVersions.length === 0 && place.shape.type === undefined;
    const isUnsent = have === undefined && want !== "" && !this.inputs.sent.has(place.path, { anyCase: true });
    return isUnknown && isUnsent ? addition(place, want) : mergeScalar(place, want, have);
  }

  #keep({ shape }: Place, have: Json | undefined): Merged {
    return have === undefined || have === null ? NOTHING : { value: writable(this.type, shape, have), changes: [] };
  }

  /** Whether a field that the manifest lacks is ours all the same, and so has to go. */
  #isOurs({ shape, path, inItem, stale }: Place, have: Json): boolean {
    const { sent } = this.inputs;
    if (stale || (inItem && shape.traits?.removable)) return true;
    return typeof have === "object" ? sent.hasWithin(path) : sent.has(path, { anyCase: true });
  }

  #leftOut(place: Place, have: Json | undefined): Merged {
    const { traits = {} } = place.shape;
    if (have === undefined || have === null || traits.keptIfOmitted) return NOTHING;
    const ours = this.#isOurs(place, have);
    if (traits.writeOnly) return place.inItem || ours ? NOTHING : this.#keep(place, have);
    if (isObject(have) && !isKeyedObject(place.shape)) return this.#leftOutObject(place, have, ours);
    if (!ours || traits.defaulted) return this.#keep(place, have);
    if (typeof have === "object") return this.#leftOutCollection(place, have);
    return isDefault(place.shape, have) ? this.#keep(place, have) : { ...removal(place, have), value: traits.fallback };
  }

  /** An object may mix our members with others', so they are judged one by one, unless the rest cannot stand alone. */
  #leftOutObject(place: Place, have: JsonObject, ours: boolean): Merged {
    const { required = [], traits } = place.shape;
    if (ours && traits?.removable) return isUnset(have) ? NOTHING : removal(place, have);
    const { value, changes } = this.#object(place, {}, have);
    if (changes.length === 0) return { value, changes };
    const rest = objectOrEmpty(value);
    const isBroken = required.some((key) => own(have, key) !== undefined && own(rest, key) === undefined);
    if (isBroken && place.path !== "") return removal(place, have);
    return { value: Object.keys(rest).length > 0 ? rest : undefined, changes };
  }

  /** Many services keep a collection that a PUT leaves out, so one that they may is sent empty. */
  #leftOutCollection(place: Place, have: Json[] | JsonObject): Merged {
    const { type, traits = {} } = place.shape;
    if (Object.keys(have).length === 0) return type === "object" ? NOTHING : this.#keep(place, have);
    const empty = Array.isArray(have) ? [] : {};
    const hasChildren = Object.values(have).some((item) => this.#childId(item));
    const merged =
      hasChildren || (traits.shared ?? traits.azureAdds ?? traits.immutablePresence)
        ? Array.isArray(have)
          ? this.#list(place, undefined, have)
          : this.#map(place, undefined, have)
        : { ...removal(place, have), value: empty };
    const isEmpty = canonical(merged.value) === canonical(empty);
    return isEmpty && type !== undefined && !traits.sentEmpty ? { changes: merged.changes } : merged;
  }

  #object(place: Place, want: JsonObject, have: JsonObject): Merged {
    const pairs = pairsOf(place, want, have).filter(
      (pair) => pair.want !== undefined || !isReadOnly(this.type, place.shape, pair.key),
    );
    const mergeOf = (pair: Pair): Merged =>
      pair.want === undefined && place.path === "" && this.#hasNamesake(pair.key)
        ? this.#keep(pair.place, pair.have)
        : this.merge(pair.place, pair.want, pair.have);
    const first = pairs.map((pair) => [pair, mergeOf(pair)] as const);
    const reset = first.flatMap(([pair, merged]) =>
      this.#differs(merged) ? (pair.place.shape.traits?.resets ?? []) : [],
    );
    return gathered(
      first.map(([pair, merged]) =>
        pair.want === undefined && reset.includes(pair.key)
          ? [pair, this.#leftOut({ ...pair.place, stale: true }, pair.have)]
          : [pair, merged],
      ),
    );
  }

  /** Paths leave `properties` out, so `properties.sku` having been sent would seem to speak for the `sku` beside it. */
  #hasNamesake(key: string): boolean {
    const { wanted } = this.inputs;
    return key !== "properties" && (own(wanted, key) ?? own(objectOrEmpty(wanted.properties), key)) !== undefined;
  }

  /** A map's keys count even if their values are empty, as a tag's may be. */
  #map(place: Place, want: JsonObject | undefined, have: JsonObject): Merged {
    const entry = (pair: Pair): Merged => {
      if (pair.want !== undefined && pair.have === undefined && !pair.place.shape.traits?.writeOnly)
        return addition(pair.place, pair.want);
      if (pair.want !== undefined) return this.merge(pair.place, pair.want, pair.have);
      const wasSent = this.inputs.sent.has(pair.place.path, { anyCase: place.shape.traits?.caseless });
      return isAnothers(place, pair.key, want, wasSent)
        ? this.#keep(pair.place, pair.have)
        : removal(pair.place, pair.have);
    };
    return gathered(pairsOf(place, want ?? {}, have).map((pair) => [pair, entry(pair)]));
  }

  #list(place: Place, wanted: Json[] | undefined, have: Json[]): Merged {
    const [want, { traits = {} }] = [wanted ?? [], place.shape];
    if (traits.immutablePresence && (want.length === 0) !== (have.length === 0))
      return { value: want, changes: [change({ ...place, immutable: true }, have, want)] };
    if (![...want, ...have].some(isObject)) return mergeScalars(place, want, have);

    const [wants, haves] = [labelledItems(place.shape, want), labelledItems(place.shape, have)];
    const items = [...new Set([...wants.keys(), ...haves.keys()])].map((key): [string, Merged] => {
      const item = { ...descend(place, place.shape.items ?? {}, `${place.path}[${key}]`), inItem: true };
      const [to, from] = [wants.get(key), haves.get(key)];
      if (to !== undefined) return [key, from === undefined ? addition(item, to) : this.#item(place, item, to, from)];
      if (traits.keptIfOmitted) return [key, NOTHING];
      const [wasSent, child] = [this.inputs.sent.hasWithin(item.path), this.#childId(from)];
      const isKept = child ? !wasSent || this.inputs.hasObject(child) : isAnothers(place, key, wanted, wasSent);
      return [key, isKept ? this.#keep(item, from) : removal(item, from)];
    });
    const changes = items.flatMap(([, merged]) => merged.changes);
    // Azure's order stands where order means nothing, since even that change would make a new revision of an app.
    const order = [...haves.keys()];
    const isSet = traits.keyedBy !== undefined || have.some((item) => this.#childId(item));
    if (changes.length === 0 && isSet) items.sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
    const value = items.flatMap(([, merged]) => (merged.value === undefined ? [] : [merged.value]));
    const reordered = !isSet && canonical([...wants.keys()]) !== canonical(order);
    return { value, changes: changes.length === 0 && reordered ? [change(place, have, want)] : changes };
  }

  /** The id of an item that is a resource of its own within this one, as a route is within its table. */
  #childId(item: Json | undefined): string | undefined {
    const [id, parent] = [textAt(item, "id"), textAt(this.inputs.actual, "id")];
    return id && parent && isInside(id, parent) ? id : undefined;
  }

  /** An item that is known only by its position, and differs, may be another one altogether. It lends us nothing. */
  #item(list: Place, item: Place, want: Json, have: Json): Merged {
    const merged = this.merge(item, want, have);
    const isNamed = list.shape.traits?.keyedBy !== undefined || textAt(want, "name") !== undefined;
    return isNamed || !this.#differs(merged) ? merged : this.merge({ ...item, stale: true }, want, have);
  }

  #differs({ changes }: Merged): boolean {
    return changes.some((one) => !this.inputs.isIgnored(one));
  }
}

/** Where a field is not known, neither is its default, which may be something other than false or zero. */
function isDefault(shape: Shape, have: Json): boolean {
  const fallback = shape.traits?.fallback;
  if (fallback !== undefined) return sameScalar(shape, fallback, have);
  return isUnset(have) && (have === "" || shape.type !== undefined);
}

function isKeyedObject(shape: Shape): boolean {
  return isMap(shape) || shape.traits?.shared === true;
}

/** Whether an entry that only Azure has stays in a collection. `want` is absent if the manifest has no such collection. */
function isAnothers({ shape }: Place, key: string, want: Json[] | JsonObject | undefined, wasSent: boolean): boolean {
  const { shared, children } = shape.traits ?? {};
  if (isAddedByAzure(shape, key)) return true;
  const isCleared = want !== undefined && Object.keys(want).length === 0 && !children;
  return shared === true && !wasSent && !isCleared;
}

function isAddedByAzure({ traits }: Shape, key: Json): boolean {
  return traits?.azureAdds !== undefined && typeof key === "string" && new RegExp(traits.azureAdds).test(key);
}

function pairsOf(place: Place, want: JsonObject, have: JsonObject): Pair[] {
  const exact = isKeyedObject(place.shape) && !place.shape.traits?.caseless;
  const byKey = (object: JsonObject): Map<string, [string, Json]> =>
    new Map(
      Object.entries(object).flatMap(([key, value]) =>
        value === undefined || value === null ? [] : [[exact ? key : key.toLowerCase(), [key, value]] as const],
      ),
    );
  const [wants, haves] = [byKey(want), byKey(have)];
  return [...new Map([...haves, ...wants])].map(([match, [key, value]]) => ({
    key,
    place: descend(place, memberShape(place.shape, key), memberPath(place.path, key, value)),
    want: wants.get(match)?.[1],
    have: haves.get(match)?.[1],
  }));
}

function gathered(members: (readonly [Pair, Merged])[]): Merged {
  const kept = members.filter(([, { value }]) => value !== undefined);
  return {
    value: Object.fromEntries(kept.map(([{ key }, { value }]) => [key, value])),
    changes: members.flatMap(([, { changes }]) => changes),
  };
}

function mergeScalar(place: Place, want: Json, have: Json | undefined): Merged {
  if (!sameScalar(place.shape, want, have)) return { value: want, changes: [change(place, have, want)] };
  // AKS has refused `scaleSetPriority: Regular`, as a change, for a pool that shows none.
  const isImplied = place.shape.traits?.fallback !== undefined && place.shape.traits.shownIfSent;
  return { value: have ?? (isImplied ? undefined : want), changes: [] };
}

function mergeScalars(place: Place, want: Json[], have: Json[]): Merged {
  // Of a list of secrets, only the length can be compared.
  if (place.shape.items?.traits?.writeOnly)
    return { value: want, changes: want.length === have.length ? [] : [change(place, have, want)] };
  const added = have.filter((item) => isAddedByAzure(place.shape, item) && !want.includes(item));
  const value = [...want, ...added];
  return sameScalars(place.shape, value, have)
    ? { value: have, changes: [] }
    : { value, changes: [change(place, have, value)] };
}

function descend(parent: Place, shape: Shape, path: string): Place {
  return { ...parent, shape, path, immutable: parent.immutable || shape.traits?.immutable === true };
}

function addition(place: Place, want: Json): Merged {
  return { value: want, changes: [change(place, undefined, want)] };
}

function removal(place: Place, have: Json | undefined): Merged {
  return { changes: [change(place, have, undefined)] };
}

function change({ shape, path, immutable }: Place, from: Json | undefined, wanted: Json | undefined): Change {
  const to = withoutSecrets(shape, wanted);
  return { path, from, to, immutable: immutable || holdsImmutable(shape, from) || holdsImmutable(shape, to) };
}

function holdsImmutable(shape: Shape, value: Json | undefined): boolean {
  if (isUnset(value)) return false;
  if (shape.traits?.immutable) return true;
  if (Array.isArray(value)) return value.some((item) => holdsImmutable(shape.items ?? {}, item));
  return Object.entries(objectOrEmpty(value)).some(([key, member]) => holdsImmutable(memberShape(shape, key), member));
}
