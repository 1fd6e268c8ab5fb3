import { canonical } from "../../../arm/json.ts";
import type { ReconcileRequest } from "../../../controller/request.ts";
import { type AnyObject, ownedMetadata } from "../../../kind/object.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { controllerOf } from "../../../kube/api/object.ts";
import { type KubeClient, KubeError } from "../../../kube/client.ts";
import { RECONCILE_POLICY } from "../../aso/kinds/names.ts";
import type { Embedder } from "../kinds/definitions.ts";
import {
  distinctKinds,
  type Embedded,
  identityOf,
  invalidSpec,
  type KindName,
  kindNameOf,
  recordedKinds,
} from "../kinds/embedded.ts";
import { hasMoved } from "./owners.ts";
import { withoutCrd } from "./unserved.ts";

/** This records what was last applied for each embedded object, so that an unchanged one is not applied again. */
export type AppliedResources = Map<string, string>;
export type EmbedderRequest<T extends Embedder = Embedder> = ReconcileRequest<T, AppliedResources>;

/** This is CAPZ's own field manager, so that the objects which CAPZ created are taken over with their fields. */
const MANAGER = "capz-manager";
const PAUSE_MANAGER = "slipway-pause";
const PAUSE_MARK = "slipway.dev/paused-by-cluster";

/** The objects that one of CAPZ's kinds embeds, as they are in the cluster. */
export class EmbeddedObjects {
  private constructor(
    private readonly kube: KubeClient,
    private readonly request: EmbedderRequest,
    /** This holds every object of the embedded kinds in the namespace, whoever controls it. */
    private readonly inNamespace: Map<string, AnyObject>,
  ) {}

  static async read(kube: KubeClient, request: EmbedderRequest, alsoOf: KindName[]): Promise<EmbeddedObjects> {
    const { object, reader } = request;
    const kinds = distinctKinds([...alsoOf, ...recordedKinds(object)]);
    const lists = kinds.map(({ group, kind }) =>
      reader.list({ group, kind, namespace: object.metadata.namespace, labels: {} }),
    );
    return new EmbeddedObjects(
      kube,
      request,
      new Map((await Promise.all(lists)).flat().map((found) => [identityOf(found), found])),
    );
  }

  find = (resource: Embedded): AnyObject | undefined => this.inNamespace.get(identityOf(resource));

  /** An object that has moved is left out, because it may no longer be paused, resumed or deleted from here. */
  controlled(): AnyObject[] {
    const { uid } = this.request.object.metadata;
    return [...this.inNamespace.values()].filter((found) => controllerOf(found) === uid && !hasMoved(found));
  }

  /** Applies `resources` and deletes the other controlled objects. Returns both, until those others are gone. */
  async apply(resources: Embedded[]): Promise<AnyObject[]> {
    const wanted = new Set(resources.map(identityOf));
    const outcomes = await Promise.allSettled(resources.map((resource) => this.#apply(resource)));
    const kept = outcomes.map((outcome) => {
      if (outcome.status === "rejected") throw outcome.reason;
      return outcome.value;
    });
    const leaving: AnyObject[] = [];
    for (const found of this.controlled()) if (!wanted.has(identityOf(found))) leaving.push(await this.#delete(found));
    return [...kept, ...leaving];
  }

  /** The annotations have a field manager of their own, so that applying them removes no other field. */
  async pause(): Promise<void> {
    for (const found of this.controlled().filter(({ metadata }) => !metadata.annotations?.[PAUSE_MARK]))
      await this.#annotate(found, { [RECONCILE_POLICY]: "skip", [PAUSE_MARK]: "true" });
  }

  async resume(): Promise<void> {
    for (const found of this.controlled().filter(({ metadata }) => metadata.annotations?.[PAUSE_MARK])) {
      await this.#annotate(found, {});
      // The pause replaced any policy that the manifest sets, and applying the manifest again restores it.
      this.request.state.delete(identityOf(found));
    }
  }

  async #annotate(
    { apiVersion, kind, metadata: { namespace, name, uid } }: AnyObject,
    annotations: Record<string, string>,
  ): Promise<void> {
    await this.kube.apply(
      { apiVersion, kind, metadata: { namespace, name, uid, annotations } },
      { fieldManager: PAUSE_MANAGER },
    );
  }

  async #apply(resource: Embedded): Promise<AnyObject> {
    const { object, state } = this.request;
    const { apiVersion, kind, metadata, spec } = resource;
    const stateOf = (found: AnyObject): string =>
      canonical([resource, found.metadata.uid, found.metadata.generation, controllerOf(found)]);
    const existing = this.find(resource);
    if (existing && hasMoved(existing)) return { ...existing, apiVersion };
    const holder = existing && controllerOf(existing);
    if (holder && holder !== object.metadata.uid)
      throw new ReconcileError(
        "waiting",
        "ManagedElsewhere",
        `${kind} ${metadata.name} belongs to another object. Give this one another name.`,
      );
    // An object that is being deleted is created again once it has gone.
    const unchanged =
      existing && (existing.metadata.deletionTimestamp ?? state.get(identityOf(resource)) === stateOf(existing));
    if (unchanged) return { ...existing, apiVersion };

    // AKS's add-ons have cluster-scoped kinds in Azure's groups, for which the API server would ignore the namespace.
    if ((await this.kube.discover(kindNameOf(resource).group, kind))?.namespaced === false)
      throw invalidSpec(`${kind} is cluster-scoped, and cannot be embedded. Apply it as an object of its own.`);
    const labelled = ownedMetadata(object, metadata.name, {
      labels: metadata.labels ?? undefined,
      annotations: metadata.annotations ?? undefined,
    });
    const applied = await this.kube
      .apply<AnyObject>({ apiVersion, kind, metadata: labelled, spec }, { fieldManager: MANAGER })
      .catch((error: unknown) => {
        throw refusal(resource, error);
      });
    state.set(identityOf(resource), stateOf(applied));
    return applied;
  }

  async #delete(found: AnyObject): Promise<AnyObject> {
    if (found.metadata.deletionTimestamp) return found;
    const resource = await this.kube.discover(kindNameOf(found).group, found.kind);
    if (resource) await this.kube.delete(resource, found.metadata);
    return { ...found, metadata: { ...found.metadata, deletionTimestamp: new Date().toISOString() } };
  }
}

function refusal({ apiVersion, kind, metadata }: Embedded, error: unknown): unknown {
  if (!(error instanceof KubeError) || error.isTransient || error.status === 409) return error;
  if (error.status === 404) return withoutCrd({ apiVersion, kind });
  return new ReconcileError(
    error.status === 403 ? "waiting" : "fatal",
    "ResourceRefused",
    `${kind} ${metadata.name} was refused: ${error.message}`,
  );
}
