import { objectOrEmpty } from "../../../arm/json.ts";
import { genericType } from "../../../arm/types/catalogue.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import type { Timestamps } from "../../arm/system-data.ts";
import type { ProviderContext } from "../context.ts";
import { withoutWriteOnly } from "../shared/record-table.ts";
import { type Envelope, recordHandler } from "../shared/records.ts";
import { withoutFields } from "../shared/reply-fields.ts";

const TYPE = "Microsoft.Resources/deploymentScripts";
const WRITE_ONLY = "properties.environmentVariables.secureValue properties.storageAccountSettings.storageAccountKey";

/** Keeps deployment scripts as records. Templates read a script's log, which here says that it has not run. */
export function deploymentScriptsProvider({ directory }: ProviderContext): ResourceHandler[] {
  const records: ResourceHandler<Envelope, Timestamps> = recordHandler(
    genericType(TYPE),
    directory,
    "the script does not run, so it has no outputs",
  );
  const scripts: typeof records = {
    ...records,
    type: { ...records.type, filledByAzure: [...records.type.filledByAzure, "outputs"] },
    present(script, detailed) {
      const shown = withoutFields(withoutWriteOnly(TYPE, records.present(script, detailed)), WRITE_ONLY);
      return { ...shown, properties: { ...objectOrEmpty(shown.properties), outputs: {} } };
    },
    action({ id }, path, { method }) {
      if (`${method} ${path.join("/")}`.toLowerCase() !== "get logs/default") return undefined;
      const properties = { log: "The local Azure does not run deployment scripts." };
      return { status: 200, body: { id: `${id}/logs/default`, name: "default", type: `${TYPE}/logs`, properties } };
    },
  };
  return [scripts];
}
