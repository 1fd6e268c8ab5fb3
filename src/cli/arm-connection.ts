import { credentialFrom } from "../apis/aso/kinds/credentials.ts";
import type { Credential } from "../arm/credential.ts";
import { proxyDispatcher } from "../arm-client/proxy.ts";
import { Sessions } from "../arm-client/sessions.ts";
import type { ArmConnection } from "../deploy/connection.ts";
import { type OperatorSettings, settingsFrom } from "../operator/settings.ts";
import { LocalAzureClient } from "../supervisor/azure/client.ts";
import { verifiedSettings } from "../supervisor/control-socket.ts";
import { azureEnvironment } from "../supervisor/environment/variables.ts";
import type { Home } from "../supervisor/home.ts";
import { VERSION } from "../supervisor/version.ts";

const AZURE_SELECTORS = ["AZURE_RESOURCE_MANAGER_ENDPOINT", "AZURE_TENANT_ID", "AZURE_CLIENT_ID"];

/** Connects to the Azure that the AZURE_* variables name or, if they name none, to the home's local Azure. */
export async function chosenArm(home: Home, env: NodeJS.ProcessEnv): Promise<ArmConnection> {
  if (env.AZURE_SUBSCRIPTION_ID) return connect(env, (settings) => new Sessions(settings, proxyDispatcher(env)));
  const named = AZURE_SELECTORS.find((name) => env[name]);
  if (named)
    throw new Error(`${named} is set and AZURE_SUBSCRIPTION_ID is not. Set both, or neither for the local Azure.`);
  return localArm(home);
}

export async function localArm(home: Home, userAgentSuffix?: string): Promise<ArmConnection> {
  const own = await verifiedSettings(home);
  const env = { ...azureEnvironment(home, own), AZURE_USER_AGENT_SUFFIX: userAgentSuffix };
  return connect(env, (settings) => new LocalAzureClient(home, own).sessions(settings));
}

async function connect(
  env: NodeJS.ProcessEnv,
  open: (settings: OperatorSettings) => Sessions | Promise<Sessions>,
): Promise<ArmConnection> {
  const { AZURE_SUBSCRIPTION_ID: subscription = "", ...rest } = env;
  const credential: Credential = env.AZURE_CLIENT_ID
    ? credentialFrom(env, "The environment")
    : { subscription, tenant: env.AZURE_TENANT_ID ?? "", clientId: "", signIn: { method: "person" } };
  // The operator's limits on what tenants may do with its credential do not apply, since it is the caller's own.
  const own = { credential, credentialOverride: true, armResourceTypes: ["*"] };
  const settings = { ...settingsFrom(rest, { credentialOverride: false, version: VERSION }), ...own };
  const sessions = await open(settings);
  return {
    client: sessions.for(credential).client,
    endpoint: settings.cloud.endpoint,
    subscription,
    settings,
    sessions,
  };
}
