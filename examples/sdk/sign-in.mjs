import { env } from "node:process";
import { ClientSecretCredential } from "@azure/identity";

const credential = new ClientSecretCredential(env.AZURE_TENANT_ID, env.AZURE_CLIENT_ID, env.AZURE_CLIENT_SECRET, {
  authorityHost: env.AZURE_AUTHORITY_HOST,
  // Otherwise it asks the public cloud whether this authority is real.
  disableInstanceDiscovery: true,
});

/** Makes any of Azure's management clients, from the variables that `slipway env` exports. */
export function connect(Client) {
  return new Client(credential, env.AZURE_SUBSCRIPTION_ID, { endpoint: env.AZURE_RESOURCE_MANAGER_ENDPOINT });
}
