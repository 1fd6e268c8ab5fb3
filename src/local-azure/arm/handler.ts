import type { Readable } from "node:stream";
import type { ArmError } from "../../arm/errors.ts";
import type { ResourceId } from "../../arm/id.ts";
import type { JsonObject } from "../../arm/json.ts";
import type { Limit } from "../../arm/limits.ts";
import type { Health, ResourceType } from "../../arm/resource-type.ts";
import type { Pod } from "../../kube/api/pod.ts";
import type { StoredOperation, StoredResource } from "../store/resources.ts";
import type { ArmReply, ArmRequest } from "./request.ts";

/**
 * Serves one resource type. ARM does what is common to all types: sign-in, routing, validation against `type`,
 * storage, lists, locks and operations. Only these three members are required.
 * `State` is whatever the handler stores beside the body, such as keys that it has generated.
 */
export interface ResourceHandler<Body = unknown, State = unknown> extends Hooks<Body, State>, Quirks<Body, State> {
  type: ResourceType<Body>;
  /** Handles a PUT or PATCH whose body is valid, or throws an ArmError. It runs in the transaction of the write. */
  accept(id: ResourceId, body: Body, previous?: StoredResource<Body, State>): Accepted<Body, State>;
  /** Builds the body of a GET, or of a list's item if not `detailed`. ARM adds id, name and type, and drops secrets. */
  present(resource: StoredResource<Body, State>, detailed: boolean): JsonObject;
}

export interface Accepted<Body, State> {
  state: State;
  /** Any state but Succeeded starts a long-running operation, which the provider ends with `finishOperation`. */
  provisioningState: string;
  /** A handler that has stored the body's children as resources of their own returns the body without them. */
  body?: Body;
}

/** Optional behaviour. Without a hook, nothing happens at that point. */
interface Hooks<Body, State> {
  /** Handles a request to a path below the resource, such as POST listKeys. It returns nothing for an unknown path. */
  action?(
    resource: StoredResource<Body, State>,
    path: string[],
    request: ArmRequest,
  ): ActionReply | Promise<ActionReply>;
  /** Gives one spelling to what a body can say in several ways, before it is compared with the stored body. */
  normalise?(body: Body, id: ResourceId, previous?: StoredResource<Body, State>): Body;
  /** Returns the stored body with the children that `accept` took out of it. A PATCH is merged into this. */
  withChildren?(resource: StoredResource<Body, State>): JsonObject;
  /** Returns the error that a DELETE gets, if the resource cannot be deleted at present. */
  refuseDelete?(resource: StoredResource<Body, State>): ArmError | undefined;
  /** Returns the id of a resource of this handler's that uses the resource `id`, or one under it. */
  userOf?(id: string): string | undefined;
  /** Returns the ids of the IP configurations that this handler's resources have in a subnet. */
  ipConfigurationsIn?(subnet: string): string[];
  /** Says whether pods or nodes of a deleted resource under `scope` still exist. A group's deletion waits for them. */
  isCleaningUp?(scope: string): boolean;
  /** Starts work that needs other providers' handlers. It is called once all exist, before the first request. */
  start?(): void;
  /** These three serve `slipway status`, `slipway logs` and `slipway kubeconfig`. */
  report?(resource: StoredResource<Body, State>): Partial<Report>;
  logs?(resource: StoredResource<Body, State>, request: LogRequest): Promise<Readable>;
  kubeconfig?(resource: StoredResource<Body, State>): Promise<string>;
  /** Serves `slipway exec`: returns a pod in which the container runs, after starting one if the workload is idle. */
  runningPod?(resource: StoredResource<Body, State>, container: string | undefined): Promise<Pod>;
  /** Serves `slipway restart`, and resolves once the new containers run. */
  restart?(resource: StoredResource<Body, State>): Promise<void>;
  /** Returns the secrets that the workload has from vaults. The console's logs mask them, beside those of its body. */
  vaultSecrets?(resource: StoredResource<Body, State>): { value: string }[];
  /** Serves the console's plots of an app. */
  replicaHistory?(resource: StoredResource<Body, State>): ReplicaSample[];
  /** The service answers these paths outside any resource. Each pattern is matched against `METHOD /PATH`. */
  routes?: Route[];
  /** Serves `slipway azure upgrade`: starts what the resource's upgrade channel would, and returns the new version. */
  autoUpgrade?(resource: StoredResource<Body, State>, version: string | undefined): string;
}

/** The ways in which Azure's services differ on the wire. Set one only to match what real Azure does for the type. */
interface Quirks<Body, State> {
  /** A write gets a 409 with this code while an operation is running. The default is Conflict. */
  busyCode?: string;
  /** DELETE answers 202, and the provider removes the resource later. By default it is removed at once. */
  asyncDelete?: boolean;
  /** Every accepted PUT gets this status. By default a creation gets 201 and an update 200. */
  putStatus?: number;
  /** A DELETE that removes the resource at once gets this status. The default is 200. */
  deleteStatus?: number;
  /** A PATCH is merged into the stored body and then handled as a PUT. By default it changes only tags. */
  mergesPatches?: true;
  /** Every name exists in Azure, as a server's settings do, so a PATCH of one that is not stored creates it. */
  patchCreates?: true;
  /** The 202 of a PATCH, or the 200 of a DELETE, carries the resource. By default neither has a body. */
  returnsResourceOn?: ("PATCH" | "DELETE")[];
  /** Replies leave out provisioningState while it is Succeeded. */
  omitsSucceeded?: true;
  /** Replies have this provisioningState in place of Succeeded. */
  succeededState?: string;
  /** `present` defaults the properties at these dotted paths. A client that sends a default back changes nothing. */
  defaultedFields?: string[];
  /** The service limits PUTs and DELETEs by these too. Each key is the suffix of the header that reports the limit. */
  quotas?: Record<string, Limit>;
  /** Operations are polled at PREFIXOperationStatuses and PREFIXOperationResults, and not at ARM's common paths. */
  operationPrefix?: string;
  /** Builds the body of an operation's status, where the service does not use ARM's `usual` form. */
  presentOperation?(
    operation: StoredOperation,
    resource: StoredResource<Body, State> | undefined,
    usual: JsonObject,
  ): JsonObject;
  /** Builds the reply to a PUT or GET that has succeeded, where the service's differs from ARM's `usual` one. */
  reply?(usual: ArmReply, resource: StoredResource<Body, State>, request: ArmRequest): ArmReply;
  /** Builds the 404 for a resource whose parent exists. By default its code is ResourceNotFound. */
  notFound?(id: ResourceId): ArmError;
  /** A request gets a 404 with this code if the parent does not exist. The default is ParentResourceNotFound. */
  noParentCode?: string;
  /** Returns the conditional headers that an api-version acts on. By default all are ignored. */
  preconditions?(apiVersion: string): Precondition[];
  /** Gives a reply the fields that an api-version has, and no others. It runs once the secrets are out. */
  inApiVersion?(shown: JsonObject, apiVersion: string): JsonObject;
  /** Returns the items of the list at a scope. By default they are the resources under the scope. */
  listAt?(scope: string, filter: string | null): StoredResource[];
}

export type Route = [line: RegExp, answer: (request: ArmRequest) => ArmReply];

export type HandlerLookup = (resourceId: string) => ResourceHandler | undefined;

type ActionReply = ArmReply | undefined;

export type Precondition = "If-Match" | "If-None-Match";

/** What `slipway status` shows of a resource beyond ARM's reply. */
export interface Report {
  /** These URLs answer at present. The main one is first. */
  urls: string[];
  /** Each warning names something that was accepted and is not acted on. */
  warnings: string[];
  /** This is false while ARM's reply may be ahead of what answers on the host. The default is true. */
  current: boolean;
  /** A handler sets this when it knows more about health than its replies say. */
  health?: Health;
}

/** This is how an app's revisions stood from `time` until the next sample. */
export interface ReplicaSample {
  time: number;
  revisions: Record<string, { replicas: number; weight: number }>;
}

export interface LogRequest {
  container?: string;
  follow: boolean;
  previous?: boolean;
  /** Only a job has executions. The default is its latest. */
  execution?: string;
}
