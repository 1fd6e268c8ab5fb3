import { canonical } from "../../../arm/json.ts";
import type { Manifest } from "../../../kube/api/object.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import type { ReplicaSample } from "../../arm/handler.ts";
import type { AcquiredEndpoint } from "../../runtime/ingress/virtual-host.ts";
import { awaitsAccess, provisioningMsLeft } from "../../runtime/pods/reconcile.ts";
import { imageRefusal, loginsOf, type VaultSecrets, vaultSecretsOf } from "./access.ts";
import type { ControllerDependencies } from "./dependencies.ts";
import { IngressRoutes } from "./ingress-routes.ts";
import { ANNOTATIONS, ReplicaTemplate, secretFor } from "./pod.ts";
import { type App, activeTemplates, isSingleMode, type Revision, secretsOf } from "./records.ts";
import { type DesiredRevision, RevisionReconciler } from "./revision-reconciler.ts";
import { hasBeenDeployed, type ObservedRevision, provisioningError } from "./revision-status.ts";
import { servingRevision, withRevision } from "./revisions.ts";
import { eventRules } from "./scale-rule-poller.ts";
import { chooseRevision, routesOf, splitOf, type TrafficSplit } from "./traffic.ts";

const REQUEUE_AFTER_MS = 1000;
const SAMPLES_KEPT = 200;

/** Makes one app's replicas and ingress routes match its record, and picks a revision for each request. */
export class AppReconciler {
  readonly ingressRoutes: IngressRoutes;
  /** A sample is added whenever something changes. They are not stored, so a restart forgets them. */
  readonly history: ReplicaSample[] = [];
  readonly #revisions = new Map<string, RevisionReconciler>();
  #routes = new Map<string, TrafficSplit>();
  #unreadable: VaultSecrets["unreadable"] = [];
  readonly #turns = new Map<string, number>();

  constructor(
    private readonly key: string,
    private readonly deps: ControllerDependencies,
    private readonly enqueue: () => void,
  ) {
    this.ingressRoutes = new IngressRoutes(key, deps, (host) => ({
      acquire: (signal, affinity) => this.#acquire(host, signal, affinity),
    }));
  }

  revision(name: string): RevisionReconciler | undefined {
    return this.#revisions.get(name);
  }

  /** Returns the requeueAfter in milliseconds, or nothing if only a change or a request can create more work. */
  async reconcile(): Promise<number | undefined> {
    const { appPods, records } = this.deps;
    const stored = records.app(this.key);
    const app = stored?.provisioningState === "Deleting" ? undefined : stored;
    const running = app?.state.stopped ? undefined : app;
    if (running && this.#storeVaultSecrets(running)) return 0;
    this.#decide(running);
    this.#sample(app);
    if (running && this.#markProven(running)) return 0;

    try {
      for (const revision of this.#revisions.values()) await revision.act(running !== undefined);
      await appPods.deleteUnusedSecrets(this.key, running && this.#secretFor(running).metadata.name);
      await this.ingressRoutes.publish(app);
    } finally {
      // An operation must end at its deadline even if every reconcile fails.
      if (stored) this.#updateOperation(stored);
    }
    return stored?.operation || this.#changesByItself(running) ? REQUEUE_AFTER_MS : undefined;
  }

  #sample(app: App | undefined): void {
    if (!app) return;
    const weights = splitOf(app);
    const revisions = Object.fromEntries(
      [...this.#revisions].map(([name, { observed }]) => [
        name,
        { replicas: observed?.serving.length ?? 0, weight: weights.get(name) ?? 0 },
      ]),
    );
    if (canonical(revisions) === canonical(this.history.at(-1)?.revisions ?? null)) return;
    if (this.history.push({ time: Date.now(), revisions }) > SAMPLES_KEPT) this.history.shift();
  }

  #changesByItself(running: App | undefined): boolean {
    const polls = running && activeTemplates(running).some((template) => eventRules(template).length > 0);
    return polls || this.deps.appPods.podsOf(this.key).length > 0;
  }

  /** This is synchronous, so that no request sees new routes with old load balancers. */
  #decide(app: App | undefined): void {
    const { deps } = this;
    const now = Date.now();
    const pods = deps.appPods.podsOf(this.key);
    const revisionOf = ({ metadata }: Pod): string => metadata.annotations?.[ANNOTATIONS.revision] ?? "";
    const active = app?.state.revisions.filter((revision) => revision.active) ?? [];
    this.#routes = new Map(app ? routesOf(app, deps.domain).map(({ host, split }) => [host, split]) : []);

    const names = new Set([...active.map(({ name }) => name), ...pods.map(revisionOf), ...this.#revisions.keys()]);
    for (const name of names) {
      const reconciler = this.#revisions.get(name) ?? new RevisionReconciler(deps, this.enqueue);
      const revision = active.find((entry) => entry.name === name);
      const own = pods.filter((pod) => revisionOf(pod) === name);
      const desired = app && revision && this.#desired(app, revision);
      reconciler.decide(own, desired, now);
      if (desired || own.length > 0) this.#revisions.set(name, reconciler);
      else this.#revisions.delete(name);
    }
  }

  #desired(app: App, revision: Revision): DesiredRevision {
    // In Single mode a new revision needs as many replicas as the one that it replaces before it takes the traffic.
    const serving = isSingleMode(app) ? servingRevision(app.state.revisions) : undefined;
    const initialReplicas = Math.max(1, (serving?.proven && this.#observed(serving)?.wanted) || 0);
    // A revision that has worked goes on with the values that were last read, as it does in Azure.
    const isKnown = (name: string): boolean =>
      revision.proven && (app.state.vaultSecrets ?? []).some((it) => it.name === name);
    const denial =
      this.#unreadable.find(({ name }) => !isKnown(name))?.message ??
      imageRefusal(this.deps, app, secretsOf(app), revision.template);
    return {
      replicaTemplate: new ReplicaTemplate(app, revision, this.deps),
      secret: this.#secretFor(app),
      initialReplicas,
      denial,
    };
  }

  #secretFor(app: App): Manifest {
    return secretFor(app, loginsOf(this.deps, app, secretsOf(app)));
  }

  /** Stores what the vaults hold now, and says whether that changed. A secret that cannot be read keeps its last value. */
  #storeVaultSecrets(app: App): boolean {
    const { read, unreadable } = vaultSecretsOf(this.deps, app);
    this.#unreadable = unreadable;
    const before = app.state.vaultSecrets ?? [];
    const kept = before.filter(({ name }) => unreadable.some((secret) => secret.name === name));
    const vaultSecrets = [...read, ...kept].sort((a, b) => a.name.localeCompare(b.name));
    if (canonical(vaultSecrets) === canonical(before)) return false;
    this.deps.resources.save({ ...app, state: { ...app.state, vaultSecrets } });
    return true;
  }

  /** Stores `proven` on the first revision whose replicas have become ready, and tells whether there was one. */
  #markProven(app: App): boolean {
    const ready = app.state.revisions.find((revision) => {
      const observed = revision.proven ? undefined : this.#observed(revision);
      const healthy = observed?.replicas.filter(({ ready, current, runFailure }) => ready && current && !runFailure);
      return healthy !== undefined && healthy.length >= (observed?.wanted ?? 1);
    });
    if (ready) this.deps.resources.save(withRevision(app, { ...ready, proven: true }, new Date().toISOString()));
    return ready !== undefined;
  }

  /** Ends the operation once its outcome is known. A failed app also recovers here, as when its image is loaded. */
  #updateOperation(before: App): void {
    const { records, resources, appPods } = this.deps;
    // A request may have changed the record during this reconcile. If so, it has enqueued another.
    const app = records.app(this.key);
    if (!app || app.operation !== before.operation || app.provisioningState === "Succeeded") return;
    if (app.provisioningState === "Deleting") {
      if (!appPods.hasObjectsUnder(this.key)) resources.remove(app);
      return;
    }
    const outcome = app.state.rejection?.message ?? this.ingressRoutes.failure ?? this.#outcome(app);
    if (outcome === true) resources.finishOperation(app);
    else if (outcome && app.operation)
      resources.finishOperation(app, { code: "ContainerAppOperationError", message: outcome });
  }

  /** Returns true on success, a message on failure, and nothing while it is too early to say. */
  #outcome(app: App): true | string | undefined {
    if (app.state.stopped) return this.deps.appPods.podsOf(this.key).length === 0 || undefined;
    const latest = app.state.revisions.at(-1);
    const observed = latest && this.#observed(latest);
    const denial = this.#unreadable[0]?.message ?? observed?.denial;
    if (denial)
      return awaitsAccess(this.deps.resources, app)
        ? undefined
        : `Revision ${latest?.name} could not be provisioned. ${denial}`;
    return this.#deploymentOutcome(app);
  }

  #deploymentOutcome(app: App): true | string | undefined {
    const latest = app.state.revisions.at(-1);
    const observed = latest && this.#observed(latest);
    const error = observed && !latest.proven && provisioningError(observed);
    if (error) return `Revision ${latest.name} could not be provisioned. ${error}`;
    if (!observed || hasBeenDeployed(latest, observed, Date.now()))
      return this.ingressRoutes.isCurrent(app) || undefined;
    const late = (provisioningMsLeft(this.deps, app) ?? 0) < 0;
    return late ? `The containers of revision ${latest.name} did not start within 30 minutes.` : undefined;
  }

  #observed({ name }: Revision): ObservedRevision | undefined {
    return this.#revisions.get(name)?.observed;
  }

  async #acquire(host: string, signal: AbortSignal, affinity?: string): Promise<AcquiredEndpoint | undefined> {
    const turn = (this.#turns.get(host) ?? 0) + 1;
    this.#turns.set(host, turn);
    // If a revision is replaced while a request waits for it, the request moves to the new one.
    for (let tried: string | undefined; ; ) {
      const name = chooseRevision(this.#routes.get(host) ?? new Map<string, number>(), turn);
      if (name === undefined || name === tried) return undefined;
      const lease = await this.#revisions.get(name)?.balancer.acquire(signal, affinity);
      if (lease) return lease;
      tried = name;
    }
  }
}
