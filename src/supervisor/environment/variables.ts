import { existsSync } from "node:fs";
import { delimiter } from "node:path";
import { kubectlFolder } from "../../local-cluster/kubernetes.ts";
import { armEndpoint, type Home, type HomeSettings } from "../home.ts";
import type { StackOptions } from "../options.ts";
import { noProxyVariables } from "./proxies.ts";

/** Points the operator and Azure's SDKs at the local Azure. */
export function azureEnvironment(home: Home, settings: HomeSettings): Record<string, string> {
  const { subscription, tenant, clientId, clientSecret } = settings.directory;
  return {
    AZURE_RESOURCE_MANAGER_ENDPOINT: armEndpoint(settings),
    AZURE_AUTHORITY_HOST: armEndpoint(settings),
    AZURE_SUBSCRIPTION_ID: subscription,
    AZURE_TENANT_ID: tenant,
    AZURE_CLIENT_ID: clientId,
    AZURE_CLIENT_SECRET: clientSecret,
    NODE_EXTRA_CA_CERTS: home.trustBundle,
  };
}

/** Gives az a profile apart from the user's own. The WebSocket of `az container exec` needs its own CA variable. */
export function azEnvironment(home: Home): Record<string, string> {
  return {
    AZURE_CONFIG_DIR: home.azProfile,
    REQUESTS_CA_BUNDLE: home.trustBundle,
    WEBSOCKET_CLIENT_CA_BUNDLE: home.trustBundle,
  };
}

/** Puts the cache's kubectl first on PATH. There is one only if a cluster has run directly on this machine. */
function withKubectl(home: Home, path: string): string {
  const kubectl = process.platform === "linux" ? kubectlFolder(home.cache) : undefined;
  if (!kubectl || !existsSync(kubectl)) return path;
  return [kubectl, ...path.split(delimiter).filter((folder) => folder && folder !== kubectl)].join(delimiter);
}

/** Sends HTTPS to the ingress, which leads only to local names. Many clients cannot resolve those, or drop their port. */
export function proxyEnvironment({ ports }: HomeSettings): Record<string, string> {
  const [proxy, direct] = [`http://127.0.0.1:${ports.ingress}`, "127.0.0.1,127.0.0.0/8"];
  return { HTTPS_PROXY: proxy, https_proxy: proxy, NO_PROXY: direct, no_proxy: direct };
}

/** Points kubectl, Terraform, az and the SDKs at this stack. */
export function userEnvironment(
  home: Home,
  settings: HomeSettings,
  env: NodeJS.ProcessEnv,
  { domain }: StackOptions,
): Record<string, string> {
  const { subscription, tenant, clientId, clientSecret } = settings.directory;
  return {
    KUBECONFIG: home.kubeconfig,
    PATH: withKubectl(home, env.PATH ?? ""),
    ...noProxyVariables(env, ["127.0.0.1", "127.0.0.0/8", "localhost", `.${domain}`]),
    ...azureEnvironment(home, settings),
    ...azEnvironment(home),
    AZURE_PRINCIPAL_ID: clientId,
    SSL_CERT_FILE: home.trustBundle,
    CURL_CA_BUNDLE: home.trustBundle,
    ARM_METADATA_HOSTNAME: new URL(armEndpoint(settings)).host,
    ARM_SUBSCRIPTION_ID: subscription,
    ARM_TENANT_ID: tenant,
    ARM_CLIENT_ID: clientId,
    ARM_CLIENT_SECRET: clientSecret,
    ARM_RESOURCE_PROVIDER_REGISTRATIONS: "none",
    ARM_PROVIDER_ENHANCED_VALIDATION: "false",
  };
}
