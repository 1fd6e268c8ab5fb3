import type { AzureKind } from "../kinds/azure-kind.ts";
import { selectKinds, UnknownApiError } from "../kinds/catalogue.ts";
import { UsageError } from "./context.ts";

/** The kinds that `--apis` chooses. */
export function chosenKinds(apis: string[] | undefined): AzureKind[] {
  try {
    return selectKinds(apis);
  } catch (error) {
    throw error instanceof UnknownApiError ? new UsageError(`--apis: ${error.message}`) : error;
  }
}
