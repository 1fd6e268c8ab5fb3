import { canonical } from "../../../arm/json.ts";
import type { Health } from "../../../arm/resource-type.ts";
import { pods } from "../../../kube/api/object.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import { ignoreNotFound, type KubeClient } from "../../../kube/client.ts";
import type { ValidatedCluster } from "../kinds/cluster.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { ANNOTATIONS, LABELS } from "../kinds/names.ts";
import { isReady } from "../kinds/pod-state.ts";
import type { ObservedCluster } from "../kinds/rollout.ts";
import { atCapacity, type ServeConfig, serveConfig, serveConfigOf, withRebuilds } from "../kinds/serve-config.ts";
import { servePort } from "../kinds/serve-proxy.ts";
import { hasApplicationsOf, hasCapacityOf, serveHealth } from "../kinds/serve-state.ts";
import type { ServiceSpec } from "../kinds/service-spec.ts";
import { ConfigRefusedError, callPod, Dashboard, NoAnswerError } from "./dashboard.ts";
import { rayClusters } from "./dependencies.ts";
import { secretsReader } from "./read-secrets.ts";
import { readToken } from "./read-token.ts";

type ObservedServe = Pick<ObservedCluster, "state" | "serve">;

/** A busy head misses a poll now and then, so this many failures in a row do not take it out of service. */
const FAILURES_TOLERATED = 2;
const RESEND_MS = 15_000;

/** Keeps Serve on one cluster running the service's config, and reports its health. */
export class ServeReconciler {
  #open: { head: string; dashboard: Dashboard } | undefined;
  /** This is the config that Ray last accepted, which the cached cluster's annotation may not show yet. */
  #accepted: ServeConfig | undefined;
  /** This is set after a PUT that was not answered or not recorded, which may have given Ray another config. */
  #unconfirmed = false;
  #lastTry: { config: string; at: number; refusal?: string } | undefined;
  #lastObserved: { config: string; observedServe: ObservedServe } | undefined;
  readonly #misses = { dashboard: 0, proxy: 0 };

  constructor(
    private readonly kube: KubeClient,
    private readonly requireLeading: () => void,
  ) {}

  /**
   * `spec` is absent for a cluster of an older revision, which keeps the config that it last had. Serve is
   * healthy only once it has been told to run at `capacity` percent of that config.
   */
  async reconcile(
    cluster: ValidatedCluster,
    head: Pod | undefined,
    spec: ServiceSpec | undefined,
    capacity = 100,
  ): Promise<ObservedServe> {
    const address = head && isReady(head) ? head.status?.podIP : undefined;
    if (!head || !address) return { serve: starting("Starting", "Waiting for the head.") };
    const asked = canonical([head.metadata.uid, spec?.serveConfig, spec?.serveConfigV2, capacity]);
    try {
      const observedServe = await this.#converge(
        cluster.object,
        await this.#dashboard(cluster, head, address),
        spec,
        capacity,
      );
      this.#misses.dashboard = 0;
      this.#lastObserved = { config: asked, observedServe };
      return observedServe;
    } catch (error) {
      if (!(error instanceof NoAnswerError)) throw error;
      this.#open = undefined;
      const tolerated = ++this.#misses.dashboard <= FAILURES_TOLERATED && this.#lastObserved?.config === asked;
      return tolerated && this.#lastObserved
        ? this.#lastObserved.observedServe
        : { serve: starting("Starting", `The head is ready, and Serve is not. ${error.message}`) };
    }
  }

  /** Labels the head so that it gets requests only while its proxy answers, and returns the labelled pod. */
  async labelHead(cluster: ValidatedCluster, head: Pod, wanted: boolean): Promise<Pod> {
    const before = head.metadata.labels?.[LABELS.serve];
    const serve = String(wanted && (await this.#proxyAnswers(cluster, head, before === "true")));
    if (serve === before) return head;
    const labels = { [LABELS.serve]: serve };
    await ignoreNotFound(this.kube.patch(pods, head.metadata, { metadata: { labels } }));
    return { ...head, metadata: { ...head.metadata, labels: { ...head.metadata.labels, ...labels } } };
  }

  async #proxyAnswers(cluster: ValidatedCluster, head: Pod, answeredBefore: boolean): Promise<boolean> {
    const address = head.status?.podIP;
    if (!address || !isReady(head)) return false;
    const reply = await callPod(address, { port: servePort(cluster), path: "/-/healthz", timeoutMs: 3000 }).catch(
      () => undefined,
    );
    this.#misses.proxy = reply ? 0 : this.#misses.proxy + 1;
    return reply ? reply.status === 200 : answeredBefore && this.#misses.proxy <= FAILURES_TOLERATED;
  }

  async #dashboard(cluster: ValidatedCluster, head: Pod, address: string): Promise<Dashboard> {
    const { metadata, spec } = cluster.object;
    // A new worker group may bring further Secrets, and so each generation has a client of its own.
    const which = `${head.metadata.uid ?? ""} ${address} ${metadata.generation ?? ""}`;
    if (this.#open?.head !== which) {
      const token = await readToken(this.kube, cluster.object);
      const readSecrets = secretsReader(this.kube, metadata.namespace, [spec], [token]);
      this.#open = { head: which, dashboard: await Dashboard.open(cluster, address, token, readSecrets) };
    }
    return this.#open.dashboard;
  }

  async #converge(
    object: RayCluster,
    dashboard: Dashboard,
    spec: ServiceSpec | undefined,
    capacity: number,
  ): Promise<ObservedServe> {
    const state = await dashboard.state();
    const accepted = this.#accepted ?? recordedOn(object);
    const wanted = spec ? withRebuilds(serveConfigOf(spec, dashboard.rayVersion), accepted) : accepted;
    if (!wanted) return { state, serve: serveHealth(state, Object.keys(state.applications)) };
    const isNew = this.#unconfirmed || canonical(wanted) !== canonical(accepted);
    if (!isNew && hasApplicationsOf(state, wanted) && hasCapacityOf(state, atCapacity(wanted, capacity)))
      return {
        state,
        serve: serveHealth(
          state,
          wanted.applications.map(({ name }) => name),
        ),
      };
    return { state, serve: await this.#send(object, dashboard, wanted, capacity) };
  }

  async #send(object: RayCluster, dashboard: Dashboard, wanted: ServeConfig, capacity: number): Promise<Health> {
    const sent = atCapacity(wanted, capacity);
    const config = canonical(sent);
    if (this.#lastTry?.config !== config || Date.now() - this.#lastTry.at >= RESEND_MS) {
      this.requireLeading();
      const wasUnconfirmed = this.#unconfirmed;
      [this.#unconfirmed, this.#lastTry] = [true, undefined];
      const refusal = await dashboard.deploy(sent).catch((error: unknown) => {
        if (!(error instanceof ConfigRefusedError)) throw error;
        return error.message;
      });
      if (!refusal) {
        await this.kube.patch(rayClusters, object.metadata, {
          metadata: { annotations: { [ANNOTATIONS.serveConfig]: canonical(wanted) } },
        });
        this.#accepted = wanted;
      }
      this.#unconfirmed = wasUnconfirmed && Boolean(refusal);
      this.#lastTry = { config, at: Date.now(), refusal: refusal ?? undefined };
    }
    const { refusal } = this.#lastTry;
    if (refusal)
      return { healthy: false, reason: "ServeConfigRefused", message: `Ray refused the Serve config: ${refusal}` };
    return starting("Deploying", "The Serve config has just been sent.");
  }
}

function starting(reason: string, message: string): Health {
  return { healthy: false, reason, message, starting: true };
}

function recordedOn({ metadata }: RayCluster): ServeConfig | undefined {
  try {
    return serveConfig.parse(JSON.parse(metadata.annotations?.[ANNOTATIONS.serveConfig] ?? ""));
  } catch {
    return undefined;
  }
}
