import { scrub } from "../../../arm/secrets.ts";
import { scaleOf } from "../../../arm/types/container-app/template.ts";
import type { Manifest } from "../../../kube/api/object.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import { retryImagePull } from "../../runtime/pods/image-pull.ts";
import { isRefusal } from "../../runtime/pods/manifest.ts";
import { expirePulledImages } from "../../runtime/pods/reconcile.ts";
import { imagesOf } from "./access.ts";
import type { ControllerDependencies } from "./dependencies.ts";
import { EarlyProbes } from "./early-probes.ts";
import { LoadBalancer } from "./load-balancer.ts";
import type { ReplicaTemplate } from "./pod.ts";
import { secretsOf } from "./records.ts";
import { type Replica, replicaOf } from "./replica.ts";
import { type ObservedRevision, provisioningError } from "./revision-status.ts";
import { eventRules, ScaleRulePoller } from "./scale-rule-poller.ts";
import { initialState, planReplicas, rescale, type ScalerState, trafficDemand, withinLimits } from "./scaling.ts";

/** An active revision is held at `initialReplicas` until that many are ready, which makes it proven. */
export interface DesiredRevision {
  replicaTemplate: ReplicaTemplate;
  secret: Manifest;
  initialReplicas: number;
  denial?: string;
}

/** This matches the ingress's request timeout, so draining cuts only a connection that stays open. */
const DRAIN_MS = 240_000;

/**
 * Scales and replaces the replicas of one revision. Nothing here is stored: after a restart it adopts the pods that it
 * finds. A retired replica leaves the load balancer first, and is deleted once its last request has been answered.
 */
export class RevisionReconciler {
  readonly balancer: LoadBalancer;
  readonly poller: ScaleRulePoller;
  /** This is absent while the revision is not active. */
  observed: ObservedRevision | undefined;
  readonly #earlyProbes: EarlyProbes;
  #scaling: ScalerState | undefined;
  #desired: DesiredRevision | undefined;
  #missing = 0;
  /** The first replicas of each `run` pull their images again, in case a tag has moved. */
  #pulledFor: string | undefined;
  #refusal: { of: string; message: string } | undefined;
  #retiring = new Map<string, { pod: Pod; since: number }>();

  constructor(
    private readonly deps: ControllerDependencies,
    private readonly enqueue: () => void,
  ) {
    this.balancer = new LoadBalancer(enqueue);
    this.#earlyProbes = new EarlyProbes(enqueue);
    this.poller = new ScaleRulePoller(deps, enqueue);
  }

  /** Decides synchronously which pods serve and which are retired. Without `desired`, all are retired. */
  decide(pods: Pod[], desired: DesiredRevision | undefined, now: number): void {
    const staying = pods.filter(({ metadata }) => !metadata.deletionTimestamp && !this.#retiring.has(metadata.name));
    this.#desired = desired;
    if (desired) this.observed = this.#plan(staying, desired, now);
    else [this.observed, this.#scaling, this.#missing] = [undefined, undefined, 0];

    const { replicas = [] } = this.observed ?? {};
    const leaving = pods.filter((pod) => !replicas.some((replica) => replica.pod === pod));
    const since = ({ metadata }: Pod): number => this.#retiring.get(metadata.name)?.since ?? now;
    this.#retiring = new Map(leaving.map((pod) => [pod.metadata.name, { pod, since: since(pod) }]));
    const failFast = !this.observed || provisioningError(this.observed) !== undefined || this.#neverWorked();
    this.balancer.setEndpoints(this.observed?.serving ?? [], failFast);
  }

  /** Makes the cluster match the last decision. Without `drain`, it deletes pods that still have open requests. */
  async act(drain: boolean): Promise<void> {
    const { appPods, runtime } = this.deps;
    if (this.#desired && this.#missing > 0 && !this.observed?.refusal && !this.#desired.denial)
      await this.#create(this.#desired);
    for (const [name, { pod, since }] of this.#retiring)
      if (!drain || !this.balancer.isBusy(name) || Date.now() - since > DRAIN_MS) await appPods.delete(pod);
    for (const { pod, pullFailure } of this.observed?.replicas ?? [])
      if (pullFailure) await retryImagePull(runtime.kube, pod);
  }

  #plan(pods: Pod[], desired: DesiredRevision, now: number): ObservedRevision {
    const { replicaTemplate, secret, initialReplicas } = desired;
    const { template, proven } = replicaTemplate.revision;
    const context = { replicaTemplate, secret: secret.metadata.name, bootedAt: this.deps.runtime.bootedAt, now };
    const replicas = pods
      .map((pod) => replicaOf(pod, { ...context, events: this.deps.appPods.eventsOf(pod) }))
      .sort((a, b) => Number(this.balancer.isBusy(b.name)) - Number(this.balancer.isBusy(a.name)));

    const scale = scaleOf(template);
    this.poller.pollIfDue(
      { rules: eventRules(template), template, secrets: secretsOf(replicaTemplate.app) },
      scale.pollingInterval,
      now,
    );
    const load = this.balancer.readLoad(now);
    const demand = Math.max(trafficDemand(template.scale?.rules ?? [], load), this.poller.demand);
    const ready = replicas.filter((replica) => replica.ready).length;
    const before = this.#scaling ?? initialState(replicas.length, now);
    // A new revision is held at its initial size, so its cooldown starts only when it is ready.
    this.#scaling = proven
      ? rescale(before, scale, { now, demand, ready })
      : initialState(withinLimits(initialReplicas, scale), now);

    const wanted = this.#scaling.replicas;
    const early = this.#earlyProbes.passing(replicas, template.containers[0], now);
    const serves = (replica: Replica): boolean => replica.ready || early.includes(replica);
    // A replica that takes requests can already stand in for the one that it replaces.
    const { create, retire } = planReplicas(
      replicas.map((replica) => ({ ...replica, ready: serves(replica) })),
      wanted,
    );
    const staying = replicas.filter(({ pod }) => !retire.some((replica) => replica.pod === pod));
    this.#missing = create;
    const refusal = this.#refusal?.of === inputsOf(desired) ? this.#refusal.message : undefined;
    return {
      replicas: staying,
      serving: staying.filter(serves),
      wanted,
      refusal,
      denial: desired.denial,
    };
  }

  /** Requests wait out the crash of a revision that has worked before, but not of one that never has. */
  #neverWorked(): boolean {
    const { replicas = [] } = this.observed ?? {};
    return !this.#desired?.replicaTemplate.revision.proven && replicas.some(({ runFailure }) => runFailure);
  }

  async #create(desired: DesiredRevision): Promise<void> {
    const { run, template } = desired.replicaTemplate.revision;
    if (this.#pulledFor !== run) await expirePulledImages(this.deps.runtime, imagesOf(template));
    this.#pulledFor = run;
    try {
      await this.deps.appPods.create(desired.replicaTemplate, desired.secret, this.#missing);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const cause = scrub(error.message, secretsOf(desired.replicaTemplate.app).values());
      this.#refusal = { of: inputsOf(desired), message: `The revision cannot be run as it is written: ${cause}` };
      this.enqueue();
    }
  }
}

function inputsOf({ replicaTemplate, secret }: DesiredRevision): string {
  return `${replicaTemplate.hash} ${secret.metadata.name}`;
}
