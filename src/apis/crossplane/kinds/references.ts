import * as z from "zod";
import {
  canonical,
  isObject,
  isUnset,
  type Json,
  type JsonObject,
  objectOrEmpty,
  own,
  textAt,
} from "../../../arm/json.ts";
import { fields } from "../../../arm/shape.ts";
import { isPlaceholder } from "../../../arm/types/neighbours.ts";
import { UNKNOWN } from "../../../arm/validation-context.ts";
import { conditionOf } from "../../../kind/conditions.ts";
import { all, andThen, fromList, fromObject, type Resolvable } from "../../../kind/lookup.ts";
import { type AnyObject, describeRef, type ObjectRef } from "../../../kind/object.ts";
import { fatalError, ReconcileError } from "../../../kind/reconcile-error.ts";
import { block, flag, text, textMap } from "../../../kind/schema-fields.ts";
import { groupOf, type Scope, scopeOf } from "./scope.ts";
import { externalName, type Managed, resolutionPolicy } from "./spec.ts";

/** A parameter may take its value from an object of this kind: its external name, or a field of its status. */
export interface ReferenceTarget {
  service: string;
  kind: string;
  /** Only in a cluster does a status have the `clientId`. So it is never waited for, and the kind's body asks Azure. */
  value: "name" | "id" | "clientId" | "versionlessSecretId";
  /** This is the kind's plural, if that is not its name in lower case with an s. */
  plural?: string;
  /** The parameter is a list, which has Refs in place of a Ref, and whose Selector takes every match. */
  list?: true;
}

export const RESOURCE_GROUP: ReferenceTarget = { service: "", kind: "ResourceGroup", value: "name" };
export const SUBNET: ReferenceTarget = { service: "network", kind: "Subnet", value: "id" };
export const IDENTITY: ReferenceTarget = {
  service: "managedidentity",
  kind: "UserAssignedIdentity",
  plural: "userassignedidentities",
  value: "id",
};

const refOrSelector = z.object({
  name: z.string().optional(),
  namespace: z.string().optional(),
  matchLabels: z.record(z.string(), z.string()).optional(),
  matchControllerRef: z.boolean().optional(),
  policy: resolutionPolicy.optional(),
});
type RefOrSelector = z.infer<typeof refOrSelector>;

/** Returns the schemas of the Ref, or the Refs, and the Selector of each parameter. */
export function referenceFields(targets: Record<string, ReferenceTarget>, scope: Scope): z.ZodRawShape {
  const common = {
    policy: resolutionPolicy,
    ...(scope === "namespaced" && { namespace: text("If given, it must be this object's own.") }),
  };
  const ref = fields({ name: text("Its name.") }, common);
  const entries = Object.entries(targets).flatMap(([field, { kind, list }]): [string, z.ZodType][] => [
    list
      ? [`${field}Refs`, z.array(ref).describe(`Each names a ${kind} that gives one of ${field}.`)]
      : [`${field}Ref`, ref.describe(`The ${kind} that gives ${field}.`)],
    [
      `${field}Selector`,
      block(
        list
          ? `Finds every ${kind} that gives one of ${field}.`
          : `Finds the ${kind} that gives ${field}. Of several, the first by name is taken.`,
        {
          matchLabels: textMap("The labels that it must have."),
          matchControllerRef: flag("Whether it must have the same controlling owner as this object."),
          ...common,
        },
      ),
    ],
  ]);
  return Object.fromEntries(entries);
}

/** Returns a merge patch of the spec with the values that its Refs and Selectors resolve to. */
export function resolveReferences(object: Managed, targets: Record<string, ReferenceTarget>): Resolvable<JsonObject> {
  const section = (name: "forProvider" | "initProvider"): Resolvable<JsonObject> => {
    const parameters = object.spec[name] ?? {};
    const resolved = Object.entries(targets).reduce<Resolvable<Json>>(
      (earlier, [path, target]) =>
        andThen(earlier, (known) => resolveWithin(known, path.split("."), { object, target, path: `spec.${name}` })),
      parameters,
    );
    return andThen(resolved, (known) => {
      const changed = Object.entries(objectOrEmpty(known)).filter(
        ([key, value]) => canonical(value) !== canonical(parameters[key]),
      );
      return changed.length > 0 ? { [name]: Object.fromEntries(changed) } : {};
    });
  };
  const sections = all([section("forProvider"), section("initProvider")]);
  return andThen(sections, ([desired, initial]) => ({ ...desired, ...initial }));
}

interface Field {
  object: Managed;
  target: ReferenceTarget;
  field: string;
  path: string;
}

/** Returns a block, or a list of blocks, with the parameter that `steps` lead to resolved. */
export function resolveWithin(value: Json, steps: string[], place: Omit<Field, "field">): Resolvable<Json> {
  if (Array.isArray(value))
    return all(value.map((item, index) => resolveWithin(item, steps, { ...place, path: `${place.path}[${index}]` })));
  if (!isObject(value)) return value;
  const [field = "", ...rest] = steps;
  const inner = { ...place, path: `${place.path}.${field}` };
  if (rest.length === 0) return andThen(resolveField({ ...inner, field }, value), (found) => ({ ...value, ...found }));
  const member = own(value, field);
  return member ? andThen(resolveWithin(member, rest, inner), (known) => ({ ...value, [field]: known })) : value;
}

/** A value outranks a Ref, and a Ref outranks a Selector, unless the weaker one has the policy Always. */
function resolveField(field: Field, parameters: JsonObject): Resolvable<JsonObject> {
  const given = (suffix: string): RefOrSelector[] => {
    const parsed = z.array(refOrSelector).safeParse([parameters[field.field + suffix] ?? []].flat());
    if (parsed.success) return parsed.data;
    throw fatalError(`${field.path}${suffix} is not well formed. See \`slipway explain\` for its fields.`);
  };
  const [refs, [selector]] = [given(refSuffix(field)), given("Selector")];
  const hasValue = !isUnset(parameters[field.field]);
  if (selector?.policy?.resolve === "Always") return bySelector(field, selector);
  if (refs.length === 0) return selector && !hasValue ? bySelector(field, selector) : {};
  if (hasValue && refs.every(({ policy }) => policy?.resolve !== "Always")) return {};
  return andThen(all(refs.map((ref) => byRef(field, ref))), (values) => {
    const known = values.filter((value) => value !== undefined);
    return known.length > 0 ? { [field.field]: field.target.list ? known : known[0] } : {};
  });
}

function refSuffix({ target }: Field): string {
  return target.list ? "Refs" : "Ref";
}

function byRef(field: Field, ref: RefOrSelector): Resolvable<string | undefined> {
  const desired = { ...targetScope(field, ref), name: ref.name ?? "" };
  return fromObject(desired, (found) => {
    const value = found && valueOf(found, field.target);
    const missing = `${field.path}${refSuffix(field)} names ${describeRef(desired)}, which does not exist. Create it.`;
    if (!value) requireOptional(field, ref, found ? notCreatedYet(field, found) : missing);
    return value;
  });
}

function bySelector(field: Field, selector: RefOrSelector): Resolvable<JsonObject> {
  const labels = selector.matchLabels ?? {};
  const { list } = field.target;
  const controller = selector.matchControllerRef ? controllerOf(field.object) : undefined;
  return fromList(
    { ...targetScope(field, selector), labels, controller, ...(list && { every: true }) },
    (candidates) => {
      const matches = candidates.filter(
        (candidate) => !selector.matchControllerRef || (controller && controllerOf(candidate) === controller),
      );
      const chosen = list ? matches : matches.slice(0, 1);
      const values = chosen.flatMap((found) => valueOf(found, field.target) ?? []);
      const pending = chosen.find((found) => !valueOf(found, field.target));
      if (pending || chosen.length === 0) {
        requireOptional(field, selector, pending ? notCreatedYet(field, pending) : noMatch(field, selector));
        return {};
      }
      const refs = chosen.map(({ metadata: { name, namespace } }) => ({ name, namespace }));
      return { [field.field]: list ? values : values[0], [field.field + refSuffix(field)]: list ? refs : refs[0] };
    },
  );
}

function noMatch({ path, target }: Field, { matchLabels = {}, matchControllerRef }: RefOrSelector): string {
  const desired = Object.entries(matchLabels).map(([label, value]) => `${label}=${value}`);
  if (matchControllerRef) desired.push("the same controller");
  const having = desired.length > 0 ? ` with ${desired.join(", ")}` : "";
  return `${path}Selector finds no ${target.kind}${having}. Create one.`;
}

function targetScope({ object, target, path }: Field, { namespace: named }: RefOrSelector): Omit<ObjectRef, "name"> {
  const { namespace } = object.metadata;
  if (named && named !== namespace) {
    const cure = `Move the ${target.kind} to ${namespace ?? ""}, or set the value itself.`;
    throw new ReconcileError("fatal", "ReferenceNotFound", `${path} cannot come from another namespace. ${cure}`);
  }
  return { group: groupOf(target.service, scopeOf(object)), kind: target.kind, namespace };
}

export function valueOf(found: AnyObject, { value }: ReferenceTarget): string | undefined {
  if (value === "name") return externalName(found);
  // Azure returns the id at once, but refuses to use the resource until it has been created.
  if (conditionOf(found, "Ready")?.reason === "Creating") return undefined;
  const isMadeUp = isPlaceholder(textAt(found.status, "atProvider", "id") ?? "");
  // Terraform's id of a role definition has its scope after a bar.
  return textAt(found.status, "atProvider", value)?.split("|")[0] ?? (isMadeUp ? UNKNOWN : undefined);
}

function controllerOf({ metadata }: AnyObject): string | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller)?.uid;
}

function notCreatedYet({ path }: Field, { kind, metadata }: AnyObject): string {
  return `${path} comes from ${describeRef({ group: "", kind, ...metadata })}, which is not in Azure yet.`;
}

function requireOptional({ target }: Field, { policy }: RefOrSelector, message: string): void {
  if (policy?.resolution !== "Optional" && target.value !== "clientId")
    throw new ReconcileError("waiting", "ReferenceNotFound", message);
}
