import { at, mergePatch, objectOrEmpty, textAt } from "../../../../arm/json.ts";
import { codec, FLAG_AS_TEXT } from "../codecs.ts";
import { block, blocks, flag, type Mapping, type Parameter, READ_ONLY, text, texts } from "../mapping.ts";

export const SWITCHED: Pick<Parameter, "toggle"> = { toggle: ["enabled", true, false] };

/** These are the members of an identity as a cluster's body has it. */
export const clusterIdentity = {
  clientId: text("clientId", "Its client id."),
  objectId: text("objectId", "Its object id."),
  userAssignedIdentityId: text("resourceId", "Its ARM id."),
};

const identity = blocks("identity", "The identity that AKS made for it.", clusterIdentity, READ_ONLY);

const addOn = (name: string, description: string, members: Mapping): Parameter =>
  block(`properties.addonProfiles.${name}`, description, members, SWITCHED);

const WORKSPACE = "The ARM id of the Log Analytics workspace.";

const gateway = (mode: string, description: string): Parameter =>
  flag(`gateways.${mode}`, description, { initial: false });

/** ARM has a list of the two gateways, told apart by their modes. */
const GATEWAYS = codec(
  (value) => {
    const { gateways, ...mesh } = objectOrEmpty(value);
    const ingressGateways = ["Internal", "External"].map((mode) => ({ enabled: at(gateways, mode) ?? false, mode }));
    return mergePatch(mesh, { istio: { components: { ingressGateways } } });
  },
  (value) => {
    const listed = [at(value, "istio", "components", "ingressGateways") ?? []].flat();
    const gateways = Object.fromEntries(listed.map((item) => [textAt(item, "mode") ?? "", at(item, "enabled")]));
    return { ...objectOrEmpty(value), gateways };
  },
);

export const addOns = {
  azurePolicyEnabled: flag("properties.addonProfiles.azurepolicy.enabled", "Whether Azure Policy is enforced in it.", {
    initial: false,
  }),
  httpApplicationRoutingEnabled: flag(
    "properties.addonProfiles.httpApplicationRouting.enabled",
    "Whether it has the retired HTTP routing add-on.",
  ),
  httpApplicationRoutingZoneName: text(
    "properties.addonProfiles.httpApplicationRouting.config.HTTPApplicationRoutingZoneName",
    "The DNS zone of HTTP routing.",
    READ_ONLY,
  ),
  openServiceMeshEnabled: flag("properties.addonProfiles.openServiceMesh.enabled", "Whether it has Open Service Mesh."),
  aiToolchainOperatorEnabled: flag(
    "properties.aiToolchainOperatorProfile.enabled",
    "Whether it has the AI toolchain operator.",
  ),
  costAnalysisEnabled: flag(
    "properties.metricsProfile.costAnalysis.enabled",
    "Whether costs are broken down by namespace.",
    { initial: false },
  ),
  aciConnectorLinux: addOn("aciConnectorLinux", "Virtual nodes, whose pods run in Container Instances.", {
    subnetName: text("config.SubnetName", "The name of their subnet."),
    connectorIdentity: identity,
  }),
  confidentialComputing: addOn("ACCSGXDevicePlugin", "The device plugin for SGX enclaves.", {
    sgxQuoteHelperEnabled: flag("config.ACCSGXQuoteHelperEnabled", "Whether it has the quote helper.", FLAG_AS_TEXT),
  }),
  ingressApplicationGateway: addOn("ingressApplicationGateway", "The ingress controller for an Application Gateway.", {
    gatewayId: text("config.applicationGatewayId", "The ARM id of a gateway that exists."),
    gatewayName: text("config.applicationGatewayName", "Otherwise, a name for a new one."),
    subnetCidr: text("config.subnetCIDR", "A range for a new gateway's subnet."),
    subnetId: text("config.subnetId", "Otherwise, the ARM id of a subnet that exists."),
    effectiveGatewayId: text("config.effectiveApplicationGatewayId", "The ARM id of the gateway in use.", READ_ONLY),
    ingressApplicationGatewayIdentity: identity,
  }),
  keyVaultSecretsProvider: addOn("azureKeyvaultSecretsProvider", "The driver that mounts a vault's secrets in pods.", {
    secretRotationEnabled: flag("config.enableSecretRotation", "Whether they are kept up to date.", {
      ...FLAG_AS_TEXT,
      initial: false,
    }),
    secretRotationInterval: text("config.rotationPollInterval", "How often they are read.", { initial: "2m" }),
    secretIdentity: identity,
  }),
  omsAgent: addOn("omsagent", "Container Insights, which collects its logs.", {
    logAnalyticsWorkspaceId: text("config.logAnalyticsWorkspaceResourceID", WORKSPACE),
    msiAuthForMonitoringEnabled: flag("config.useAADAuth", "Whether it signs in with an identity.", {
      ...FLAG_AS_TEXT,
      initial: false,
    }),
    omsAgentIdentity: identity,
  }),
  microsoftDefender: block(
    "properties.securityProfile.defender",
    "Microsoft Defender for Containers.",
    { logAnalyticsWorkspaceId: text("logAnalyticsWorkspaceResourceId", WORKSPACE) },
    { toggle: ["securityMonitoring.enabled", true, false] },
  ),
  monitorMetrics: block(
    "properties.azureMonitorProfile.metrics",
    "Managed Prometheus.",
    {
      annotationsAllowed: text("kubeStateMetrics.metricAnnotationsAllowList", "The annotations that metrics carry."),
      labelsAllowed: text("kubeStateMetrics.metricLabelsAllowlist", "The labels that they carry."),
    },
    SWITCHED,
  ),
  webAppRouting: block(
    "properties.ingressProfile.webAppRouting",
    "Application routing, which is a managed NGINX.",
    {
      dnsZoneIds: texts("dnsZoneResourceIds", "The ARM ids of the DNS zones that it writes to."),
      defaultNginxController: text(
        "nginx.defaultIngressControllerType",
        "Its first controller's type, such as Internal or None.",
        { initial: "AnnotationControlled" },
      ),
      webAppRoutingIdentity: identity,
    },
    SWITCHED,
  ),
  serviceMeshProfile: block(
    "properties.serviceMeshProfile",
    "A managed service mesh.",
    {
      mode: text("mode", "Istio."),
      revisions: texts("istio.revisions", "Its one revision, or two during an upgrade."),
      internalIngressGatewayEnabled: gateway("Internal", "Whether it has a gateway within the network."),
      externalIngressGatewayEnabled: gateway("External", "Whether it has a public gateway."),
      certificateAuthority: block("istio.certificateAuthority.plugin", "A certificate authority of your own.", {
        keyVaultId: text("keyVaultId", "The ARM id of the vault that holds it."),
        rootCertObjectName: text("rootCertObjectName", "The name of the root certificate there."),
        certChainObjectName: text("certChainObjectName", "The name of the chain."),
        certObjectName: text("certObjectName", "The name of the intermediate certificate."),
        keyObjectName: text("keyObjectName", "The name of its key."),
      }),
    },
    { ...GATEWAYS, toggle: ["mode", "Istio", "Disabled"] },
  ),
  storageProfile: block("properties.storageProfile", "Its storage drivers.", {
    blobDriverEnabled: flag("blobCSIDriver.enabled", "Whether it has the driver for blobs.", { initial: false }),
    diskDriverEnabled: flag("diskCSIDriver.enabled", "Whether it has the driver for disks.", { initial: true }),
    fileDriverEnabled: flag("fileCSIDriver.enabled", "Whether it has the driver for file shares.", { initial: true }),
    snapshotControllerEnabled: flag("snapshotController.enabled", "Whether it has the snapshot controller.", {
      initial: true,
    }),
  }),
  workloadAutoscalerProfile: block("properties.workloadAutoScalerProfile", "The autoscalers for its pods.", {
    kedaEnabled: flag("keda.enabled", "Whether it has KEDA."),
    verticalPodAutoscalerEnabled: flag("verticalPodAutoscaler.enabled", "Whether it has the vertical pod autoscaler."),
  }),
};
