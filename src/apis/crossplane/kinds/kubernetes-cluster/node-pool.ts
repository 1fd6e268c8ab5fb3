import { parentOf } from "../../../../arm/id.ts";
import { type JsonObject, mergePatch, objectOrEmpty, textAt } from "../../../../arm/json.ts";
import { agentPoolType } from "../../../../arm/types/agent-pool/type.ts";
import { managedClusterType } from "../../../../arm/types/managed-cluster/type.ts";
import { idWithin } from "../../../../kind/id-within.ts";
import { armIdIn } from "../arm-id.ts";
import { codec, NEGATED } from "../codecs.ts";
import { defaultsOf, defineMappedKinds } from "../define-mapped.ts";
import { block, flag, fromArm, number, READ_ONLY, text, texts, toArm } from "../mapping.ts";
import { SUBNET } from "../references.ts";
import { externalName } from "../spec.ts";
import {
  AKS_API_VERSION,
  isAddedByAks,
  poolSettings,
  UPGRADES,
  upgradeSettings,
  withoutUnusedCounts,
} from "./pool-settings.ts";

const OWN_TAINTS = codec(
  (taints) => taints,
  (taints) => [taints].flat().filter((taint) => typeof taint === "string" && !isAddedByAks(taint)),
);

/** AKS takes only one of the two ways to make room for an upgrade, so the other is set to 0. */
const ONE_WAY = codec(
  (value) => {
    const { maxSurge, maxUnavailable } = objectOrEmpty(value);
    return (maxSurge ?? maxUnavailable) ? { maxSurge: "0", maxUnavailable: "0", ...objectOrEmpty(value) } : value;
  },
  (value) => value,
);

const mapping = {
  kubernetesClusterId: text(undefined, "The ARM id of its cluster."),
  mode: text("mode", "User or System.", { initial: "User" }),
  osType: text("osType", "Linux or Windows.", { initial: "Linux" }),
  priority: text("scaleSetPriority", "Regular or Spot.", { initial: "Regular" }),
  evictionPolicy: text("scaleSetEvictionPolicy", "Delete or Deallocate, for a Spot node that is evicted."),
  spotMaxPrice: number(
    "spotMaxPrice",
    "The most dollars an hour for a Spot node. The default, -1, is the regular price.",
  ),
  nodeTaints: texts("nodeTaints", "Taints for every node, as key=value:Effect.", OWN_TAINTS),
  ...poolSettings,
  upgradeSettings: block(
    "upgradeSettings",
    UPGRADES,
    { ...upgradeSettings, maxUnavailable: text("maxUnavailable", "How many nodes may be down, in place of maxSurge.") },
    ONE_WAY,
  ),
  windowsProfile: block("windowsProfile", "The settings of Windows nodes.", {
    outboundNatEnabled: flag("disableOutboundNat", "Whether their pods' traffic goes through NAT.", {
      ...NEGATED,
      initial: true,
    }),
  }),
  nodeImageVersion: text("nodeImageVersion", "The version of the nodes' image.", READ_ONLY),
};

export const crossplaneNodePools = defineMappedKinds({
  service: "containerservice",
  kind: "KubernetesClusterNodePool",
  plural: "kubernetesclusternodepools",
  versions: ["v1beta2", "v1beta1"],
  listsInV1beta1: true,
  description: "A pool of nodes in an AKS cluster, besides its first.",
  type: agentPoolType,
  apiVersion: AKS_API_VERSION,
  mapping,
  required: [],
  references: {
    kubernetesClusterId: { service: "containerservice", kind: "KubernetesCluster", value: "id" },
    vnetSubnetId: SUBNET,
    podSubnetId: SUBNET,
  },
  notInitial: ["kubernetesClusterId"],
  notActedOn: ["temporaryNameForRotation"],
  neverLateInitialised: ["nodeCount", "upgradeSettings"],
  id(params, object) {
    const cluster = armIdIn("kubernetesClusterId", textAt(params, "kubernetesClusterId"), managedClusterType.name);
    return idWithin(cluster, agentPoolType.name, externalName(object));
  },
  observe: (resource) => ({
    kubernetesClusterId: parentOf(textAt(resource, "id") ?? ""),
    ...fromArm(mapping, resource.properties),
  }),
  body: (params) => ({ properties: toArm(mapping, inUse(params)) }),
  additions(params, { id, actual, body }) {
    const write = { id, actual: actual && objectOrEmpty(actual.properties), body: objectOrEmpty(body.properties) };
    const defaults = defaultsOf(mapping, inUse(params), write);
    if (actual) return { properties: defaults };
    const { count = params.minCount ?? 0 } = write.body;
    const initial = { type: "VirtualMachineScaleSets", count, ...(isSpot(params) && { spotMaxPrice: -1 }) };
    return { properties: mergePatch(initial, defaults) };
  },
});

function isSpot(params: JsonObject): boolean {
  return textAt(params, "priority")?.toLowerCase() === "spot";
}

/** Upstream writes its default price into the spec of every pool, and sends it only for Spot nodes. */
function inUse(params: JsonObject): JsonObject {
  const counted = withoutUnusedCounts(params);
  return params.spotMaxPrice === -1 && !isSpot(params) ? { ...counted, spotMaxPrice: undefined } : counted;
}
