import { badRequest } from "../../../arm/errors.ts";
import { nameOf } from "../../../arm/id.ts";
import { genericType } from "../../../arm/types/catalogue.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import type { ArmReply } from "../../arm/request.ts";
import type { Timestamps } from "../../arm/system-data.ts";
import { unsupportedFieldWarnings } from "../../arm/warnings.ts";
import type { ProviderContext } from "../context.ts";
import { propertiesOf } from "../shared/named-records.ts";
import { type Envelope, recordHandler } from "../shared/records.ts";
import { storageServiceOf } from "../shared/storage-services.ts";
import { childType, DATA_SERVICES } from "./azurite.ts";
import { type Account, LOWER_CASE_NAME, storageAccountType } from "./types.ts";

const CONTAINER_DEFAULTS = {
  publicAccess: "None",
  defaultEncryptionScope: "$account-encryption-key",
  denyEncryptionScopeOverride: false,
  hasImmutabilityPolicy: false,
  hasLegalHold: false,
};

const NAMES = {
  blob: [new RegExp(`^\\$(root|web)$|${LOWER_CASE_NAME.pattern.source}`), LOWER_CASE_NAME.rule],
  queue: [LOWER_CASE_NAME.pattern, LOWER_CASE_NAME.rule],
  table: [/^[a-z][a-z0-9]{2,62}$/i, "Use 3 to 63 letters and digits, beginning with a letter."],
} as const;

/** Handles an account's blob containers, queues and tables, which are then made in Azurite. */
export function accountChildren({ directory }: ProviderContext): ResourceHandler[] {
  return DATA_SERVICES.map((service): ResourceHandler<Envelope, Timestamps> => {
    const records: ResourceHandler<Envelope, Timestamps> = recordHandler(genericType(childType(service)), directory);
    const defaults = service === "blob" ? CONTAINER_DEFAULTS : {};
    const [pattern, rule] = NAMES[service];
    return {
      ...records,
      omitsSucceeded: true,
      ...(service !== "blob" && { putStatus: 200, deleteStatus: 204 }),
      accept(id, body, previous) {
        if (!previous && !pattern.test(nameOf(id)))
          throw badRequest("InvalidResourceName", `"${nameOf(id)}" is not a valid name. ${rule}`);
        return records.accept(id, body, previous);
      },
      present: (child) => ({ properties: { ...defaults, ...propertiesOf(child) } }),
      report: (child) => ({
        warnings: unsupportedFieldWarnings(propertiesOf(child), { actedOn: ["publicAccess"], defaults, reasons: {} }),
      }),
    };
  });
}

/** Answers a GET of one of the services that Azure makes with an account, unless a client has stored its settings. */
export function defaultService(
  { resources }: ProviderContext,
  account: Account,
  [service = "", ...rest]: string[],
): ArmReply | undefined {
  const { name: type, defaults: properties } = storageServiceOf(`${storageAccountType.name}/${service}`) ?? {};
  const id = `${account.id}/${type}/default`;
  if (!type || rest.join("/").toLowerCase() !== "default" || resources.get(id)) return undefined;
  return { status: 200, body: { id, name: "default", type: `${storageAccountType.name}/${type}`, properties } };
}
