import { at, type JsonObject, own, stringsIn, textAt } from "../../../arm/json.ts";
import { virtualNetworkType } from "../../../arm/types/virtual-network.ts";
import type { CheckHooks } from "../../../kind/check-hooks.ts";
import { andThen } from "../../../kind/lookup.ts";
import type { AnyObject } from "../../../kind/object.ts";
import { RECONCILE_POLICY } from "./names.ts";
import { whyNotServed } from "./not-served.ts";
import { reconcilePolicy } from "./policies.ts";

export const asoCheck: CheckHooks = {
  isUpstreamKind: (group) => group.endsWith(".azure.com"),
  whyNotServed,
  assumedSpec(kind, { name, location, resourceGroupId: armId, delegations }) {
    const network = `${armId}/providers/${virtualNetworkType.name}/${name}`;
    const specs: Record<string, JsonObject> = {
      ResourceGroup: { location },
      VirtualNetwork: { location, owner: { armId }, addressSpace: { addressPrefixes: ["10.0.0.0/8"] } },
      VirtualNetworksSubnet: { owner: { armId: network }, addressPrefix: "10.0.0.0/16", delegations },
      UserAssignedIdentity: { location, owner: { armId } },
    };
    return own(specs, kind);
  },
  unserved: {
    allowsDeletion(manifest, settings) {
      const namespace = textAt(manifest, "metadata", "namespace") || "default";
      const object = { metadata: { ...(manifest.metadata as object), namespace } } as AnyObject;
      // Nothing tells whether the resource of a kind that is not served was there first, so it may have been.
      return andThen(
        reconcilePolicy(object, [RECONCILE_POLICY], settings),
        (policy) => (policy.ifExists ?? policy).delete,
      );
    },
    ownerOf: ({ spec }) => ({
      armId: textAt(spec, "owner", "armId"),
      objectName: stringsIn(at(spec, "owner", "name"))[0],
    }),
  },
};
