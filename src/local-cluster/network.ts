import { type Argv, findProgram, inSequence, run } from "./command.ts";
import { type ClusterSettings, NODE_ADDRESS, type NodeSettings, SPARE_RANGE, UPLINK_DEVICE } from "./layout.ts";
import { type NamespaceHandle, onNodeNetwork } from "./namespaces.ts";

const NODE_DEVICE = "eth0";
const AZURE_ADDRESSES = [NODE_ADDRESS, SPARE_RANGE];

/** iptables is preferred, but some systems have only nft. */
export function packetFilterOn(path: string): "iptables" | "nft" | undefined {
  return (["iptables", "nft"] as const).find((name) => findProgram(name, path));
}

/** Returns the command that masquerades traffic which leaves by the uplink, so that pods and nodes can use it. */
export function shareUplink(path: string): Argv {
  const chain = `type nat hook postrouting priority 100; oifname "${UPLINK_DEVICE}" masquerade;`;
  return packetFilterOn(path) === "iptables"
    ? ["iptables", "-t", "nat", "-A", "POSTROUTING", "-o", UPLINK_DEVICE, "-j", "MASQUERADE"]
    : ["nft", `table ip slipway { chain uplink { ${chain} }; }`];
}

export function nodeAddresses({ address, podRange }: NodeSettings, { network }: ClusterSettings): Argv[] {
  return [
    ["ip", "address", "add", address, "dev", "lo"],
    // Without this route, packets for a pod that has gone would leave by the default route.
    ["ip", "route", "add", "unreachable", podRange],
    // This route lets the node itself reach Services when it has no default route.
    ["ip", "route", "add", network.serviceRange, "dev", "lo", "src", address],
  ];
}

/**
 * Returns the commands that drop packets for a Service that kube-proxy has not seen yet. Such a packet would leave a
 * conntrack entry with no NAT, on which its retries, and any later connection from the same port, would hang.
 * In nftables mode kube-proxy has such a rule of its own.
 */
export function dropUnknownServices({ network }: ClusterSettings, path: string): Argv[] {
  if (packetFilterOn(path) !== "iptables") return [];
  return ["OUTPUT", "FORWARD"].map((chain) => ["iptables", "-A", chain, "-d", network.serviceRange, "-j", "DROP"]);
}

/** Returns the commands that make a guest's control plane the router between its nodes. */
export function router({ network, offline }: ClusterSettings, path: string): Argv[] {
  return [
    ["ip", "address", "add", network.address, "dev", "lo"],
    // The supervisor listens here on the local Azure's addresses, and relays each connection to the main node.
    ...AZURE_ADDRESSES.map((range): Argv => ["ip", "route", "add", "local", range, "dev", "lo"]),
    // Without this route, packets for a node that has gone would leave by the uplink.
    ["ip", "route", "add", "unreachable", network.podRange],
    ...(offline ? [] : [shareUplink(path)]),
  ];
}

/** Joins a guest's node to its router with a veth pair. The link and its routes go when the node does. */
export async function linkToRouter(
  ends: { router: NamespaceHandle; node: NamespaceHandle },
  { address, podRange }: NodeSettings,
  { network, offline }: ClusterSettings,
): Promise<void> {
  const device = `to-${address}`;
  const on = (end: NamespaceHandle, ...steps: Argv[]): Promise<string> =>
    run(onNodeNetwork(end, inSequence(steps)), { env: { PATH: end.path } });
  // The link of an earlier node with this address may still exist, because the kernel removes it in the background.
  await on(ends.router, ["ip", "link", "delete", device]).catch(() => undefined);
  await on(
    ends.router,
    ["ip", "link", "add", device, "type", "veth", "peer", "name", NODE_DEVICE, "netns", String(ends.node.pid)],
    ["ip", "address", "add", network.address, "peer", address, "dev", device],
    ["ip", "link", "set", device, "up"],
    ["ip", "route", "add", podRange, "via", address],
  );
  await on(
    ends.node,
    ["ip", "address", "add", address, "peer", network.address, "dev", NODE_DEVICE],
    ["ip", "link", "set", NODE_DEVICE, "up"],
    // With no default route, an offline node's pulls fail at once instead of timing out.
    ["ip", "route", "add", offline ? network.podRange : "default", "via", network.address],
    ...AZURE_ADDRESSES.map((range): Argv => ["ip", "route", "add", range, "via", network.address]),
  );
}
