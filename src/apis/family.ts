import type { Sessions } from "../arm-client/sessions.ts";
import type { Controller } from "../controller/controller.ts";
import type { Manager } from "../controller/manager.ts";
import type { Family } from "../kind/family.ts";
import type { LifecycleSettings } from "../lifecycle/interfaces.ts";
import type { BatchScheduler } from "./ray/kinds/batch-scheduler.ts";

/** What the operator hands to a family's controllers. The manager's `deps` has the client and the log. */
export interface ControllerDependencies {
  manager: Manager;
  sessions: Sessions;
  settings: LifecycleSettings & { clusterDomain: string; batchScheduler?: BatchScheduler };
  /** Throws unless this replica is the leader. The clients for Kubernetes and ARM call it by themselves. */
  requireLeading: () => void;
  /** Returns the URL of the proxy through which another cluster's API server is reached, if there is one. */
  proxyFor: (server: string) => string | undefined;
}

export interface ApiFamily extends Family {
  /** An operator puts its namespace in this annotation, and other operators then leave the object alone. */
  operatorAnnotation?: string;
  /**
   * Loads the controllers of the kinds that are not Azure kinds, for those share the lifecycle's controller. The import
   * is dynamic, so that `check` and an operator of other families never load them.
   */
  loadControllers?(): Promise<{ controllers(deps: ControllerDependencies): Controller[] }>;
}
