import { at, type Json, objectOrEmpty, textAt } from "../../../../arm/json.ts";
import { fatalError } from "../../../../kind/reconcile-error.ts";
import { codec } from "../codecs.ts";
import { block, blocks, flag, type Mapping, number, text, textMap, texts } from "../mapping.ts";

export const kubeletConfig = block(
  "kubeletConfig",
  "The settings of each node's kubelet.",
  {
    allowedUnsafeSysctls: texts("allowedUnsafeSysctls", "The unsafe sysctls that pods may set."),
    containerLogMaxLine: number("containerLogMaxFiles", "The older name of containerLogMaxFiles.", { older: true }),
    containerLogMaxFiles: number("containerLogMaxFiles", "How many log files a container may have."),
    containerLogMaxSizeMb: number("containerLogMaxSizeMB", "The size at which a log file is rotated."),
    cpuCfsQuotaEnabled: flag("cpuCfsQuota", "Whether CPU limits are enforced.", { initial: true }),
    cpuCfsQuotaPeriod: text("cpuCfsQuotaPeriod", "The period over which they are."),
    cpuManagerPolicy: text("cpuManagerPolicy", "none or static."),
    imageGcHighThreshold: number("imageGcHighThreshold", "Images are removed once the disk is this many percent full."),
    imageGcLowThreshold: number("imageGcLowThreshold", "None is removed below this percentage."),
    podMaxPid: number("podMaxPids", "The most processes in one pod."),
    topologyManagerPolicy: text("topologyManagerPolicy", "none, best-effort, restricted or single-numa-node."),
  },
  { alongside: { failSwapOn: false } },
);

const SYSCTLS = `fs.aio-max-nr fs.file-max fs.inotify.max_user_watches fs.nr_open kernel.threads-max
  net.core.netdev_max_backlog net.core.optmem_max net.core.rmem_default net.core.rmem_max net.core.somaxconn
  net.core.wmem_default net.core.wmem_max net.ipv4.neigh.default.gc_thresh1 net.ipv4.neigh.default.gc_thresh2
  net.ipv4.neigh.default.gc_thresh3 net.ipv4.tcp_fin_timeout net.ipv4.tcp_keepalive_probes net.ipv4.tcp_keepalive_time
  net.ipv4.tcp_max_syn_backlog net.ipv4.tcp_max_tw_buckets net.netfilter.nf_conntrack_buckets
  net.netfilter.nf_conntrack_max vm.max_map_count vm.swappiness vm.vfs_cache_pressure`;

const plainSysctls: Mapping = Object.fromEntries(
  SYSCTLS.split(/\s+/).map((sysctl) => {
    const name = sysctl.replace(/[-._](\w)/g, (_all, letter: string) => letter.toUpperCase());
    return [name, number(name, `The sysctl ${sysctl}.`)];
  }),
);

/** ARM has the two ends of the range of ports in one text. */
const PORT_RANGE = codec(
  (value) => {
    const { firstPort, lastPort, ...sysctls } = objectOrEmpty(value);
    const range = [firstPort, lastPort].filter((port) => typeof port === "number");
    if (range.length === 1)
      throw fatalError("netIpv4IpLocalPortRangeMin and netIpv4IpLocalPortRangeMax go together. Set both.");
    return { ...sysctls, netIpv4IpLocalPortRange: range.join(" ") || undefined };
  },
  (value) => {
    const [firstPort, lastPort] = textAt(value, "netIpv4IpLocalPortRange")?.match(/\d+/g)?.map(Number) ?? [];
    return { ...objectOrEmpty(value), firstPort, lastPort };
  },
);

export const linuxOsConfig = block("linuxOSConfig", "The settings of each node's kernel.", {
  swapFileSizeMb: number("swapFileSizeMB", "The size of its swap file."),
  transparentHugePageEnabled: text("transparentHugePageEnabled", "The older name of transparentHugePage.", {
    older: true,
  }),
  transparentHugePage: text("transparentHugePageEnabled", "always, madvise or never."),
  transparentHugePageDefrag: text("transparentHugePageDefrag", "always, defer, defer+madvise, madvise or never."),
  sysctlConfig: block(
    "sysctls",
    "Its sysctls.",
    {
      ...plainSysctls,
      netIpv4IpLocalPortRangeMin: number("firstPort", "The start of net.ipv4.ip_local_port_range."),
      netIpv4IpLocalPortRangeMax: number("lastPort", "The end of net.ipv4.ip_local_port_range."),
      netIpv4TcpKeepaliveIntvl: number("netIpv4TcpkeepaliveIntvl", "The sysctl net.ipv4.tcp_keepalive_intvl."),
      netIpv4TcpTwReuse: flag("netIpv4TcpTwReuse", "The sysctl net.ipv4.tcp_tw_reuse.", { initial: false }),
    },
    PORT_RANGE,
  ),
});

const IP_TAGS = codec(
  (value) => Object.entries(objectOrEmpty(value)).map(([ipTagType, tag]) => ({ ipTagType, tag })),
  (value): Json => Object.fromEntries([value].flat().map((item) => [textAt(item, "ipTagType") ?? "", at(item, "tag")])),
);

export const nodeNetworkProfile = block("networkProfile", "The network settings of its nodes.", {
  allowedHostPorts: blocks("allowedHostPorts", "The ranges of ports that are open on each node.", {
    portStart: number("portStart", "The first port."),
    portEnd: number("portEnd", "The last port."),
    protocol: text("protocol", "TCP or UDP."),
  }),
  applicationSecurityGroupIds: texts("applicationSecurityGroups", "The ARM ids of the security groups that they join."),
  nodePublicIpTags: textMap("nodePublicIPTags", "The IP tags of their public addresses.", IP_TAGS),
});
