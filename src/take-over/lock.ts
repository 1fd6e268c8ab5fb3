import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { keyOf } from "../kube/api/object.ts";
import { KubeClient, KubeError } from "../kube/client.ts";
import type { Connection } from "../kube/connection.ts";
import { beforeWrites } from "../kube/interceptors.ts";
import { Lease } from "../kube/lease.ts";
import { FIELD_MANAGER } from "./policies.ts";

export interface LockOptions {
  connection: Connection;
  /** This is the namespace of Slipway's operator. */
  namespace: string;
  note: (line: string) => void;
}

/** The Lease of a run that was killed lapses well within this time. */
const WAIT_MS = 25_000;

/**
 * Does the work while it holds a Lease, because two runs at once could start both operators. The client that the work
 * is given writes nothing once the Lease may have passed to another run.
 */
export async function withLock(
  { connection, namespace, note }: LockOptions,
  work: (kube: KubeClient) => Promise<void>,
): Promise<void> {
  const name = { namespace, name: "slipway-take-over" };
  const identity = `${hostname()}_${randomBytes(4).toString("hex")}`;
  const lease = new Lease({ kube: new KubeClient(connection, FIELD_MANAGER), name, identity, log: { warn: note } });
  const acquired = await lease.tryAcquire().catch((error: unknown) => {
    // Another run has taken it in the same moment.
    if (error instanceof KubeError && error.status === 409) return false;
    throw error;
  });
  if (!acquired) {
    note(`Waiting for Lease ${keyOf(name)}, which another run holds`);
    await lease.acquire(AbortSignal.timeout(WAIT_MS)).catch(() => {
      throw new Error(`Another take-over is running, and holds Lease ${keyOf(name)}. Let it end, and run this again.`);
    });
  }
  const requireHeld = (): void => {
    if (!lease.held)
      throw new Error(`Lease ${keyOf(name)} could not be renewed, so this run has stopped. Run it again.`);
  };
  const done = new AbortController();
  // The loss of the Lease is reported by the next write.
  const holding = lease.hold(done.signal).catch(() => undefined);
  try {
    await work(new KubeClient(connection, FIELD_MANAGER, { interceptors: [beforeWrites(requireHeld)] }));
  } finally {
    done.abort();
    await holding;
  }
}
