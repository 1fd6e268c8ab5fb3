import { mkdir, readlink, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Argv } from "./command.ts";
import { isRealRoot } from "./host.ts";
import {
  type ClusterSettings,
  NODE_ADDRESS,
  NODE_NAME,
  NODE_VOLUMES,
  POD_BRIDGE,
  POD_RANGE,
  SERVICE_RANGE,
  SPARE_RANGE,
  UPLINK_DEVICE,
  UPLINK_DNS,
} from "./layout.ts";
import { type NodeHandle, runInNode } from "./namespaces.ts";

/** Turns fresh namespaces into a machine that a kubelet can live on. Nothing here is visible to the host. */
export async function setUpNode(node: NodeHandle, settings: ClusterSettings): Promise<void> {
  const steps = [
    ...(await mounts(settings)),
    ...(await resolver(settings.folder)),
    ...(isRealRoot() ? await shieldHost(node) : []),
    ...network(settings.offline),
  ];
  for (const step of steps) await runInNode(node, step);
}

async function mounts({ folder, volumesFolder }: ClusterSettings): Promise<Argv[]> {
  const [lib, log] = [join(folder, "var/lib"), join(folder, "var/log")];
  for (const path of [lib, log, volumesFolder]) await mkdir(path, { recursive: true });
  return [
    ["mount", "--make-rshared", "/"],
    ["mount", "--types", "tmpfs", "tmpfs", "/run"],
    ["mount", "--bind", lib, "/var/lib"],
    ["mount", "--bind", log, "/var/log"],
    ["mount", "--bind", "--mkdir", volumesFolder, NODE_VOLUMES],
  ];
}

async function resolver(folder: string): Promise<Argv[]> {
  const ours = join(folder, "resolv.conf");
  await writeFile(ours, `nameserver ${UPLINK_DNS}\n`);
  // Under systemd the file is a link into /run, which is now empty: there is nothing to mount over.
  const target = resolve("/etc", await readlink("/etc/resolv.conf").catch(() => "resolv.conf"));
  return [
    target.startsWith("/run/") ? ["install", "-D", "--mode=644", ours, target] : ["mount", "--bind", ours, target],
  ];
}

/** Real root could still write the host's kernel settings and cgroups from in here, and the kubelet would. */
async function shieldHost(node: NodeHandle): Promise<Argv[]> {
  const settings = ["/proc/sys/vm", "/proc/sys/kernel"];
  const table = await runInNode(node, ["cat", "/proc/self/mounts"]);
  const cgroups = [...table.matchAll(/^\S+ (\S+) cgroup2? /gm)].flatMap((match) => match.slice(1));
  return [
    ...settings.map((path): Argv => ["mount", "--bind", path, path]),
    ...[...settings, ...cgroups].map((path): Argv => ["mount", "--options", "remount,bind,ro", path]),
  ];
}

function network(offline: boolean): Argv[] {
  const masquerade: Argv = [
    "iptables",
    "-t",
    "nat",
    "-A",
    "POSTROUTING",
    "-s",
    POD_RANGE,
    "-o",
    UPLINK_DEVICE,
    "-j",
    "MASQUERADE",
  ];
  return [
    ["hostname", NODE_NAME],
    ["ip", "link", "set", "lo", "up"],
    ["ip", "link", "add", POD_BRIDGE, "type", "bridge"],
    ["ip", "address", "add", `${NODE_ADDRESS}/16`, "dev", POD_BRIDGE],
    ["ip", "link", "set", POD_BRIDGE, "up"],
    ["ip", "route", "add", "local", SPARE_RANGE, "dev", "lo", "src", NODE_ADDRESS],
    // Lets the node itself reach Services when it has no default route.
    ["ip", "route", "add", SERVICE_RANGE, "dev", POD_BRIDGE],
    // On a cloud machine, this range holds the metadata service and with it the machine's own credentials.
    ["ip", "route", "add", "unreachable", "169.254.0.0/16"],
    ["sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward"],
    ...(offline ? [] : [masquerade]),
  ];
}
