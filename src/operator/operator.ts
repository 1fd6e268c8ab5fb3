import { once, setMaxListeners } from "node:events";
import type { Logger } from "pino";
import type { Dispatcher } from "undici";
import type { ControllerDependencies } from "../apis/family.ts";
import { Sessions } from "../arm-client/sessions.ts";
import { Manager } from "../controller/manager.ts";
import type { Metrics } from "../controller/metrics.ts";
import { Queues } from "../controller/queues.ts";
import type { ServedKind } from "../kind/crd.ts";
import { KubeClient } from "../kube/client.ts";
import type { Connection } from "../kube/connection.ts";
import { afterRequests, beforeWrites } from "../kube/interceptors.ts";
import { Lease } from "../kube/lease.ts";
import { startControllers } from "./controllers.ts";
import { CrdCheck } from "./crds/install.ts";
import { keptCrdCodec } from "./crds/kept-status.ts";
import type { OperatorSettings } from "./settings.ts";

export interface OperatorDependencies {
  connection: Connection;
  kinds: ServedKind[];
  /** If this is set, a CRD that another operator installed may be used as it is. */
  keepCrds: boolean;
  /** Replicas compete for this Lease in the operator's namespace. Without it, this must be the only replica. */
  election?: { lease: string; identity: string };
  settings: OperatorSettings;
  /** This dispatcher carries the requests to ARM. */
  dispatcher: Dispatcher;
  proxyFor: ControllerDependencies["proxyFor"];
  metrics?: Metrics;
  log: Logger;
}

/** Running reconciles get this long to finish, which is within Kubernetes' default grace period of 30 seconds. */
const DRAIN_MS = 20_000;

/** One replica of the operator. It checks the CRDs, waits to be elected, runs the controllers, and releases the Lease. */
export class Operator {
  /** A standby counts as ready, because a rollout would otherwise wait for ever. */
  ready = false;

  constructor(private readonly deps: OperatorDependencies) {}

  /** Resolves after a clean stop. Rejects if it cannot start, or if another replica has taken over. */
  async run(stop: AbortSignal): Promise<void> {
    const { connection, keepCrds, election, settings, proxyFor, metrics, log } = this.deps;
    const anyReplica = new KubeClient(connection);
    const name = election && { namespace: settings.operatorNamespace, name: election.lease };
    const lease = name && new Lease({ kube: anyReplica, name, identity: election.identity, log });
    const requireLeading = lease?.requireHeld ?? ((): void => undefined);
    const leaderOnly = lease ? [beforeWrites(requireLeading)] : [];
    const crds = new CrdCheck(anyReplica, keepCrds, log);
    await crds.verify(this.deps.kinds);
    const kinds = this.deps.kinds.filter(({ definition }) => !crds.yielded.has(definition));

    const finish = new AbortController();
    const { signal } = finish;
    // Every watch listens to this signal, so Node's warning about many listeners does not apply.
    setMaxListeners(0, signal);
    const kube = new KubeClient(connection, "slipway", { interceptors: leaderOnly, codec: keptCrdCodec(crds.kept) });
    const interceptors = [...leaderOnly, ...(metrics ? [afterRequests(metrics.observeArm)] : [])];
    const sessions = new Sessions(settings, this.deps.dispatcher.compose(interceptors));
    const queues = new Queues(log, metrics?.observeReconcile);
    const hasCrd = (kind: ServedKind): Promise<boolean> => crds.verify([kind]);
    const manager = new Manager({ kube, namespaces: settings.targetNamespaces, kinds, queues, hasCrd, log, signal });
    metrics?.follow({ isLeading: () => lease?.held ?? true, queues, sessions, objects: () => manager.cache.list() });

    this.ready = true;
    if (lease) {
      log.info(election, "Standing by");
      await lease.acquire(stop);
      log.info(election, "Leading");
    }
    const holding = lease?.hold(signal);
    const started = startControllers({ manager, sessions, settings, requireLeading, proxyFor }).then(() => {
      const names = [...new Set(kinds.map(({ definition }) => definition.kind))];
      log.info({ endpoint: settings.cloud.endpoint, kinds: names }, "Reconciling");
    });
    const stopped: Promise<unknown> = stop.aborted ? Promise.resolve() : once(stop, "abort");
    try {
      await Promise.race([stopped, started.then(() => holding ?? stopped), holding ?? stopped]);
      this.ready = false;
      // The lease is kept meanwhile, so that what Azure answers is recorded before the next leader reads it.
      log.info((await queues.drain(DRAIN_MS)) ? "Stopped" : "Stopped before every reconcile had ended");
    } finally {
      finish.abort();
      await holding;
    }
  }
}
