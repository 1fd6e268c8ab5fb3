import { join } from "node:path";
import type { Component, NodeContext } from "./components.ts";
import { GUEST_MIRROR, PAUSE_IMAGE, TRUST_FILES } from "./layout.ts";

/** The wrapper of runc is copied to the node's /run, because the home may be on a noexec file system. */
const RUNC = "/run/slipway/runc";

/**
 * Slipway may write no cgroup, and runc accepts that only for a container that names none and has no limits. containerd
 * 2 always asks for both, so this script renames the two keys to ones that runc ignores. Inside a JSON string a quote
 * is escaped, so a pod's own text never matches.
 */
const WITHOUT_CGROUPS = 's/"cgroupsPath":"/"-cgroupsPath":"/g; s/"resources":{/"-resources":{/g';
export const RUNC_WITHOUT_CGROUPS = runcWrapper(WITHOUT_CGROUPS);

/** The two sed scripts edit the description of a new container, and that of a command to be run in one. */
function runcWrapper(ofContainer: string, ofCommand?: string): string {
  return `#!/bin/sh
for word; do
  case $previous in
    --bundle) sed -i '${ofContainer}' "$word/config.json" || exit ;;
    ${ofCommand ? `--process) sed -i '${ofCommand}' "$word" || exit ;;` : ""}
  esac
  previous=$word
done
exec runc "$@"
`;
}

/** The node has the trusted certificates at the first path, and a container has them at the second. */
export const NODE_TRUST = "/run/slipway/trust";
const CONTAINER_TRUST = "/.slipway";

/**
 * Returns a wrapper of runc that also has each container, and each command that is run in one, trust the local Azure.
 * An admission policy would need a hostPath volume, which Pod Security refuses, and would change what users applied.
 * The variables come first, so an image or a pod that sets one of them wins.
 */
function runcWithTrust(): string {
  const [authorities, bundle] = [TRUST_FILES.authorities, TRUST_FILES.bundle].map((it) => `${CONTAINER_TRUST}/${it}`);
  const variables = [
    `NODE_EXTRA_CA_CERTS=${authorities}`,
    ...["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"].map((name) => `${name}=${bundle}`),
  ];
  const mount = { destination: CONTAINER_TRUST, type: "bind", source: NODE_TRUST, options: ["rbind", "ro"] };
  const env = `s|"env":\\[|&${variables.map((variable) => `"${variable}",`).join("")}|`;
  return runcWrapper(`${WITHOUT_CGROUPS}; ${env}; s|"mounts":\\[|&${JSON.stringify(mount)},|`, env);
}

/**
 * Under cgroup v2, a shim spends one of the user's inotify instances on each container, to watch a cgroup that is
 * the user's whole session. In a cgroup namespace it finds the root cgroup instead, which has nothing to watch.
 */
const START = `install -D "$0" ${RUNC} || exit
[ -e /sys/fs/cgroup/cgroup.controllers ] && exec unshare --cgroup "$@"
exec "$@"`;

/** This entry of a hosts.toml has a guest's node ask for an image among the main cluster's first. */
export const GUEST_MIRROR_HOST = `[host."http://${GUEST_MIRROR.address}:${GUEST_MIRROR.port}"]\ncapabilities = ["pull", "resolve"]\n`;

/** One configuration serves containerd 1.6 to 2. Version 2 converts it, and 1 skips the plugins that it lacks. */
export function containerd({ settings, node, tools }: NodeContext): Component {
  const file = (name: string): string => join(node.folder, name);
  const [config, networks, runc] = [file("containerd.toml"), file("cni"), file("runc")];
  const registries = settings.registriesFolder;
  const toml = `version = 2
root = ${JSON.stringify(file("containerd"))}
imports = []
[plugins."io.containerd.internal.v1.opt"]
path = "/run/containerd-opt"
[plugins."io.containerd.nri.v1.nri"]
disable = true
[plugins."io.containerd.cri.v1.images"]
use_local_image_pull = true
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${PAUSE_IMAGE}"
disable_apparmor = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
enable_unprivileged_ports = true
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
BinaryName = "${RUNC}"
SystemdCgroup = false
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = ${JSON.stringify(tools.cniPlugins)}
conf_dir = ${JSON.stringify(networks)}
[plugins."io.containerd.grpc.v1.cri".registry]
config_path = ${JSON.stringify(registries)}
`;
  // Pods are routed and not bridged: across a bridge, a Service's replies would need the module br_netfilter.
  const ptp = { type: "ptp", ipam: { type: "host-local", subnet: node.podRange, routes: [{ dst: "0.0.0.0/0" }] } };
  return {
    name: "containerd",
    argv: ["sh", "-c", START, runc, "containerd", "--config", config],
    files: {
      [config]: toml,
      [runc]: settings.trustFolder ? runcWithTrust() : RUNC_WITHOUT_CGROUPS,
      [join(networks, "10-pods.conflist")]: JSON.stringify({ cniVersion: "1.0.0", name: "pods", plugins: [ptp] }),
      ...(settings.guest && { [join(registries, "_default/hosts.toml")]: GUEST_MIRROR_HOST }),
    },
  };
}
