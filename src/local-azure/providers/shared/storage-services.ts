import type { JsonObject } from "../../../arm/json.ts";

const NO_CORS = { cors: { corsRules: [] } };

/** Azure makes these services with a storage account. Each has these properties until a client sets others. */
const STORAGE_SERVICES: Record<string, JsonObject> = {
  blobServices: { ...NO_CORS, deleteRetentionPolicy: { allowPermanentDelete: false, enabled: false } },
  fileServices: { ...NO_CORS, shareDeleteRetentionPolicy: { enabled: true, days: 7 } },
  queueServices: NO_CORS,
  tableServices: NO_CORS,
};

/** Finds a storage account's service by its ARM type, in any case. */
export function storageServiceOf(type: string): { name: string; defaults: JsonObject } | undefined {
  const found = Object.entries(STORAGE_SERVICES).find(
    ([name]) => `Microsoft.Storage/storageAccounts/${name}`.toLowerCase() === type.toLowerCase(),
  );
  return found && { name: found[0], defaults: found[1] };
}
