import { setTimeout as sleep } from "node:timers/promises";
import type { AppContainer } from "../../../arm/types/container-app/body.ts";
import { listens } from "../../runtime/pods/listens.ts";
import type { Replica } from "./replica.ts";

const TRY_EVERY_MS = 25;
/** After this long, only the kubelet's own probes decide whether a replica is ready. */
const EARLY_MS = 5000;

interface Start {
  until: number;
  listening: boolean;
}

/**
 * Runs Azure's default probe, a TCP connection, against replicas that have just started. The kubelet runs it too, but a
 * second or more later, which would be most of the wait for a request that wakes an app from zero replicas.
 */
export class EarlyProbes {
  #starts = new Map<string, Start>();

  /** `onListening` is called when `passing` would give another answer. */
  constructor(private readonly onListening: () => void) {}

  /** Returns the replicas that are not Ready yet, but whose `served` container already accepts connections. */
  passing(replicas: Replica[], served: AppContainer | undefined, now: number): Replica[] {
    const before = this.#starts;
    this.#starts = new Map();
    // A container with its own startup or readiness probe needs more than an open port to be ready.
    if (!served || served.probes?.some(({ type }) => type !== "Liveness")) return [];
    return replicas.filter((replica) => {
      if (!awaitsOnly(served.name, replica)) return false;
      const key = [replica.name, ...replica.containers.map(({ restartCount }) => restartCount)].join();
      const start = before.get(key) ?? { until: now + EARLY_MS, listening: false };
      this.#starts.set(key, start);
      if (replica.ready) start.until = 0;
      else if (!before.has(key)) void this.#probe(replica, start);
      return start.listening && now < start.until;
    });
  }

  async #probe(replica: Replica, start: Start): Promise<void> {
    while (!start.listening && Date.now() < start.until) {
      start.listening = await listens(replica.address, replica.port, EARLY_MS);
      if (start.listening) this.onListening();
      else await sleep(TRY_EVERY_MS, undefined, { ref: false });
    }
  }
}

function awaitsOnly(served: string, { address, port, current, runFailure, containers }: Replica): boolean {
  const runs = containers.every(({ name, state, ready }) => (name === served ? state?.running : ready));
  return runs && containers.length > 0 && address !== "" && port > 0 && current && !runFailure;
}
