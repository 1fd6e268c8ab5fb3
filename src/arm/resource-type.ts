import * as z from "zod";
import type { ArmError } from "./errors.ts";
import type { SentFields } from "./fields.ts";
import type { ResourceId } from "./id.ts";
import { type JsonObject, textAt } from "./json.ts";
import { type Shape, shapeOf, withTraits } from "./shape.ts";
import type { ValidationContext } from "./validation-context.ts";

/** Says whether a workload really runs. `reason` is one CamelCase word. */
export interface Health {
  healthy: boolean;
  reason: string;
  message: string;
  /** The state is expected to change by itself soon. */
  starting?: boolean;
}

/** Holds what is known of a resource in Azure when its body is worked out. */
export interface LiveState {
  /** This is absent if the resource is yet to be created. */
  actual?: JsonObject;
  /** This is the reply for the resource's parent, if that has been read. */
  parent?: JsonObject;
  sent: SentFields;
}

/** Says why Azure would refuse a write for now. `reason` is one CamelCase word. */
export interface Obstacle {
  reason: string;
  message: string;
}

/** A POST to a path that is relative to the resource's id. */
export interface Action {
  path: string;
  body: JsonObject;
}

/** Says why a resource cannot be used yet, although it is provisioned. `action` makes Azure try again. */
export interface Unfinished {
  message: string;
  action?: Action;
}

/** Holds what a child resource needs of the reply for its parent. */
export interface ParentRules {
  /** Returns what a GET of the child would, so that one read of the parent checks the health of all its children. */
  childIn(parent: JsonObject, id: string): JsonObject | undefined;
  /** Says whether `withChosenValues` needs the parent to judge this child. */
  mayHaveChosen(wanted: JsonObject, actual: JsonObject): boolean;
  /** Returns what keeps the child from being written or deleted. */
  obstacleIn(parent: JsonObject): Obstacle | undefined;
}

/** A child that its parent's body declares, and that only a PUT of its own can create once the parent exists. */
export interface PendingChild {
  /** The path is relative to the parent's id, and the field is where the parent's body declares the child. */
  path: string;
  field: string;
  state: "missing" | "creating" | "failed";
  body: JsonObject;
}

/** Describes one ARM type. The operator and the local Azure both read it. */
export interface ResourceType<Body = unknown> {
  name: string;
  /** These are the published api-versions, oldest first. If the list is empty, any api-version is accepted. */
  apiVersions: string[];
  body: z.ZodType<Body>;
  shape: Shape;
  /** Only Azure sets these members. A client may send them back, and they are ignored. */
  filledByAzure: string[];
  /** A change to an immutable field is refused with this code. */
  immutableCode: string;
  /** A PATCH replaces the tags and disturbs nothing else, so it is used where a PUT would disturb the resource. */
  patchesTags?: true;
  /** The type is updated by a JSON merge patch, because a PUT would erase write-only values that cannot be read. */
  updatedByPatch?: true;
  /** `action` lists the write-only values that others have set, and `fillIn` adds them to a PUT that needs them. */
  listedSecrets?: { action: string; fillIn(body: JsonObject, answer: JsonObject): JsonObject };
  /** The provisioningState is final only once the operation that creates the resource is, so that is not polled too. */
  stateTracksCreation?: true;
  /** Returns the errors with which the service refuses a body that fits the schema. */
  validate(body: Body, id: ResourceId, context: ValidationContext<Body>): ArmError[];
  /** Puts the values that the service chooses by itself in place of the manifest's, so that they are not drift. */
  withChosenValues?(wanted: JsonObject, live: LiveState): JsonObject;
  /** Returns the path that a field which was sent has now, if the service names the items that were sent unnamed. */
  chosenPath?(sentPath: string, actual: JsonObject): string;
  /** Returns a reply without the members that grow with other resources, and so have no place in a status. */
  forStatus?(resource: JsonObject): JsonObject;
  /** Returns what keeps a resource that exists from being updated. */
  obstacleIn?(resource: JsonObject): Obstacle | undefined;
  /** Returns what keeps a resource that needs no write from being Ready. */
  unfinishedIn?: (resource: JsonObject) => Unfinished | undefined;
  /** A DELETE of the type needs these query parameters and this If-Match header. */
  deletion?: { query?: Record<string, string>; ifMatch?: string };
  parent?: ParentRules;
  pendingChildren?(body: JsonObject, actual: JsonObject): PendingChild[];
  /** Returns the wanted body without its children, if a new child may depend on a change at one of these paths. */
  beforeNewChild?(wanted: JsonObject, changed: string[]): JsonObject | undefined;
  /** Only workloads have this. It needs a GET of the resource, because lists leave the running state out. */
  health?: (resource: JsonObject, source?: JsonObject) => Health;
  /** Returns a path below the resource, if `health` needs the reply from there as its `source`. */
  healthSource?: (resource: JsonObject) => string | undefined;
  /** Returns a value that every PUT changes. It tells whether a PUT whose reply was lost took effect. */
  writeMarker?(resource: JsonObject): string | undefined;
}

/** Only `name` and `body` are required. */
interface TypeDefinition<Body> extends Partial<Omit<ResourceType, "shape" | "validate">> {
  name: string;
  body: z.ZodType<Body>;
  validate?: (body: NoInfer<Body>, id: ResourceId, context: ValidationContext<NoInfer<Body>>) => Iterable<ArmError>;
}

export function defineType<Body>(type: TypeDefinition<Body>): ResourceType<Body> {
  let shape: Shape | undefined;
  return {
    apiVersions: [],
    immutableCode: "InvalidRequestContent",
    ...type,
    validate: (body, id, context) => [...(type.validate?.(body, id, context) ?? [])],
    // The shape is worked out when it is first needed, because most runs meet few of the types.
    get shape() {
      return (shape ??= shapeOf(type.body));
    },
    filledByAzure: [...FILLED_EVERYWHERE, ...(type.filledByAzure ?? [])],
  };
}

/** ARM fills in these members beside `properties`. Deeper in a body, the same names are ordinary settings. */
export const ENVELOPE_FILLED = ["id", "name", "type", "etag", "systemData"];
export const IDENTITY_FILLED = ["principalId", "tenantId", "clientId"];
export const FILLED_EVERYWHERE = [...ENVELOPE_FILLED, "provisioningState", ...IDENTITY_FILLED];

export const location = withTraits(z.string().describe("The Azure region, such as westeurope."), {
  immutable: true,
  caseless: true,
  defaulted: true,
});

export const tags = withTraits(z.record(z.string(), z.string()).describe("Labels on the Azure resource."), {
  caseless: true,
  shared: true,
  sentEmpty: true,
  azureAdds: "^(hidden-|aks-managed-)",
});

export const identityType = z
  .enum(["None", "SystemAssigned", "SystemAssigned, UserAssigned", "UserAssigned"])
  .describe("Which kinds of managed identity the resource has.");

export const managedIdentity = z
  .object({
    type: withTraits(identityType, { fallback: "None", resets: ["userAssignedIdentities"] }),
    userAssignedIdentities: withTraits(z.record(z.string(), z.object({})), { caseless: true }),
  })
  .partial();

/** AKS spells the etag `eTag`, and an agent pool has it among its properties. */
export function etagOf(resource: JsonObject | undefined): string | undefined {
  return textAt(resource, "etag") || textAt(resource, "eTag") || textAt(resource, "properties", "eTag") || undefined;
}

/** An absent state means success. */
export function provisioningState(resource: JsonObject): string {
  return textAt(resource, "properties", "provisioningState") ?? "Succeeded";
}

type Outcome = "succeeded" | "failed" | "running";

/**
 * ARM's contract has three final states, but the enums in Azure's SDKs show that resources rest in these too. `Created`
 * and `Running` are not among them, because services report those while they are still at work.
 */
const SUCCEEDED_STATES =
  /^(Succeeded(WithIssues)?|Ready|Provisioned|Completed|Moved|Activated|Registered|Paused|Stopped|Suspended)$/i;
const FAILED_STATES = /^(\w*Failed|FailedTo\w+|Cancell?ed|DeleteError|TimedOut)$/i;

/** Judges a resource's provisioningState. One that is not known to be final is free text about work in progress. */
export function outcomeOf(state: string): Outcome {
  if (SUCCEEDED_STATES.test(state)) return "succeeded";
  return FAILED_STATES.test(state) ? "failed" : "running";
}

/** Judges an operation's status, which may name a step that has been reached, so only `Succeeded` is a success. */
export function operationOutcomeOf(status: string): Outcome {
  if (/^succeeded$/i.test(status)) return "succeeded";
  return /^(failed|cancell?ed)$/i.test(status) ? "failed" : "running";
}
