import { authorizationProvider } from "./authorization/provider.ts";
import { containerAppsProvider } from "./container-apps/provider.ts";
import { containerInstanceProvider } from "./container-instance/provider.ts";
import { containerRegistryProvider } from "./container-registry/provider.ts";
import { containerServiceProvider } from "./container-service/provider.ts";
import type { Provider } from "./context.ts";
import { deploymentScriptsProvider } from "./deployment-scripts/provider.ts";
import { genericProvider } from "./generic/provider.ts";
import { hybridContainerServiceProvider } from "./hybrid/provider.ts";
import { keyVaultProvider } from "./key-vault/provider.ts";
import { managedIdentityProvider } from "./managed-identity/provider.ts";
import { networkProvider } from "./network/provider.ts";
import { operationalInsightsProvider } from "./operational-insights/provider.ts";
import { postgresqlProvider } from "./postgresql/provider.ts";
import { redisProvider } from "./redis/provider.ts";
import { resourceGroupsProvider } from "./resource-groups/provider.ts";
import { storageProvider } from "./storage/provider.ts";

export { genericHandlers as fallbackProvider } from "./shared/records.ts";

/** Every service of the local Azure, each after those that it depends on. A resource group is emptied in reverse. */
export const PROVIDERS: Provider[] = [
  resourceGroupsProvider,
  genericProvider,
  authorizationProvider,
  managedIdentityProvider,
  deploymentScriptsProvider,
  keyVaultProvider,
  containerRegistryProvider,
  storageProvider,
  networkProvider,
  postgresqlProvider,
  redisProvider,
  containerServiceProvider,
  hybridContainerServiceProvider,
  containerInstanceProvider,
  operationalInsightsProvider,
  containerAppsProvider,
];
