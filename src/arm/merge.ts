import { sameScalar, sameScalars } from "./equality.ts";
import { SentFields } from "./fields.ts";
import { isInside } from "./id.ts";
import { canonical, isObject, isUnset, type Json, type JsonObject, objectOrEmpty, omit, own, textAt } from "./json.ts";
import { ENVELOPE_FILLED, type ResourceType } from "./resource-type.ts";
import { withoutSecrets } from "./secrets.ts";
import { isMap, labelledItems, memberPath, memberShape, type Shape } from "./shape.ts";
import { isReadOnly, withoutEnvelope, writable } from "./writable.ts";

/** A field that a write changes. Write-only values are left out of both `from` and `to`. */
export interface Change {
  path: string;
  from?: Json;
  to?: Json;
  /** Azure cannot make the change in place, so the resource would have to be replaced. */
  immutable: boolean;
}

export interface MergeInputs {
  /** This is the desired body, with its secrets. */
  wanted: JsonObject;
  /** This is the observed body, without secrets. */
  actual: JsonObject;
  /** This is the observed body of the resource's parent, if it has been read. */
  parent?: JsonObject;
  /** These are the fields that the manifest set when it was last written. */
  sent: SentFields;
  /** Says whether Azure is known to show this difference even after a write, so that it is no reason for another. */
  isIgnored?: (change: Change) => boolean;
  /** Says whether a child resource has a Kubernetes object of its own, and so stays when its parent's body drops it. */
  hasObject?: (id: string) => boolean;
}

export interface Merge {
  /** The body of the PUT differs from what Azure shows only in `changes` and `ignored`. */
  body: JsonObject;
  changes: Change[];
  ignored: Change[];
}

/**
 * Merges as `kubectl apply` does: Azure's writable fields, plus the manifest, minus what was sent before and the
 * manifest no longer has. One walk gives both the plan and the body, so the two cannot disagree.
 */
export function threeWayMerge(type: ResourceType, inputs: MergeInputs): Merge {
  const { actual, isIgnored = () => false, hasObject = () => false } = inputs;
  const sent = type.chosenPath ? inputs.sent.renamed((path) => type.chosenPath?.(path, actual) ?? path) : inputs.sent;
  const wanted = type.withChosenValues?.(inputs.wanted, { ...inputs, sent }) ?? inputs.wanted;
  const settings = omit(wanted, ENVELOPE_FILLED);
  const envelope = Object.entries(wanted).filter(([key]) => !Object.hasOwn(settings, key));
  const root = { shape: type.shape, path: "", immutable: false };
  const merger = new Merger(type, { wanted, actual, sent, isIgnored, hasObject });
  const { value, changes } = merger.merge(root, settings, withoutEnvelope(actual));
  return {
    body: { ...Object.fromEntries(envelope), ...objectOrEmpty(value) },
    changes: changes.filter((change) => !isIgnored(change)),
    ignored: changes.filter(isIgnored),
  };
}

/** Returns the body that creates a resource, for which there is nothing to merge with. */
export function creationBody(type: ResourceType, wanted: JsonObject): JsonObject {
  return type.withChosenValues?.(wanted, { sent: new SentFields() }) ?? wanted;
}

interface Field {
  shape: Shape;
  path: string;
  immutable: boolean;
  /** The field lies in an item of a list that the manifest sets. */
  inItem?: boolean;
  /** Azure's value of the field belongs to a value that is being replaced, so it must not be kept. */
  stale?: boolean;
}

interface Merged {
  value?: Json;
  changes: Change[];
}

/** A member of an object, with its desired and its observed value. */
interface Pair {
  key: string;
  field: Field;
  want: Json | undefined;
  have: Json | undefined;
}

const NOTHING: Merged = { changes: [] };

class Merger {
  constructor(
    private readonly type: ResourceType,
    private readonly inputs: Required<Omit<MergeInputs, "parent">>,
  ) {}

  merge(field: Field, want: Json | undefined, have: Json | undefined): Merged {
    const { traits = {} } = field.shape;
    if (want === undefined || want === null) return this.#omitted(field, have);
    if (traits.writeOnly) return { value: want, changes: [] };
    if (traits.defaulted && (want === 0 || want === "")) return this.#keep(field, have);
    if (Array.isArray(want)) return this.#list(field, want, Array.isArray(have) ? have : []);
    if (!isObject(want)) return this.#scalar(field, want, have);
    if (traits.link && isUnset(want)) return isUnset(have) ? NOTHING : removal(field, have);
    return isKeyedObject(field.shape)
      ? this.#map(field, want, objectOrEmpty(have))
      : this.#object(field, want, objectOrEmpty(have));
  }

  /**
   * In a type that is not known, a field that Azure does not show may default to true, as `allowSharedKeyAccess` does.
   * So `false` or 0 there is a change, until a write has shown that Azure hides it.
   */
  #scalar(field: Field, want: Json, have: Json | undefined): Merged {
    const { type, traits = {} } = field.shape;
    const hasDefault = traits.defaulted ?? traits.fallback !== undefined;
    const isUnknown = this.type.apiVersions.length === 0 && type === undefined && !hasDefault;
    return isUnknown && have === undefined && want !== "" ? addition(field, want) : mergeScalar(field, want, have);
  }

  #keep({ shape }: Field, have: Json | undefined): Merged {
    return have === undefined || have === null ? NOTHING : { value: writable(this.type, shape, have), changes: [] };
  }

  /** Says whether a field that the manifest lacks is owned by the manifest all the same, and so must be removed. */
  #isOurs({ shape, path, inItem, stale }: Field, have: Json): boolean {
    const { sent } = this.inputs;
    if (stale || (inItem && shape.traits?.removable)) return true;
    return typeof have === "object" ? sent.hasWithin(path) : sent.has(path, { anyCase: true });
  }

  #omitted(field: Field, have: Json | undefined): Merged {
    const { traits = {} } = field.shape;
    if (have === undefined || have === null || traits.keptIfOmitted) return NOTHING;
    const ours = this.#isOurs(field, have);
    if (traits.writeOnly) return field.inItem || ours ? NOTHING : this.#keep(field, have);
    if (isObject(have) && !isKeyedObject(field.shape)) return this.#omittedObject(field, have, ours);
    if (!ours || traits.defaulted) return this.#keep(field, have);
    if (typeof have === "object") return this.#omittedCollection(field, have);
    return isDefault(field.shape, have) ? this.#keep(field, have) : { ...removal(field, have), value: traits.fallback };
  }

  /** An object may mix our members with others', so each is judged alone, unless it would lose a required one. */
  #omittedObject(field: Field, have: JsonObject, ours: boolean): Merged {
    const { required = [], traits } = field.shape;
    if (ours && traits?.removable) return isUnset(have) ? NOTHING : removal(field, have);
    const { value, changes } = this.#object(field, {}, have);
    if (changes.length === 0) return { value, changes };
    const rest = objectOrEmpty(value);
    const isBroken = required.some((key) => own(have, key) !== undefined && own(rest, key) === undefined);
    if (isBroken && field.path !== "") return removal(field, have);
    return { value: Object.keys(rest).length > 0 ? rest : undefined, changes };
  }

  /** Many services keep a collection that a PUT leaves out, so one that might be kept is sent empty. */
  #omittedCollection(field: Field, have: Json[] | JsonObject): Merged {
    const { type, traits = {} } = field.shape;
    if (Object.keys(have).length === 0) return type === "object" ? NOTHING : this.#keep(field, have);
    const empty = Array.isArray(have) ? [] : {};
    const hasChildren = Object.values(have).some((item) => this.#childId(item));
    const merged =
      hasChildren || (traits.shared ?? traits.azureAdds ?? traits.immutablePresence)
        ? Array.isArray(have)
          ? this.#list(field, undefined, have)
          : this.#map(field, undefined, have)
        : { ...removal(field, have), value: empty };
    const isEmpty = canonical(merged.value) === canonical(empty);
    return isEmpty && type !== undefined && !traits.sentEmpty ? { changes: merged.changes } : merged;
  }

  #object(field: Field, want: JsonObject, have: JsonObject): Merged {
    const pairs = pairsOf(field, want, have).filter(
      (pair) => pair.want !== undefined || !isReadOnly(this.type, field.shape, pair.key),
    );
    const mergeOf = (pair: Pair): Merged =>
      pair.want === undefined && field.path === "" && this.#isSetAtEitherLevel(pair.key)
        ? this.#keep(pair.field, pair.have)
        : this.merge(pair.field, pair.want, pair.have);
    const first = pairs.map((pair) => [pair, mergeOf(pair)] as const);
    const reset = first.flatMap(([pair, merged]) =>
      this.#differs(merged) ? (pair.field.shape.traits?.resets ?? []) : [],
    );
    return joinMembers(
      first.map(([pair, merged]) =>
        pair.want === undefined && reset.includes(pair.key)
          ? [pair, this.#omitted({ ...pair.field, stale: true }, pair.have)]
          : [pair, merged],
      ),
    );
  }

  /** Paths leave `properties` out, so a `properties.sku` that was sent must not be taken for the `sku` beside it. */
  #isSetAtEitherLevel(key: string): boolean {
    const { wanted } = this.inputs;
    return key !== "properties" && (own(wanted, key) ?? own(objectOrEmpty(wanted.properties), key)) !== undefined;
  }

  /** A map's keys count even if their values are empty, as a tag's may be. */
  #map(field: Field, want: JsonObject | undefined, have: JsonObject): Merged {
    const entry = (pair: Pair): Merged => {
      if (pair.want !== undefined && pair.have === undefined && !pair.field.shape.traits?.writeOnly)
        return addition(pair.field, pair.want);
      if (pair.want !== undefined) return this.merge(pair.field, pair.want, pair.have);
      const wasSent = this.inputs.sent.has(pair.field.path, { anyCase: field.shape.traits?.caseless });
      return belongsToOthers(field, pair.key, want, wasSent)
        ? this.#keep(pair.field, pair.have)
        : removal(pair.field, pair.have);
    };
    return joinMembers(pairsOf(field, want ?? {}, have).map((pair) => [pair, entry(pair)]));
  }

  #list(field: Field, wanted: Json[] | undefined, have: Json[]): Merged {
    const [want, { traits = {} }] = [wanted ?? [], field.shape];
    if (traits.immutablePresence && (want.length === 0) !== (have.length === 0))
      return { value: want, changes: [change({ ...field, immutable: true }, have, want)] };
    if (![...want, ...have].some(isObject)) return mergeScalars(field, want, have);

    const [wants, haves] = [labelledItems(field.shape, want), labelledItems(field.shape, have)];
    const items = [...new Set([...wants.keys(), ...haves.keys()])].map((key): [string, Merged] => {
      const item = { ...descend(field, field.shape.items ?? {}, `${field.path}[${key}]`), inItem: true };
      const [to, from] = [wants.get(key), haves.get(key)];
      if (to !== undefined) return [key, from === undefined ? addition(item, to) : this.#item(field, item, to, from)];
      if (traits.keptIfOmitted) return [key, NOTHING];
      const [wasSent, child] = [this.inputs.sent.hasWithin(item.path), this.#childId(from)];
      const isKept = child ? !wasSent || this.inputs.hasObject(child) : belongsToOthers(field, key, wanted, wasSent);
      return [key, isKept ? this.#keep(item, from) : removal(item, from)];
    });
    const changes = items.flatMap(([, merged]) => merged.changes);
    // Azure's order stands where order means nothing, since even that change would make a new revision of an app.
    const order = [...haves.keys()];
    const isSet = traits.keyedBy !== undefined || have.some((item) => this.#childId(item));
    if (changes.length === 0 && isSet) items.sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
    const value = items.flatMap(([, merged]) => (merged.value === undefined ? [] : [merged.value]));
    const reordered = !isSet && canonical([...wants.keys()]) !== canonical(order);
    return { value, changes: changes.length === 0 && reordered ? [change(field, have, want)] : changes };
  }

  /** Returns the id of an item that is a child resource of this one, as a route is of its table. */
  #childId(item: Json | undefined): string | undefined {
    const [id, parent] = [textAt(item, "id"), textAt(this.inputs.actual, "id")];
    return id && parent && isInside(id, parent) ? id : undefined;
  }

  /** An item that is known only by its position, and differs, may be another item, so Azure's values are not kept. */
  #item(list: Field, item: Field, want: Json, have: Json): Merged {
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

/** Says whether an entry that only Azure has must stay. `want` is absent if the manifest lacks the collection. */
function belongsToOthers(
  { shape }: Field,
  key: string,
  want: Json[] | JsonObject | undefined,
  wasSent: boolean,
): boolean {
  const { shared, children } = shape.traits ?? {};
  if (isAddedByAzure(shape, key)) return true;
  const isCleared = want !== undefined && Object.keys(want).length === 0 && !children;
  return shared === true && !wasSent && !isCleared;
}

function isAddedByAzure({ traits }: Shape, key: Json): boolean {
  return traits?.azureAdds !== undefined && typeof key === "string" && new RegExp(traits.azureAdds).test(key);
}

function pairsOf(field: Field, want: JsonObject, have: JsonObject): Pair[] {
  const exact = isKeyedObject(field.shape) && !field.shape.traits?.caseless;
  const byKey = (object: JsonObject): Map<string, [string, Json]> =>
    new Map(
      Object.entries(object).flatMap(([key, value]) =>
        value === undefined || value === null ? [] : [[exact ? key : key.toLowerCase(), [key, value]] as const],
      ),
    );
  const [wants, haves] = [byKey(want), byKey(have)];
  return [...new Map([...haves, ...wants])].map(([match, [key, value]]) => ({
    key,
    field: descend(field, memberShape(field.shape, key), memberPath(field.path, key, value)),
    want: wants.get(match)?.[1],
    have: haves.get(match)?.[1],
  }));
}

function joinMembers(members: (readonly [Pair, Merged])[]): Merged {
  const kept = members.filter(([, { value }]) => value !== undefined);
  return {
    value: Object.fromEntries(kept.map(([{ key }, { value }]) => [key, value])),
    changes: members.flatMap(([, { changes }]) => changes),
  };
}

function mergeScalar(field: Field, want: Json, have: Json | undefined): Merged {
  if (!sameScalar(field.shape, want, have)) return { value: want, changes: [change(field, have, want)] };
  // AKS has refused `scaleSetPriority: Regular`, as a change, for a pool that shows none.
  const isImplied = field.shape.traits?.fallback !== undefined && field.shape.traits.shownIfSent;
  return { value: have ?? (isImplied ? undefined : want), changes: [] };
}

function mergeScalars(field: Field, want: Json[], have: Json[]): Merged {
  // Of a list of secrets, only the length can be compared.
  if (field.shape.items?.traits?.writeOnly)
    return { value: want, changes: want.length === have.length ? [] : [change(field, have, want)] };
  const added = have.filter((item) => isAddedByAzure(field.shape, item) && !want.includes(item));
  const value = [...want, ...added];
  return sameScalars(field.shape, value, have)
    ? { value: have, changes: [] }
    : { value, changes: [change(field, have, value)] };
}

function descend(parent: Field, shape: Shape, path: string): Field {
  return { ...parent, shape, path, immutable: parent.immutable || shape.traits?.immutable === true };
}

function addition(field: Field, want: Json): Merged {
  return { value: want, changes: [change(field, undefined, want)] };
}

function removal(field: Field, have: Json | undefined): Merged {
  return { changes: [change(field, have, undefined)] };
}

function change({ shape, path, immutable }: Field, from: Json | undefined, wanted: Json | undefined): Change {
  const to = withoutSecrets(shape, wanted);
  return { path, from, to, immutable: immutable || holdsImmutable(shape, from) || holdsImmutable(shape, to) };
}

function holdsImmutable(shape: Shape, value: Json | undefined): boolean {
  if (isUnset(value)) return false;
  if (shape.traits?.immutable) return true;
  if (Array.isArray(value)) return value.some((item) => holdsImmutable(shape.items ?? {}, item));
  return Object.entries(objectOrEmpty(value)).some(([key, member]) => holdsImmutable(memberShape(shape, key), member));
}
