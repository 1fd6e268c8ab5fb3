import { parseId } from "../../../../arm/id.ts";
import { type JsonObject, textAt } from "../../../../arm/json.ts";
import { typeNamed } from "../../../../arm/types/catalogue.ts";
import { idWithin } from "../../../../kind/id-within.ts";
import { andThen, fromObject, type Resolvable } from "../../../../kind/lookup.ts";
import { ReconcileError } from "../../../../kind/reconcile-error.ts";
import { storedStateOf } from "../../../../kind/stored-state.ts";
import { armIdIn } from "../arm-id.ts";
import { codec } from "../codecs.ts";
import { defineMappedKinds } from "../define-mapped.ts";
import { blocks, fromArm, number, READ_ONLY, text, textMap } from "../mapping.ts";
import { valueOf } from "../references.ts";
import { groupOf, scopeOf } from "../scope.ts";
import { externalName, type Managed } from "../spec.ts";
import { ACCOUNT_TYPE, STORAGE_API_VERSION } from "./account.ts";

const SHARE_TYPE = `${ACCOUNT_TYPE}/fileServices/shares`;
const ACCOUNT = { service: "storage", kind: "Account", value: "id" } as const;

/** ARM has one block where the parameter is a list. */
const ONLY_ITEM = codec(
  (items) => [items].flat()[0],
  (item) => item,
);

const mapping = {
  storageAccountId: text(undefined, "The ARM id of its account."),
  storageAccountName: text(undefined, "The older way to name its account, which must then have an Account object."),
  quota: number("properties.shareQuota", "The most that it holds, in GiB."),
  accessTier: text("properties.accessTier", "Hot, Cool, TransactionOptimized or Premium."),
  enabledProtocol: text("properties.enabledProtocols", "SMB or NFS.", { initial: "SMB", createOnly: true }),
  metadata: textMap("properties.metadata", "Labels on the share."),
  acl: blocks("properties.signedIdentifiers", "Its stored access policies.", {
    id: text("id", "The policy's name."),
    accessPolicy: blocks(
      "accessPolicy",
      "What it allows. At most one.",
      {
        permissions: text("permission", "Some of the letters r, w, d and l."),
        start: text("startTime", "When it begins, in RFC 3339 form."),
        expiry: text("expiryTime", "When it ends."),
      },
      ONLY_ITEM,
    ),
  }),
  resourceManagerId: text("id", "Its ARM id.", READ_ONLY),
};

export const crossplaneShares = defineMappedKinds({
  service: "storage",
  kind: "Share",
  plural: "shares",
  versions: ["v1beta1"],
  description: "A file share in a storage account.",
  type: typeNamed(SHARE_TYPE),
  apiVersion: STORAGE_API_VERSION,
  mapping,
  required: ["quota"],
  references: { storageAccountId: ACCOUNT, storageAccountName: { ...ACCOUNT, value: "name" } },
  neverLateInitialised: ["storageAccountId", "storageAccountName"],
  id: (params, object) =>
    andThen(accountIdOf(params, object), (account) =>
      idWithin(
        `${armIdIn("storageAccountId", account, ACCOUNT_TYPE)}/fileServices/default`,
        SHARE_TYPE,
        externalName(object),
      ),
    ),
  observe(resource) {
    const id = textAt(resource, "id") ?? "";
    const account = { storageAccountId: accountAbove(id), storageAccountName: parseId(id)?.names[0] };
    return { ...account, ...fromArm(mapping, resource) };
  },
});

function accountAbove(share: string): string {
  return share.replace(/\/fileServices\/.*/i, "");
}

/** An account's name does not say which group it is in, so its object is asked, until the share itself knows. */
function accountIdOf(params: JsonObject, object: Managed): Resolvable<string | undefined> {
  const [id, name] = [textAt(params, "storageAccountId"), textAt(params, "storageAccountName")];
  if (id || !name) return id;
  const known = storedStateOf(object).id ?? "";
  if (parseId(known)?.names[0] === name) return accountAbove(known);
  const scope = {
    group: groupOf(ACCOUNT.service, scopeOf(object)),
    kind: ACCOUNT.kind,
    namespace: object.metadata.namespace,
  };
  return fromObject({ ...scope, name: textAt(params, "storageAccountNameRef", "name") ?? name }, (found) => {
    const account = found && externalName(found) === name ? valueOf(found, ACCOUNT) : undefined;
    if (account) return account;
    const message = `No Account object has created ${name} yet. If none is to, give storageAccountId instead.`;
    throw new ReconcileError("waiting", "ReferenceNotFound", message);
  });
}
