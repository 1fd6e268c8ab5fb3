import type * as z from "zod";
import type { JsonObject } from "../../../arm/json.ts";
import type { ResourceType } from "../../../arm/resource-type.ts";
import type { ObservedResource, PendingWrite, SeparateChildren } from "../../../kind/azure-kind.ts";
import type { KindDefinition } from "../../../kind/crd.ts";
import type { Resolvable, ResolvableJson } from "../../../kind/lookup.ts";
import type { ConnectionDetails } from "./connection.ts";
import { RESOURCE_GROUP, type ReferenceTarget } from "./references.ts";
import type { Scope } from "./scope.ts";
import type { Managed } from "./spec.ts";

/** Describes a managed resource by its parameters. Policies, references, `initProvider` and scopes are added. */
export interface ManagedKind<Parameters> extends Pick<KindDefinition, "kind" | "plural" | "versions" | "description"> {
  /** This is the first label of the API group. It is empty for the resource group. */
  service: string;
  /** Upstream's provider may be serving the kind beside Slipway, so `--apis crossplane` does not choose it. */
  onRequest?: true;
  type: ResourceType;
  apiVersion: string;
  /** This is not called until the kind is used. */
  parameters(scope: Scope): z.ZodObject & z.ZodType<Parameters>;
  /** In the cluster-scoped v1beta1, each block is a list of one. The kind's functions get objects all the same. */
  listsInV1beta1?: true;
  /** The namespaced twin takes such lists too. */
  listsInTwin?: true;
  /** These parameters must be set if the policy allows a create or an update. */
  required: string[];
  /** Returns the ARM id. A kind without this lies directly in a resource group, and gets `resourceGroupName`. */
  id?(params: Parameters, object: Managed, subscription: string): Resolvable<string>;
  /** The external name is the whole ARM id, or that of its parent, and is written once the resource exists. */
  namedById?: true | "parent";
  /** These parameters say where the resource is, so every body needs them even if they were late-initialised. */
  locatedBy?: string[];
  /** `initProvider` lacks these parameters. */
  notInitial?: string[];
  /** Each of these parameters gets a Ref and a Selector. A path with dots leads into blocks and the items of lists. */
  references?: Record<string, ReferenceTarget>;
  /** These are the fields of `status.atProvider` besides the id and the resource group. */
  observed: z.ZodRawShape | (() => z.ZodRawShape);
  observe(resource: JsonObject, params: Parameters): JsonObject;
  /** These parameters are not late-initialised, because a copy in the spec would conflict with a later edit. */
  neverLateInitialised?: string[];
  /** These flags default to true, so a false in Azure is late-initialised although it is an empty value. */
  trueByDefault?: string[];
  /** These parameters have no effect, which `check` and Synced report. A path with dots leads into blocks. */
  notActedOn?: string[];
  body(params: Parameters, object: Managed, observed: ObservedResource): ResolvableJson;
  /** Upstream's defaults belong here, for a new resource only, so that they never undo what someone else has set. */
  additions?(params: Parameters, write: PendingWrite): ResolvableJson;
  separateChildren?(params: Parameters): SeparateChildren;
  connectionDetails?(
    params: Parameters,
    object: Managed,
    observed: Required<ObservedResource>,
  ): Resolvable<ConnectionDetails>;
  fieldNames?: Record<string, string> | (() => Record<string, string>);
}

export function isInGroup<Parameters>(kind: ManagedKind<Parameters>): boolean {
  return kind.service !== "" && !kind.id;
}

export function hasListsOfOne<Parameters>(scope: Scope, kind: ManagedKind<Parameters>): boolean {
  return (scope === "cluster" ? kind.listsInV1beta1 : kind.listsInTwin) === true;
}

export function referencesOf<Parameters>(kind: ManagedKind<Parameters>): Record<string, ReferenceTarget> {
  return { ...(isInGroup(kind) && { resourceGroupName: RESOURCE_GROUP }), ...kind.references };
}
