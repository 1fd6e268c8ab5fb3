import { textAt } from "../../../../arm/json.ts";
import { AS_LIST, codec, edgeZone, identity, location, noneAs, tags } from "../codecs.ts";
import { block, flag, number, READ_ONLY, secret, text, texts } from "../mapping.ts";
import { addOns, clusterIdentity, SWITCHED } from "./add-ons.ts";
import { autoScalerProfile } from "./autoscaler.ts";
import { maintenanceWindows } from "./maintenance.ts";
import { networking } from "./networking.ts";
import { poolSettings, UPGRADES, upgradeSettings } from "./pool-settings.ts";

const CRITICAL_ONLY = "CriticalAddonsOnly=true:NoSchedule";

export const defaultPool = {
  name: text("name", "Its name."),
  type: text("type", "What holds its nodes.", { initial: "VirtualMachineScaleSets" }),
  onlyCriticalAddonsEnabled: flag(
    "nodeTaints",
    "Whether it is tainted so that only critical add-ons run on it.",
    codec(
      (only) => (only ? [CRITICAL_ONLY] : []),
      (taints) => [taints].flat().includes(CRITICAL_ONLY),
    ),
  ),
  ...poolSettings,
  upgradeSettings: block("upgradeSettings", UPGRADES, upgradeSettings),
};

const SECURITY = "properties.securityProfile";
const CHANNELS = "properties.autoUpgradeProfile";
const OLDER = { older: true } as const;

const access = {
  identity: identity("SystemAssigned or UserAssigned."),
  servicePrincipal: block(
    "properties.servicePrincipalProfile",
    "The application that it signs in as, in place of an identity.",
    { clientId: text("clientId", "Its client id."), clientSecretSecretRef: secret("Its secret.") },
    codec(
      (value) => value,
      (value) => (textAt(value, "clientId") === "msi" ? undefined : value),
    ),
  ),
  kubeletIdentity: block(
    "properties.identityProfile.kubeletidentity",
    "The identity with which its nodes pull images.",
    clusterIdentity,
  ),
  roleBasedAccessControlEnabled: flag("properties.enableRBAC", "Whether Kubernetes checks roles.", { initial: true }),
  azureActiveDirectoryRoleBasedAccessControl: block(
    "properties.aadProfile",
    "Lets Entra users sign in to it.",
    {
      adminGroupObjectIds: texts("adminGroupObjectIDs", "The groups whose members are its administrators."),
      azureRbacEnabled: flag("enableAzureRBAC", "Whether Azure's roles apply in it.", { initial: false }),
      tenantId: text("tenantID", "Their tenant, if it is not the subscription's."),
    },
    { toggle: ["managed", true, false] },
  ),
  localAccountDisabled: flag("properties.disableLocalAccounts", "Whether only Entra users may sign in.", {
    initial: false,
  }),
  oidcIssuerEnabled: flag("properties.oidcIssuerProfile.enabled", "Whether it publishes the keys of its tokens."),
  workloadIdentityEnabled: flag(`${SECURITY}.workloadIdentity.enabled`, "Whether its pods can sign in with those."),
  linuxProfile: block("properties.linuxProfile", "The account on its Linux nodes.", {
    adminUsername: text("adminUsername", "Its name."),
    sshKey: block("ssh.publicKeys", "Its SSH key.", { keyData: text("keyData", "The public key.") }, AS_LIST),
  }),
  windowsProfile: block("properties.windowsProfile", "The account on its Windows nodes.", {
    adminUsername: text("adminUsername", "Its name."),
    adminPasswordSecretRef: secret("Its password."),
    license: text("licenseType", "Windows_Server uses licences of your own.", noneAs("None")),
    gmsa: block(
      "gmsaProfile",
      "Group managed service accounts.",
      {
        dnsServer: text("dnsServer", "The domain's DNS server."),
        rootDomain: text("rootDomainName", "Its root domain."),
      },
      SWITCHED,
    ),
  }),
  customCaTrustCertificatesBase64: texts(
    `${SECURITY}.customCATrustCertificates`,
    "More authorities that its nodes trust.",
  ),
  diskEncryptionSetId: text("properties.diskEncryptionSetID", "The ARM id of the keys that encrypt its disks."),
  keyManagementService: block(
    `${SECURITY}.azureKeyVaultKms`,
    "Encrypts its Secrets with a key of your own.",
    {
      keyVaultKeyId: text("keyId", "The key's URL, with its version."),
      keyVaultNetworkAccess: text("keyVaultNetworkAccess", "Public or Private.", { initial: "Public" }),
    },
    SWITCHED,
  ),
};

const upgrades = {
  kubernetesVersion: text("properties.kubernetesVersion", "The control plane's version."),
  automaticChannelUpgrade: text(`${CHANNELS}.upgradeChannel`, "The older name of automaticUpgradeChannel.", OLDER),
  automaticUpgradeChannel: text(`${CHANNELS}.upgradeChannel`, "patch, stable, rapid or node-image.", noneAs("none")),
  nodeOsChannelUpgrade: text(`${CHANNELS}.nodeOSUpgradeChannel`, "The older name of nodeOsUpgradeChannel.", OLDER),
  nodeOsUpgradeChannel: text(`${CHANNELS}.nodeOSUpgradeChannel`, "NodeImage, SecurityPatch, Unmanaged or None.", {
    initial: "NodeImage",
  }),
  upgradeOverride: block("properties.upgradeSettings.overrideSettings", "Overrides the checks before an upgrade.", {
    forceUpgradeEnabled: flag("forceUpgrade", "Whether it is upgraded whatever they find."),
    effectiveUntil: text("until", "When that ends, in RFC 3339 form."),
  }),
  ...maintenanceWindows,
};

export const clusterMapping = {
  location,
  tags,
  edgeZone,
  skuTier: text("sku.tier", "Free, Standard or Premium.", { initial: "Free" }),
  supportPlan: text("properties.supportPlan", "KubernetesOfficial or AKSLongTermSupport.", {
    initial: "KubernetesOfficial",
  }),
  nodeResourceGroup: text("properties.nodeResourceGroup", "A name for the group in which Azure keeps the nodes."),
  defaultNodePool: block(undefined, "The System pool that it is made with.", defaultPool),
  nodeProvisioningProfile: block("properties.nodeProvisioningProfile", "Whether AKS makes pools by itself.", {
    mode: text("mode", "Manual or Auto.", { initial: "Manual" }),
    defaultNodePools: text("defaultNodePools", "Auto or None, for the NodePool objects that come with Auto.", {
      initial: "Auto",
    }),
  }),
  bootstrapProfile: block("properties.bootstrapProfile", "Where its nodes get their own images.", {
    artifactSource: text("artifactSource", "Direct or Cache.", { initial: "Direct" }),
    containerRegistryId: text("containerRegistryId", "The ARM id of the registry that is the cache."),
  }),
  imageCleanerEnabled: flag(
    `${SECURITY}.imageCleaner.enabled`,
    "Whether unused images with flaws are removed from its nodes.",
  ),
  imageCleanerIntervalHours: number(`${SECURITY}.imageCleaner.intervalHours`, "How often."),
  autoScalerProfile,
  ...access,
  ...upgrades,
  ...networking,
  ...addOns,
  currentKubernetesVersion: text("properties.currentKubernetesVersion", "The version that runs.", READ_ONLY),
  fqdn: text("properties.fqdn", "The API server's host name.", READ_ONLY),
  privateFqdn: text("properties.privateFQDN", "Its private host name.", READ_ONLY),
  portalFqdn: text("properties.azurePortalFQDN", "Its host name for Azure's portal.", READ_ONLY),
  oidcIssuerUrl: text("properties.oidcIssuerProfile.issuerURL", "The URL of its token issuer.", READ_ONLY),
  nodeResourceGroupId: text(undefined, "The ARM id of the nodes' group.", READ_ONLY),
};
