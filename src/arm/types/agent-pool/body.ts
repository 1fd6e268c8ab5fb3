import * as z from "zod";
import { tags } from "../../resource-type.ts";
import { open, withTraits } from "../../shape.ts";
import { allImmutable, caseless, defaulted, flag, resetting, text, textMap, textSet } from "../traits.ts";

export const powerState = open({ code: z.enum(["Running", "Stopped"]) });

/** AKS labels and taints some pools by itself, such as those of Spot nodes. */
const NODE_MARKS = { azureAdds: "^kubernetes\\.azure\\.com/", sentEmpty: true } as const;

const changeable = {
  count: z.int(),
  enableAutoScaling: resetting(flag, "minCount", "maxCount"),
  minCount: z.int(),
  maxCount: z.int(),
  // Only preview api-versions have the last two.
  mode: z.enum(["System", "User", "Gateway", "Machines", "ManagedSystem"]),
  nodeLabels: withTraits(textMap, { ...NODE_MARKS, shared: true }),
  nodeTaints: withTraits(textSet, NODE_MARKS),
  orchestratorVersion: text,
  powerState,
  tags,
  osSKU: caseless,
  kubeletDiskType: caseless,
  scaleDownMode: caseless,
  upgradeSettings: open({}),
  securityProfile: open({}),
  capacityReservationGroupID: caseless,
  hostGroupID: caseless,
  nodePublicIPPrefixID: caseless,
  proximityPlacementGroupID: caseless,
};

const fixed = {
  availabilityZones: textSet,
  maxPods: defaulted(z.int()),
  osDiskSizeGB: defaulted(z.int()),
  osDiskType: defaulted(caseless),
  osType: withTraits(z.enum(["Linux", "Windows"]), { fallback: "Linux" }),
  podSubnetID: caseless,
  scaleSetPriority: withTraits(caseless, { fallback: "Regular", shownIfSent: true }),
  type: defaulted(caseless),
  vmSize: defaulted(caseless),
  vnetSubnetID: caseless,
};

/** No field of a profile is immutable. If one were, adding or removing a pool would call for a new cluster. */
export const agentPoolProfile = open({ name: caseless, ...changeable, ...fixed });

const properties = open({ ...changeable, ...allImmutable(fixed) });
export const agentPoolBody = open({ properties });

export type AgentPoolSettings = z.infer<typeof properties>;
export type AgentPoolBody = z.infer<typeof agentPoolBody>;
