import type { Logger } from "pino";
import { events, type KubeObject } from "../../kube/api/object.ts";
import type { KubeClient } from "../../kube/client.ts";
import type { HostPorts } from "../ports/host-ports.ts";

/** An add-on does for a guest what Azure's controllers do for AKS. It runs until `signal` aborts. */
export interface AddOnContext {
  kube: KubeClient;
  /** This folder tells the guest from every other on the machine, and all its nodes mount it at NODE_VOLUMES. */
  volumesFolder: string;
  removeFolder: (folder: string) => Promise<void>;
  /** These ports of the host lead into the guest's network. */
  hostPorts: HostPorts;
  warn: (object: KubeObject, reason: string, message: string) => Promise<void>;
  log: Logger;
  signal: AbortSignal;
}

/** Returns a function that records a warning Event, once for each object and reason. */
export function warningsTo(kube: KubeClient): AddOnContext["warn"] {
  return async ({ apiVersion, kind, metadata: { namespace, name, uid } }, reason, message) => {
    const metadata = { namespace, name: `${uid}.${reason.toLowerCase()}` };
    const involvedObject = { apiVersion, kind, namespace, name, uid };
    const event = { type: "Warning", reason, message, involvedObject, lastTimestamp: new Date().toISOString() };
    await kube.apply({ apiVersion: "v1", kind: events.kind, metadata, ...event }, { resource: events });
  };
}
