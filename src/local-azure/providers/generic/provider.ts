import type { ResourceHandler } from "../../arm/handler.ts";
import { endOperationsAtOnce } from "../../arm/reconcile.ts";
import type { ProviderContext } from "../context.ts";
import { SUCCEEDED_STATES } from "../shared/records.ts";

/** Ends the operations of the generic types that have them. Their handlers are made on demand, so it returns none. */
export function genericProvider(context: ProviderContext): ResourceHandler[] {
  for (const type of Object.keys(SUCCEEDED_STATES)) endOperationsAtOnce(context, type);
  return [];
}
