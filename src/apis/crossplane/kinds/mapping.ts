import * as z from "zod";
import { sameScalar } from "../../../arm/equality.ts";
import {
  at,
  isObject,
  isUnset,
  type Json,
  type JsonObject,
  mergePatch,
  objectOrEmpty,
  own,
  ownInAnyCase,
} from "../../../arm/json.ts";
import { type Scope, secretKey } from "./scope.ts";

// A mapping gives each parameter of a kind its place in ARM's body. The schema, the body, upstream's defaults and
// `status.atProvider` all follow from it, so they cannot disagree. It is plain data, which costs nothing until it is used.

export type Mapping = Record<string, Parameter>;

/** Translates a value that ARM spells otherwise. Each function may return `undefined` for a value that is not set. */
export interface Codec {
  write(value: Json): Json | undefined;
  read(value: Json | undefined): Json | undefined;
}

interface Options {
  /** Upstream sends this for a parameter that is left out. */
  initial?: Json;
  codec?: Codec;
  /** Upstream sends these members with a new resource's block, and has no parameters for them. */
  alongside?: JsonObject;
  /** Only `status.atProvider` has the parameter. */
  readOnly?: true;
  /** The parameter is sent with a new resource, and never compared with Azure. */
  createOnly?: true;
  /** The parameter is an older name of one that comes later in the mapping, and outranks it. */
  older?: true;
  /** Terraform takes 0 for a number that is not set, unless this is true. */
  keepsZero?: true;
  /** Azure has the block only if it has the first of these values at this path. The second turns the block off. */
  toggle?: [path: string, on: Json, off: Json];
}

export interface Parameter extends Options {
  type: "text" | "number" | "flag" | "texts" | "numbers" | "map" | "secret" | "block" | "blocks";
  /**
   * This leads to the value from the enclosing block's place, with dots between the steps. An empty path is that place
   * itself. A parameter with no path is left to the kind's own code.
   */
  path: string | undefined;
  description: string;
  members?: Mapping;
}

const leaf =
  (type: Parameter["type"]) =>
  (path: string | undefined, description: string, options?: Options): Parameter => ({
    type,
    path,
    description,
    ...options,
  });

const nested =
  (type: "block" | "blocks") =>
  (path: string | undefined, description: string, members: Mapping, options?: Options): Parameter => ({
    ...leaf(type)(path, description, options),
    members,
  });

export const text = leaf("text");
export const number = leaf("number");
export const flag = leaf("flag");
export const texts = leaf("texts");
export const numbers = leaf("numbers");
export const textMap = leaf("map");
export const secret = (description: string): Parameter => leaf("secret")(undefined, description);
export const block = nested("block");
export const blocks = nested("blocks");

export const READ_ONLY = { readOnly: true } as const;

/** Returns the schemas of the parameters in a spec of this scope, or in `status.atProvider`. */
export function schemasOf(mapping: Mapping, use: Scope | "status"): z.ZodRawShape {
  const isIn = ({ readOnly, type }: Parameter): boolean => (use === "status" ? type !== "secret" : !readOnly);
  const members = Object.entries(mapping).filter(([, parameter]) => isIn(parameter));
  return Object.fromEntries(members.map(([name, parameter]) => [name, schemaOf(parameter, use).optional()]));
}

function schemaOf({ type, description, members = {}, initial }: Parameter, use: Scope | "status"): z.ZodType {
  const object = (): z.ZodType => z.object(schemasOf(members, use));
  const build = {
    text: () => z.string(),
    number: () => z.number(),
    flag: () => z.boolean(),
    texts: () => z.array(z.string()),
    numbers: () => z.array(z.number()),
    map: () => z.record(z.string(), z.string()),
    secret: () => secretKey(use === "status" ? "cluster" : use, description),
    block: object,
    blocks: () => z.array(object()),
  };
  const isWorthSaying = use !== "status" && typeof initial !== "object" && !isUnset(initial);
  return build[type]().describe(isWorthSaying ? `${description} The default is ${initial}.` : description);
}

/** Returns ARM's form of the parameters. For a new resource, it has upstream's defaults too. */
export function toArm(mapping: Mapping, params: JsonObject, { isNew = false } = {}): JsonObject {
  const place = (body: JsonObject, parameter: Parameter, value: Json | undefined): JsonObject =>
    isSet(parameter, value) && (isNew || !parameter.createOnly)
      ? mergePatch(body, patchAt(parameter.path, written(parameter, value, isNew)))
      : body;
  const entries = Object.entries(mapping).filter(([, { readOnly }]) => !readOnly);
  const defaults = entries.reduce((body, [, one]) => (isNew ? place(body, one, one.initial) : body), {});
  return entries.reduceRight((body, [name, one]) => place(body, one, own(params, name)), defaults);
}

function isSet({ keepsZero }: Parameter, value: Json | undefined): value is Json {
  return value !== undefined && value !== null && value !== "" && (value !== 0 || keepsZero === true);
}

function written(
  { type, members, toggle, codec, alongside }: Parameter,
  value: Json,
  isNew: boolean,
): Json | undefined {
  const item = (given: Json): Json => {
    const body = { ...(isNew && alongside), ...toArm(members ?? {}, objectOrEmpty(given), { isNew }) };
    return toggle ? mergePatch(body, patchAt(toggle[0], toggle[1])) : body;
  };
  const inArm = type === "blocks" ? [value].flat().map(item) : members ? item(value) : value;
  return codec ? codec.write(inArm) : inArm;
}

function patchAt(path: string | undefined, value: Json | undefined): JsonObject {
  if (path === undefined || value === undefined) return {};
  return objectOrEmpty(stepsOf(path).reduceRight<Json>((inner, step) => ({ [step]: inner }), value));
}

function stepsOf(path: string): string[] {
  return path ? path.split(".") : [];
}

/** Azure changes the case of some names, such as those of a cluster's add-ons. */
function valueAt(body: Json | undefined, path: string): Json | undefined {
  const step = (inner: Json | undefined, name: string): Json | undefined => ownInAnyCase(objectOrEmpty(inner), name);
  return stepsOf(path).reduce(step, body) ?? undefined;
}

/** Returns the parameters that a reply shows. */
export function fromArm(mapping: Mapping, reply: Json | undefined): JsonObject {
  const members = Object.entries(mapping).map(([name, parameter]) => [name, read(parameter, reply)] as const);
  return Object.fromEntries(members.filter(([, value]) => value !== undefined));
}

function read(parameter: Parameter, reply: Json | undefined): Json | undefined {
  const { type, path, members, codec, older } = parameter;
  if (path === undefined || older) return undefined;
  const value = codec ? codec.read(valueAt(reply, path)) : valueAt(reply, path);
  if (!members || value === undefined) return value;
  if (type === "blocks") return [value].flat().map((item) => fromArm(members, item));
  const shown = fromArm(members, value);
  return (parameter.toggle ? isOn(parameter.toggle, value) : Object.keys(shown).length > 0) ? shown : undefined;
}

function isOn([path, on]: NonNullable<Options["toggle"]>, value: Json | undefined): boolean {
  return sameScalar({ traits: { caseless: true } }, on, valueAt(value, path));
}

/**
 * Azure keeps many settings that an update leaves out. For those that Azure has and `body` has dropped, this returns a
 * merge patch that turns them off or gives them their defaults.
 */
export function resetsOf(mapping: Mapping, actual: Json | undefined, body: Json | undefined): JsonObject {
  return Object.values(mapping).reduce<JsonObject>((patch, parameter) => {
    const { path, readOnly, older } = parameter;
    if (path === undefined || readOnly || older || valueAt(actual, path) === undefined) return patch;
    const reset = resetOf(parameter, valueAt(actual, path), valueAt(body, path), body !== undefined);
    return mergePatch(patch, patchAt(spellingIn(actual, path), reset));
  }, {});
}

function resetOf(
  parameter: Parameter,
  have: Json | undefined,
  sent: Json | undefined,
  inBody: boolean,
): Json | undefined {
  const { type, members = {}, toggle, initial } = parameter;
  if (type === "block") {
    if (toggle && isOn(toggle, have) && !isOn(toggle, sent)) return patchAt(toggle[0], toggle[2]);
    const inner = resetsOf(members, have, sent);
    return Object.keys(inner).length > 0 ? inner : undefined;
  }
  // Only a flag brings back a block that was dropped whole, since Azure may refuse that block beside the new settings.
  const value = type === "flag" ? (initial ?? false) : inBody ? initial : undefined;
  return sent === undefined && value !== undefined ? written(parameter, value, false) : undefined;
}

function spellingIn(reply: Json | undefined, path: string): string {
  const spelt: string[] = [];
  for (const step of stepsOf(path)) {
    const inner = at(reply, ...spelt);
    spelt.push((isObject(inner) && Object.keys(inner).find((key) => key.toLowerCase() === step.toLowerCase())) || step);
  }
  return spelt.join(".");
}
