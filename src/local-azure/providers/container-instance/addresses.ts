import { createHash, randomBytes, randomInt } from "node:crypto";
import { idKey, normalLocation, type ResourceId } from "../../../arm/id.ts";
import type { ContainerGroupBody } from "../../../arm/types/container-group/body.ts";
import { labelScope } from "../../../arm/types/container-group/network-rules.ts";
import { portName } from "../../../arm/types/container-group/rules.ts";
import type { HostAddress, PortForward } from "../../runtime/pod-runtime.ts";
import type { ProviderContext } from "../context.ts";
import type { Group, GroupState } from "./group.ts";
import type { ObservedGroup } from "./observe.ts";

/** Gives a group its host name, and a public address that no other has. Listing those is costly, so it is put off. */
export function allocateAddress(
  id: ResourceId,
  body: ContainerGroupBody,
  previous: Group | undefined,
  listOthers: () => Group[],
): Pick<GroupState, "address" | "host"> {
  if (body.properties.ipAddress?.type !== "Public") return {};
  const [host, others] = [hostOf(id, body), listOthers()];
  let address = previous?.state.address;
  // The address is random, so that two homes on one machine are unlikely to pick the same one.
  while (!address || others.some(({ state }) => state.address === address))
    address = `127.${randomInt(1, 255)}.${randomInt(256)}.${randomInt(1, 255)}`;
  return { address, host };
}

function hostOf(id: ResourceId, body: ContainerGroupBody): string | undefined {
  const {
    location,
    properties: { ipAddress },
  } = body;
  if (!ipAddress?.dnsNameLabel) return undefined;
  const scope = labelScope(body, id);
  const hash = scope && createHash("sha256").update(idKey(scope)).digest("hex").slice(0, 16);
  return [ipAddress.dnsNameLabel.toLowerCase(), hash, normalLocation(location), "azurecontainer"]
    .filter(Boolean)
    .join(".");
}

export function newRun(): string {
  return randomBytes(3).toString("hex");
}

export interface Exposure {
  urls: string[];
  warnings: string[];
}

/** Opens a running group's ports on the host and routes its name, or undoes both when `group` is absent. */
export async function expose(
  deps: ProviderContext,
  key: string,
  group: Group | undefined,
  observed: ObservedGroup | undefined,
): Promise<Exposure> {
  const forwards = group ? forwardsOf(group, observed) : [];
  const ports = await deps.runtime?.host?.publish(key, forwards);
  const opened = forwards.map((forward, index) => ({ ...forward, onHost: ports?.[index] ?? forward }));
  const web = opened
    .filter(({ protocol, target }) => protocol === "TCP" && target)
    .sort((a, b) => Number(b.port === 80) - Number(a.port === 80));

  const host = group?.state.host && `${group.state.host}.${deps.domain}`;
  const backend = observed?.address ? { address: observed.address, port: web[0]?.port } : undefined;
  await deps.ingress.route(key, host && backend ? { host, backend } : undefined);
  const urls = (ports ? web : []).map(({ onHost }) => new URL(`http://${onHost.address}:${onHost.port}`).href);
  return {
    urls: host && web.length > 0 ? [...urls, `http://${host}:${deps.ingressPort}/`] : urls,
    warnings: opened.flatMap((forward) => movedPortWarning(forward, forward.onHost) ?? []),
  };
}

function movedPortWarning(forward: PortForward, { address, port }: HostAddress): string | undefined {
  if (address !== forward.address)
    return `This machine has no address ${forward.address}, so port ${portName(forward)} is at ${address}:${port}.`;
  if (port === forward.port) return undefined;
  return `Port ${portName(forward)} could not be opened on this machine, so it is at ${address}:${port}.`;
}

function forwardsOf({ body, state: { address } }: Group, observed: ObservedGroup | undefined): PortForward[] {
  if (!address) return [];
  return (body.properties.ipAddress?.ports ?? []).map((port) => {
    const listener = body.properties.containers.find(({ properties }) =>
      properties.ports?.some((own) => portName(own) === portName(port)),
    );
    const target = listener && observed?.ready.includes(listener.name) ? observed.address : undefined;
    return { protocol: port.protocol ?? "TCP", address, port: port.port, target };
  });
}
