import { childId, formatId, lastName, nameOf, normalLocation, parentOf, type ResourceId } from "../../../arm/id.ts";
import { type JsonObject, textAt } from "../../../arm/json.ts";
import {
  type SubnetBody,
  subnetType,
  type VirtualNetworkBody,
  virtualNetworkType,
} from "../../../arm/types/virtual-network.ts";
import { etagOf, withEtagHeader } from "../../arm/etags.ts";
import type { Precondition, ResourceHandler } from "../../arm/handler.ts";
import { stableGuid } from "../../arm/identities.ts";
import { present } from "../../arm/present.ts";
import { endOperationsAtOnce } from "../../arm/reconcile.ts";
import type { ArmReply, ArmRequest } from "../../arm/request.ts";
import { nextTimestamps, type Timestamps } from "../../arm/system-data.ts";
import { requireIdle, write } from "../../arm/write.ts";
import { type StoredResource, shownState } from "../../store/resources.ts";
import type { ProviderContext } from "../context.ts";
import { whileInUse } from "../shared/in-use.ts";
import { ListedChildren } from "../shared/listed-children.ts";
import { genericHandlers } from "../shared/records.ts";
import { fieldsSince } from "../shared/reply-fields.ts";
import { checkAddressPlan } from "./address-plan.ts";

type Subnet = StoredResource<SubnetBody, Timestamps>;

const SUBNET_DEFAULTS = {
  delegations: [],
  privateEndpointNetworkPolicies: "Disabled",
  privateLinkServiceNetworkPolicies: "Enabled",
};

/** A network's content holds its subnets, so its etag changes with any of theirs. */
function withEtag(resource: StoredResource<unknown, Timestamps>, content: JsonObject): JsonObject {
  return { ...content, etag: `W/"${etagOf(resource, content)}"` };
}

/** Serves virtual networks and their subnets. They are only records, but their addresses are checked. */
export function networkProvider(context: ProviderContext): ResourceHandler[] {
  const { resources, directory } = context;
  const peerings = new ListedChildren(resources, genericHandlers(directory, resources));
  endOperationsAtOnce(context, virtualNetworkType.name);
  endOperationsAtOnce(context, subnetType.name);
  const subnetsOf = (network: string): Subnet[] => resources.list(network, subnetType.name) as Subnet[];
  const byName = (network: string): Map<string, SubnetBody> =>
    new Map(subnetsOf(network).map(({ id, body }) => [lastName(id).toLowerCase(), body]));
  const refuseDelete = whileInUse(context, "InUseSubnetCannotBeDeleted");
  const common = {
    busyCode: "AnotherOperationInProgress",
    preconditions: (): Precondition[] => ["If-Match"],
    refuseDelete,
    reply: (usual: ArmReply, _resource: unknown, { method }: ArmRequest) =>
      method === "PUT" ? usual : withEtagHeader(usual),
    presentOperation: (_operation: unknown, _resource: unknown, { status }: JsonObject) => ({ status }),
    accept: (_id: ResourceId, _body: unknown, previous?: { state: Timestamps }) => ({
      provisioningState: "Updating",
      state: nextTimestamps(previous?.state),
    }),
    report: () => ({ warnings: ["It is only a record: no traffic passes through it."] }),
  };

  /** This writes the subnets that a network's body lists. Their addresses are checked once all are in place. */
  const listedSubnets: ResourceHandler<SubnetBody, Timestamps> = {
    ...common,
    type: subnetType,
    noParentCode: "ResourceNotFound",
    defaultedFields: ["serviceEndpoints"],
    present(subnet) {
      const { properties = {} } = subnet.body;
      const region = normalLocation(textAt(resources.get(parentOf(subnet.id))?.body, "location") ?? "");
      const serviceEndpoints = properties.serviceEndpoints?.map((endpoint) => ({
        locations: [region],
        ...endpoint,
        provisioningState: shownState(subnet),
      }));
      return withEtag(subnet, { properties: { ...SUBNET_DEFAULTS, ...(properties as JsonObject), serviceEndpoints } });
    },
  };

  const subnets: ResourceHandler<SubnetBody, Timestamps> = {
    ...listedSubnets,
    present(subnet, detailed) {
      const used = context.handlers.flatMap((handler) => handler.ipConfigurationsIn?.(subnet.id) ?? []);
      const ipConfigurations = used.length > 0 ? used.map((id) => ({ id })) : undefined;
      const shown = listedSubnets.present(subnet, detailed);
      return { ...shown, properties: { ...(shown.properties as JsonObject), ipConfigurations } };
    },
    accept(id, body, previous) {
      const network = parentOf(formatId(id));
      // A network takes one operation at a time, whichever of its subnets that is on.
      for (const other of [resources.get(network), ...subnetsOf(network)]) requireIdle(common, other);
      const plan = byName(network).set(nameOf(id).toLowerCase(), body);
      checkAddressPlan(resources.get(network)?.body as VirtualNetworkBody, plan);
      return common.accept(id, body, previous);
    },
  };

  /** As on Azure, a list of subnets in a network's body replaces the subnets that exist. */
  const replaceSubnets = (network: ResourceId, listed: (SubnetBody & { name?: string })[]): void => {
    const kept = new Set(listed.map(({ name }) => name?.toLowerCase()));
    for (const subnet of subnetsOf(formatId(network)).filter(({ id }) => !kept.has(lastName(id).toLowerCase()))) {
      const refusal = refuseDelete(subnet);
      if (refusal) throw refusal;
      resources.remove(subnet);
    }
    for (const { name = "", ...sent } of listed)
      write(resources, listedSubnets, { id: childId(network, subnetType.name, name), sent: sent as JsonObject });
  };

  const networks: ResourceHandler<VirtualNetworkBody, Timestamps> = {
    ...common,
    type: virtualNetworkType,
    inApiVersion: fieldsSince({ "2024-03-01": "properties.privateEndpointVNetPolicies" }),
    accept(id, body, previous) {
      const { subnets: listed, ...properties } = body.properties ?? {};
      if (listed) replaceSubnets(id, listed);
      checkAddressPlan(body, byName(formatId(id)));
      return { ...common.accept(id, body, previous), body: peerings.store(id, { ...body, properties }) };
    },
    present: (network) =>
      withEtag(
        network,
        peerings.show(virtualNetworkType.name, network.id, {
          ...(network.body as JsonObject),
          location: normalLocation(network.body.location),
          properties: {
            virtualNetworkPeerings: [],
            enableDdosProtection: false,
            privateEndpointVNetPolicies: "Disabled",
            ...(network.body.properties as JsonObject),
            resourceGuid: stableGuid(network.id, network.state.createdAt),
            subnets: subnetsOf(network.id).map((subnet) => present(subnets, subnet, false)),
          },
        }),
      ),
  };
  return [networks, subnets];
}
