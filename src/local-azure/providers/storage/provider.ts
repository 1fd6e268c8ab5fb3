import type { ResourceHandler } from "../../arm/handler.ts";
import type { ProviderContext } from "../context.ts";
import { storageAccounts } from "./accounts.ts";
import { startAzurite } from "./azurite.ts";
import { accountChildren } from "./children.ts";
import { fileShares } from "./shares.ts";

export async function storageProvider(context: ProviderContext): Promise<ResourceHandler[]> {
  return [storageAccounts(context, await startAzurite(context)), fileShares(context), ...accountChildren(context)];
}
