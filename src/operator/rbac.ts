import { azureKinds, familyOf } from "../apis/families.ts";
import { crdName, resourceOf, type ServedKind } from "../kind/crd.ts";
import { type Rbac, rule } from "../kind/family.ts";
import { crds, events, secrets } from "../kube/api/object.ts";
import { MANAGE_VERBS, type PolicyRule, READ_VERBS } from "../kube/api/rbac.ts";

/** Returns the rules that every controller needs for its kind, with those that the kind's family adds. */
export function rbacFor(kind: ServedKind): Rbac {
  const { definition } = kind;
  const ofCrd = { ...rule(crds, ["get"]), resourceNames: [crdName(definition)] };
  const ofFamily = familyOf(kind)?.rbac(kind);
  if (!ofFamily) return { cluster: [ofCrd], watchedNamespaces: [], ownNamespace: [] };
  const resource = resourceOf(definition);
  const itself = [
    rule(resource, ofFamily.embeddable ? MANAGE_VERBS : [...READ_VERBS, "patch"]),
    rule({ ...resource, plural: `${resource.plural}/status` }, ["patch"]),
    rule(events, ["create"]),
  ];
  const { cluster = [], watchedNamespaces = [], ownNamespace: familysOwn = [] } = ofFamily;
  // The lifecycle reads the operator's credential, and creates its hash key.
  const ownNamespace = azureKinds.some((one) => one === kind)
    ? [rule(secrets, [...READ_VERBS, "create"]), ...familysOwn]
    : familysOwn;
  return definition.namespaced
    ? { cluster: [ofCrd, ...cluster], watchedNamespaces: [...itself, ...watchedNamespaces], ownNamespace }
    : { cluster: [ofCrd, ...itself, ...cluster], watchedNamespaces, ownNamespace };
}

/** Returns the rules of one ClusterRole, for an operator that watches every namespace. */
export function clusterWideRules(kinds: ServedKind[]): PolicyRule[] {
  const rules = kinds
    .map(rbacFor)
    .flatMap(({ cluster, watchedNamespaces, ownNamespace }) => [...cluster, ...watchedNamespaces, ...ownNamespace]);
  return [...new Map(rules.map((one) => [JSON.stringify(one), one])).values()];
}
