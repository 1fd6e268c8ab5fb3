import type { EngineName } from "./container/engine.ts";

/**
 * How a stack runs, from its start until it is stopped. `up` decides these once (cli/stack-flags.ts has the flags),
 * and they are passed down unchanged to the supervisor and from there to its children.
 *
 * The keys must stay as they are, because `up` reads them from a supervisor that an earlier release started.
 */
export interface StackOptions {
  cluster: boolean;
  offline: boolean;
  allowPrivileged: boolean;
  /** Whether the local Azure applies Azure's limits on request rates. */
  limits: boolean;
  strict: boolean;
  domain: string;
  /** These ports of the host's loopback are relayed to the same ports of the node's loopback. */
  registryPorts: number[];
  /** The operator's `--apis`. Without it, every dialect is served, and the other kinds whose CRDs are installed. */
  apis?: string[];
  keepCrds: boolean;
  /** Runs no operator, CRDs or local Azure, which leaves a cluster to install the Helm chart in. */
  onlyCluster: boolean;
  /** The container engine that runs the stack. Without one, the stack runs directly on this machine. */
  engine?: EngineName;
}

export const DEFAULT_OPTIONS: StackOptions = {
  cluster: true,
  offline: false,
  allowPrivileged: false,
  limits: true,
  strict: false,
  domain: "localhost",
  registryPorts: [],
  keepCrds: false,
  onlyCluster: false,
};

/** The operator inherits these variables from `up`. Credentials and endpoints are left out on purpose. */
export const OPERATOR_VARIABLES =
  /^(AZURE_SYNC_PERIOD|AZURE_TARGET_NAMESPACES|DEFAULT_RECONCILE_POLICY|SLIPWAY_LOG_LEVEL)$/;
