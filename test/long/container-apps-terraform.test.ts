import { expect, test } from "vitest";
import { applyWithAzurerm, hcl, meaning, putsIn } from "../support/azurerm.ts";
import { group, template, WEB } from "../support/crossplane.ts";
import { directTo } from "../support/direct.ts";
import { localAzure } from "../support/local-azure.ts";
import { needs } from "../support/prerequisites.ts";

// Crossplane's provider hands its parameters to Terraform's azurerm, so the bodies that azurerm sends are the reference.

const azure = await localAzure();
const SECRET = "open-sesame";
const KEY = { namespace: "default", name: "keys", key: "key" };
const at = (path) => `/subscriptions/s/resourceGroups/shop/providers/Microsoft.${path}`;
const [STAGE, APP] = [at("App/managedEnvironments/stage"), at("App/containerApps/web")];
const inGroup = { resourceGroupName: "shop" };
const located = { ...inGroup, location: "West Europe" };
const inStage = { containerAppEnvironmentId: STAGE };
const file = { certificateBlobBase64: btoa(`${azure.tls.cert}\n${azure.tls.key}`), certificatePasswordSecretRef: KEY };
const job = { ...located, ...inStage, replicaTimeoutInSeconds: 60, template: template() };
const secret = [{ name: "token", valueSecretRef: KEY }];

const rule = {
  name: "queue",
  customRuleType: "azure-queue",
  metadata: { queueName: "work" },
  authentication: [{ secretName: "token", triggerParameter: "connection" }],
};
const container = {
  command: ["sh"],
  args: ["-c", "true"],
  env: [
    { name: "MODE", value: "fast" },
    { name: "TOKEN", secretName: "token" },
  ],
  volumeMounts: [{ name: "files", path: "/files", subPath: "today" }],
  livenessProbe: [{ transport: "HTTP", port: 80, path: "/", header: [{ name: "A", value: "b" }] }],
  readinessProbe: [{ transport: "TCP", port: 80 }],
};
const richJob = {
  ...job,
  secret,
  tags: { team: "blue" },
  identity: { type: "SystemAssigned" },
  replicaRetryLimit: 2,
  registry: [{ server: "registry.example.com", username: "me", passwordSecretName: "token" }],
  eventTriggerConfig: { parallelism: 2, scale: [{ minExecutions: 1, rules: [rule] }] },
  template: template(container, {
    initContainer: [{ name: "first", image: "busybox", cpu: 0.25, memory: "0.5Gi" }],
    volume: [{ name: "files", storageType: "AzureFile", storageName: "smb" }],
  }),
};
const component = {
  ...inStage,
  componentType: "state.redis",
  version: "v1",
  secret,
  scopes: ["web"],
  metadata: [
    { name: "redisHost", value: "cache:6379" },
    { name: "redisPassword", secretName: "token" },
  ],
};

/** Each row has the kind, azurerm's type, the name, and the parameters. */
const ROWS = [
  ["Environment", "container_app_environment", "stage", located],
  [
    "EnvironmentStorage",
    "container_app_environment_storage",
    "smb",
    { ...inStage, accessMode: "ReadOnly", accountName: "other", shareName: "files", accessKeySecretRef: KEY },
  ],
  [
    "EnvironmentStorage",
    "container_app_environment_storage",
    "nfs",
    { ...inStage, accessMode: "ReadWrite", nfsServerUrl: "other.file.core.windows.net", shareName: "/other/files" },
  ],
  ["EnvironmentCertificate", "container_app_environment_certificate", "tls", { ...inStage, ...file, tags: { a: "b" } }],
  ["EnvironmentDaprComponent", "container_app_environment_dapr_component", "state", component],
  ["ContainerJob", "container_app_job", "manual", { ...job, manualTriggerConfig: {} }],
  ["ContainerJob", "container_app_job", "nightly", { ...job, scheduleTriggerConfig: { cronExpression: "0 3 * * *" } }],
  ["ContainerJob", "container_app_job", "rich", richJob],
  [
    "ContainerApp",
    "container_app",
    "web",
    { ...inGroup, ...inStage, revisionMode: "Single", ingress: WEB, template: template() },
  ],
  [
    "CustomDomain",
    "container_app_custom_domain",
    "a.example.com",
    {
      containerAppId: APP,
      containerAppEnvironmentCertificateId: `${STAGE}/certificates/tls`,
      certificateBindingType: "SniEnabled",
    },
  ],
  [
    "EnvironmentCustomDomain",
    "container_app_environment_custom_domain",
    "own",
    { ...inStage, ...file, dnsSuffix: "apps.example.com" },
  ],
];

async function ourBodies() {
  const objects = ROWS.map(([kind, , name, forProvider]) => ({
    apiVersion: "containerapp.azure.upbound.io/v1beta1",
    kind,
    metadata: { name },
    spec: { forProvider },
  }));
  const keys = {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "keys", namespace: "default" },
    stringData: { key: SECRET },
  };
  const { steps } = await directTo(azure).deploy([keys, group("shop"), ...objects]);
  return steps.filter(({ id }) => id.includes("/providers/")).map(({ id, request }) => [id, request]);
}

function configuration(subscription) {
  const resources = ROWS.map(([, type, name, parameters], index) => {
    const text = JSON.stringify({ name: type.endsWith("environment_custom_domain") ? undefined : name, ...parameters })
      .replaceAll(`SecretRef":${JSON.stringify(KEY)}`, `":"${SECRET}"`)
      .replaceAll("/subscriptions/s/", `/subscriptions/${subscription}/`);
    const after = `azurerm_${index > 0 ? ROWS[index - 1][1] : "resource_group"}.r${index}`;
    return `resource "azurerm_${type}" "r${index + 1}" {\n${hcl(JSON.parse(text))}\ndepends_on = [${after}]\n}`;
  });
  return [
    'provider "azurerm" {\nfeatures {}\n}',
    `resource "azurerm_resource_group" "r0" {\n${hcl({ name: "shop", location: "westeurope" })}\n}`,
    ...resources,
  ].join("\n");
}

/** azurerm sets a domain with a second PUT of its parent, of which only the domain is compared. */
function withDomainsApart(puts) {
  return puts.map(([id, body]) => {
    const [domain] = body.properties?.configuration?.ingress?.customDomains ?? [];
    const suffix = body.properties?.customDomainConfiguration;
    if (domain) return [`${id}/customDomainName/${domain.name}`, { properties: { ...domain, name: undefined } }];
    return suffix ? [`${id}/customDomainConfiguration/default`, { properties: suffix }] : [id, body];
  });
}

/** ARM ignores the name in a body, and the case and spaces of a region. */
function comparable(requests) {
  const entries = requests.map(([id, { name, location, ...body }]) => [
    id.toLowerCase(),
    meaning({ ...body, location: location?.replaceAll(" ", "").toLowerCase() }),
  ]);
  return Object.fromEntries(entries);
}

test(
  "Container Apps' kinds send the bodies that azurerm sends for the same parameters",
  needs("root", "x64"),
  async () => {
    const { subscription, log } = await applyWithAzurerm(configuration);
    expect(comparable(await ourBodies())).toEqual(
      comparable(withDomainsApart(putsIn(log.replaceAll(subscription, "s")))),
    );
  },
  900_000,
);
