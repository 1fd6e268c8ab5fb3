/** Inside pods, names in these domains of Azure's may lead to the local Azure. Only pods trust the CA that signs them. */
export const AZURE_DOMAINS = [
  "azurecr.io",
  "core.windows.net",
  "login.microsoftonline.com",
  "management.azure.com",
  "postgres.database.azure.com",
  "redis.cache.windows.net",
  "vault.azure.net",
];

export function isAzureName(host: string): boolean {
  return AZURE_DOMAINS.some((domain) => `.${host}`.endsWith(`.${domain}`));
}
