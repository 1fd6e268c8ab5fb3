import * as z from "zod";
import { defineType, location, tags } from "../../../arm/resource-type.ts";
import { open } from "../../../arm/shape.ts";
import { caseless, openIdentity } from "../../../arm/types/traits.ts";
import { nameRule, STORAGE_ACCOUNT } from "../../../arm/types/validation.ts";
import type { Timestamps } from "../../arm/system-data.ts";
import type { StoredResource } from "../../store/resources.ts";

// These types stay out of the catalogue. The generic type drops a stale `sku.tier` when `sku.name` changes, which these
// would not, and lets a manifest that adopts an account leave out `sku`.
const account = open({ tags, identity: openIdentity, kind: caseless, properties: open({}) }).extend({
  location,
  sku: z.looseObject({ name: caseless }),
});

export type StorageAccountBody = z.infer<typeof account>;

export type KeyName = "key1" | "key2";

export interface AccountState extends Timestamps {
  keys: Record<KeyName, string>;
  /** A key that has no time here is as old as the account. */
  regeneratedAt?: Partial<Record<KeyName, string>>;
}

export type Account = StoredResource<StorageAccountBody, AccountState>;

const ACCOUNT_RULE = "Use 3 to 24 lower-case letters and digits.";

export const storageAccountType = defineType({
  name: "Microsoft.Storage/storageAccounts",
  body: account,
  filledByAzure: `primaryEndpoints primaryLocation statusOfPrimary creationTime keyCreationTime
    privateEndpointConnections`.split(/\s+/),
  immutableCode: "InvalidResourceLocation",
  validate: nameRule(STORAGE_ACCOUNT, "AccountNameInvalid", "a storage account", ACCOUNT_RULE),
});

const share = open({ properties: open({ shareQuota: z.int().min(1) }) });

export type FileShareBody = z.infer<typeof share>;

/** Shares, blob containers and queues have names of this form. */
export const LOWER_CASE_NAME = {
  pattern: /^(?=.{3,63}$)[a-z0-9]+(-[a-z0-9]+)*$/,
  rule: "Use 3 to 63 lower-case letters and digits, with single hyphens between them.",
};

export const fileShareType = defineType({
  name: "Microsoft.Storage/storageAccounts/fileServices/shares",
  body: share,
  filledByAzure: ["lastModifiedTime", "accessTierChangeTime", "leaseStatus", "leaseState"],
  validate: nameRule(LOWER_CASE_NAME.pattern, "InvalidResourceName", "a file share", LOWER_CASE_NAME.rule),
});
