import { isUnset } from "../../../../arm/json.ts";
import { codec, eachAs, NEGATED } from "../codecs.ts";
import { block, flag, number, READ_ONLY, secret, text, texts } from "../mapping.ts";
import { SWITCHED } from "./add-ons.ts";

const { codec: links } = eachAs("id");

/** AKS takes only one source of outbound addresses, and an empty list would count as one. */
const LINKS_IF_ANY = codec(
  (ids) => (isUnset(ids) ? undefined : links.write(ids)),
  (value) => links.read(value),
);

const effectiveOutboundIps = texts("effectiveOutboundIPs", "The ARM ids of the addresses in use.", {
  ...LINKS_IF_ANY,
  ...READ_ONLY,
});

const IDLE = "How long an idle connection is kept.";
const ACCESS = "properties.apiServerAccessProfile";

export const networking = {
  dnsPrefix: text("properties.dnsPrefix", "The start of the API server's host name."),
  dnsPrefixPrivateCluster: text(
    "properties.fqdnSubdomain",
    "The same, for a private cluster with a DNS zone of your own.",
  ),
  privateClusterEnabled: flag(`${ACCESS}.enablePrivateCluster`, "Whether the API server has only a private address.", {
    initial: false,
  }),
  privateClusterPublicFqdnEnabled: flag(
    `${ACCESS}.enablePrivateClusterPublicFQDN`,
    "Whether public DNS has that address.",
    { initial: false },
  ),
  privateDnsZoneId: text(`${ACCESS}.privateDNSZone`, "The ARM id of the zone that has it, or System or None."),
  runCommandEnabled: flag(`${ACCESS}.disableRunCommand`, "Whether commands can be run in it through ARM.", {
    ...NEGATED,
    initial: true,
  }),
  apiServerAccessProfile: block(ACCESS, "How the API server is reached.", {
    authorizedIpRanges: texts("authorizedIPRanges", "The ranges that may connect, in CIDR form."),
    virtualNetworkIntegrationEnabled: flag("enableVnetIntegration", "Whether it lies in your network.", {
      initial: false,
    }),
    subnetId: text("subnetId", "The ARM id of its subnet there."),
  }),
  httpProxyConfig: block("properties.httpProxyConfig", "The proxy through which the nodes go out.", {
    httpProxy: text("httpProxy", "Its URL for HTTP."),
    httpsProxy: text("httpsProxy", "Its URL for HTTPS."),
    noProxy: texts("noProxy", "The hosts that are reached without it."),
    trustedCaSecretRef: secret("The certificate of its authority, in base64."),
  }),
  networkProfile: block("properties.networkProfile", "Its network.", {
    networkPlugin: text("networkPlugin", "azure, kubenet or none."),
    networkPluginMode: text("networkPluginMode", "overlay gives the pods addresses outside the virtual network."),
    networkMode: text("networkMode", "transparent or bridge."),
    networkPolicy: text("networkPolicy", "azure, calico or cilium."),
    networkDataPlane: text("networkDataplane", "azure or cilium.", { initial: "azure" }),
    ipVersions: texts("ipFamilies", "IPv4, or IPv4 and IPv6."),
    podCidr: text("podCidr", "The pods' range."),
    podCidrs: texts("podCidrs", "The same, for each IP version."),
    serviceCidr: text("serviceCidr", "The Services' range."),
    serviceCidrs: texts("serviceCidrs", "The same, for each IP version."),
    dnsServiceIp: text("dnsServiceIP", "The address of its DNS Service."),
    outboundType: text("outboundType", "How traffic leaves it, such as managedNATGateway or userDefinedRouting.", {
      initial: "loadBalancer",
    }),
    loadBalancerSku: text("loadBalancerSku", "Its load balancer's tier.", { initial: "standard" }),
    loadBalancerProfile: block("loadBalancerProfile", "Its load balancer.", {
      backendPoolType: text("backendPoolType", "NodeIPConfiguration or NodeIP.", { initial: "NodeIPConfiguration" }),
      idleTimeoutInMinutes: number("idleTimeoutInMinutes", IDLE, { initial: 30 }),
      outboundPortsAllocated: number("allocatedOutboundPorts", "How many outbound ports each node has.", {
        keepsZero: true,
        initial: 0,
      }),
      managedOutboundIpCount: number("managedOutboundIPs.count", "How many IPv4 addresses AKS makes for it."),
      managedOutboundIpv6Count: number("managedOutboundIPs.countIPv6", "How many IPv6 addresses."),
      outboundIpAddressIds: texts(
        "outboundIPs.publicIPs",
        "Otherwise, the ARM ids of addresses of your own.",
        LINKS_IF_ANY,
      ),
      outboundIpPrefixIds: texts(
        "outboundIPPrefixes.publicIPPrefixes",
        "Or those of prefixes of your own.",
        LINKS_IF_ANY,
      ),
      effectiveOutboundIps,
    }),
    natGatewayProfile: block("natGatewayProfile", "Its NAT gateway.", {
      idleTimeoutInMinutes: number("idleTimeoutInMinutes", IDLE, { initial: 4 }),
      managedOutboundIpCount: number("managedOutboundIPProfile.count", "How many addresses AKS makes for it."),
      effectiveOutboundIps,
    }),
    advancedNetworking: block(
      "advancedNetworking",
      "Advanced Container Networking Services.",
      {
        observabilityEnabled: flag("observability.enabled", "Whether traffic is measured.", { initial: false }),
        securityEnabled: flag("security.enabled", "Whether policies may name hosts.", { initial: false }),
      },
      SWITCHED,
    ),
  }),
};
