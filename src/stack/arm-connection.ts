import { EnvHttpProxyAgent } from "undici";
import type { ArmClient } from "../arm-client/client.ts";
import { Sessions } from "../arm-client/sessions.ts";
import { settingsFrom } from "../operator/settings.ts";
import { LocalAzureClient } from "./azure-client.ts";
import { VERSION } from "./build.ts";
import { armEndpoint } from "./environment.ts";
import type { Home } from "./home.ts";

export interface ArmConnection {
  client: ArmClient;
  endpoint: string;
  subscription: string;
}

const NAMING_AN_AZURE = ["AZURE_RESOURCE_MANAGER_ENDPOINT", "AZURE_TENANT_ID", "AZURE_CLIENT_ID"];

/** The Azure that the AZURE_* variables name or, if they name none, the home's own. */
export async function chosenArm(home: Home, env: NodeJS.ProcessEnv): Promise<ArmConnection> {
  const settings = settingsFrom(env, { credentialOverride: false, version: VERSION });
  const { credential, cloud } = settings;
  if (credential) {
    const { client } = new Sessions(settings, new EnvHttpProxyAgent()).for(credential);
    return { client, endpoint: cloud.endpoint, subscription: credential.subscription };
  }
  const named = NAMING_AN_AZURE.find((name) => env[name]);
  if (named)
    throw new Error(`${named} is set and AZURE_SUBSCRIPTION_ID is not. Set both, or neither for the local Azure.`);
  return localArm(home);
}

export async function localArm(home: Home): Promise<ArmConnection> {
  const settings = await home.requireSettings();
  const client = await new LocalAzureClient(home, settings).arm();
  return { client, endpoint: armEndpoint(settings), subscription: settings.directory.subscription };
}
