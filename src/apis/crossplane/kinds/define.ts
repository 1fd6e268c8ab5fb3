import * as z from "zod";
import { childId, groupId, idKey, nameOf, parseId, type ResourceId } from "../../../arm/id.ts";
import { at, isUnset, type Json, type JsonObject, objectOrEmpty, textAt } from "../../../arm/json.ts";
import { type Shape, shapeOf } from "../../../arm/shape.ts";
import type { AzureKind, ObservedResource } from "../../../kind/azure-kind.ts";
import { andThen } from "../../../kind/lookup.ts";
import { fatalError, ReconcileError } from "../../../kind/reconcile-error.ts";
import { storedStateOf } from "../../../kind/stored-state.ts";
import { connectionSecrets } from "./connection.ts";
import { definitionOf, forProviderFields } from "./definition.ts";
import { crossplaneDialect } from "./dialect.ts";
import { lateInitialisedParameters, refreshPatch } from "./late-initialisation.ts";
import { hasListsOfOne, isInGroup, type ManagedKind, referencesOf } from "./managed-kind.ts";
import { withBlocksAsObjects } from "./one-item-lists.ts";
import { effectiveParameters, pruneToShape, unsetParameters } from "./parameters.ts";
import { allows } from "./policies.ts";
import type { ReferenceTarget } from "./references.ts";
import { SCOPES, type Scope } from "./scope.ts";
import { EXTERNAL_NAME, externalName, type Managed, type ManagedSpec } from "./spec.ts";

export interface ManagedResourceKind extends AzureKind<ManagedSpec> {
  /** An object of the kind may refer to objects of these kinds. */
  targets: ReferenceTarget[];
}

/** Returns the cluster-scoped kind and its namespaced twin. */
export function defineManagedKinds<Parameters>(kind: ManagedKind<Parameters>): ManagedResourceKind[] {
  return SCOPES.map((scope) => defineFor(scope, kind));
}

function defineFor<Parameters>(scope: Scope, kind: ManagedKind<Parameters>): ManagedResourceKind {
  const { type, apiVersion, fieldNames, neverLateInitialised = [] } = kind;
  const inGroup = isInGroup(kind);
  let shape: Shape | undefined;
  const forProviderShape = (): Shape => (shape ??= shapeOf(z.object(forProviderFields(scope, kind)).partial()));
  const asObjects = (spec: ManagedSpec): ManagedSpec => {
    if (!hasListsOfOne(scope, kind)) return spec;
    const section = (name: "forProvider" | "initProvider"): JsonObject =>
      withBlocksAsObjects(forProviderShape(), spec[name] ?? {}, `spec.${name}`);
    return { forProvider: section("forProvider"), initProvider: section("initProvider") };
  };
  const notActedOn = ({ spec }: Managed): string[] => pathsOfSet(spec, kind.notActedOn ?? []);
  // The cast is safe: the API server has validated the spec, and an observation is pruned to the same schema.
  const parametersOf = ({ spec }: Managed, seen?: JsonObject): Parameters =>
    effectiveParameters(asObjects(spec), seen) as Parameters;
  const observe = (object: Managed, resource: JsonObject): JsonObject => {
    try {
      return kind.observe(resource, parametersOf(object));
    } catch (error) {
      // A spec that is refused must not keep the status from saying so.
      if (!(error instanceof ReconcileError)) throw error;
      return kind.observe(resource, {} as Parameters);
    }
  };
  const asParameters = (object: Managed, resource: JsonObject): JsonObject =>
    objectOrEmpty(pruneToShape(forProviderShape(), observe(object, resource)));
  // The parameters that locate the resource are always used, whoever wrote them.
  const copiedIn = (object: Managed): string[] =>
    lateInitialisedParameters(object).filter(
      (name) => name !== "resourceGroupName" && !(kind.locatedBy ?? []).includes(name),
    );
  const paramsFor = (object: Managed, { actual }: ObservedResource): Parameters => {
    if (!actual) return parametersOf(object);
    const copied = copiedIn(object);
    const stated = Object.entries(object.spec.forProvider).filter(([name]) => !copied.includes(name));
    const spec = { ...object.spec, forProvider: Object.fromEntries(stated) };
    return parametersOf({ ...object, spec }, spec.initProvider && asParameters(object, actual));
  };

  return {
    api: "crossplane",
    definition: definitionOf(scope, kind),
    onRequest: kind.onRequest,
    dialect: crossplaneDialect({ targets: referencesOf(kind), namedById: kind.namedById, notActedOn }),
    targets: Object.values(referencesOf(kind)),
    notActedOn,
    type,
    apiVersion,
    get fieldNames() {
      return typeof fieldNames === "function" ? fieldNames() : fieldNames;
    },
    id: (object, subscription) =>
      kind.id
        ? andThen(kind.id(parametersOf(object), object, subscription), (id) => requireSameId(object, id))
        : requireUnmoved(object, idOf(object, subscription, inGroup ? type.name : undefined)),
    body: (object, observed) => kind.body(paramsFor(object, observed), object, observed),
    additions: (object, write) => kind.additions?.(paramsFor(object, write), write) ?? {},
    separateChildren: (object) => kind.separateChildren?.(parametersOf(object)),
    status(resource, object) {
      const id = textAt(resource, "id");
      const group = inGroup ? parseId(id ?? "")?.resourceGroup : undefined;
      return { atProvider: { id, resourceGroupName: group, ...observe(object, resource) } };
    },
    lateInitialise(object, resource) {
      if (!allows(object, "LateInitialize")) return undefined;
      const observed = asParameters(object, resource);
      const gaps = Object.entries(unsetParameters(object.spec, observed, kind.trueByDefault));
      const kept = gaps.filter(([name]) => !neverLateInitialised.includes(name));
      const forProvider = { ...Object.fromEntries(kept), ...refreshPatch(object, copiedIn(object), observed) };
      return Object.keys(forProvider).length > 0 ? { forProvider } : undefined;
    },
    outputs: (object, observed, settings) =>
      connectionSecrets(object, () => kind.connectionDetails?.(parametersOf(object), object, observed) ?? {}, settings),
  };
}

/** `type` is absent for a resource group. */
function idOf(object: Managed, subscription: string, type: string | undefined): ResourceId {
  if (!type) return groupId(subscription, externalName(object));
  const group = textAt(object.spec.forProvider, "resourceGroupName");
  if (group) return childId(groupId(subscription, group), type, externalName(object));
  throw fatalError("spec.forProvider needs resourceGroupName, or a Ref or Selector that gives it.");
}

/** A rule in the CRD cannot see annotations, nor a group that was removed and then set again, so this checks both. */
function requireUnmoved(object: Managed, id: ResourceId): ResourceId {
  const known = parseId(storedStateOf(object).id ?? "");
  const parts: [string, (of: ResourceId) => string][] = [
    [`The annotation ${EXTERNAL_NAME}`, nameOf],
    ["spec.forProvider.resourceGroupName", ({ resourceGroup }) => resourceGroup],
  ];
  for (const [what, part] of parts) {
    if (!known || part(known).toLowerCase() === part(id).toLowerCase()) continue;
    const cure = `Set it back to "${part(known)}", or create another object.`;
    const message = `${what} cannot change once the resource exists in Azure. ${cure}`;
    throw new ReconcileError("fatal", "ReplacementRequired", message);
  }
  return id;
}

/** The subscriptions are not compared, because the lifecycle says what to do about a credential for another. */
function requireSameId(object: Managed, id: string): string {
  const known = storedStateOf(object).id;
  const place = (of: string): string => idKey(of).split("/").slice(3).join("/");
  if (!known || place(known) === place(id)) return id;
  const message = `The resource is ${known}, and cannot become ${id}. Undo the change, or create another object.`;
  throw new ReconcileError("fatal", "ReplacementRequired", message);
}

/** Returns the paths in the spec of those of these parameters that have a value. */
function pathsOfSet(spec: ManagedSpec, parameters: string[]): string[] {
  return ["forProvider", "initProvider"]
    .flatMap((section) => parameters.map((name) => `${section}.${name}`))
    .filter((path) => !isUnset(path.split(".").reduce<Json | undefined>(memberOfBlock, objectOrEmpty(spec))))
    .map((path) => `spec.${path}`);
}

function memberOfBlock(block: unknown, name: string): Json | undefined {
  return at([block].flat()[0], name);
}
