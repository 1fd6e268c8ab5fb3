import type { Resource } from "../kube/api/object.ts";
import type { PolicyRule } from "../kube/api/rbac.ts";
import type { CheckHooks } from "./check-hooks.ts";
import type { ServedKind } from "./crd.ts";
import type { StatusHooks } from "./status-row.ts";

/** The kinds that one upstream operator serves, and all that the rest of Slipway needs to know about them. */
export interface Family {
  kinds: ServedKind[];
  /** Returns what a kind's controller needs beyond the right to reconcile that kind, or `undefined` if it has none. */
  rbac(kind: ServedKind): FamilyRbac | undefined;
  check: CheckHooks;
  status?: StatusHooks;
}

export interface FamilyRbac extends Partial<Rbac> {
  /** The operator may also create and delete the kind's objects, because those of another kind may embed them. */
  embeddable?: boolean;
}

/** The rules that the operator needs in order to serve one kind. `up` and the Helm chart grant these. */
export interface Rbac {
  /** These rules are granted for the whole cluster. */
  cluster: PolicyRule[];
  /** These rules are granted in each namespace that the operator watches. */
  watchedNamespaces: PolicyRule[];
  /** These rules are granted in the operator's own namespace, which holds its credential and its hash key. */
  ownNamespace: PolicyRule[];
}

export function rule({ apiVersion, plural }: Resource, verbs: string[]): PolicyRule {
  return { apiGroups: [apiVersion.replace(/\/?v\d\w*$/, "")], resources: [plural], verbs };
}
