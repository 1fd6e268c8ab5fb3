import { at, isObject, type Json, type JsonObject, own, stringsIn, textAt } from "../../../arm/json.ts";
import { virtualNetworkType } from "../../../arm/types/virtual-network.ts";
import { API_VERSION_ANNOTATION } from "../../../kind/azure-kind.ts";
import type { CheckHooks, UnknownField } from "../../../kind/check-hooks.ts";
import { andThen } from "../../../kind/lookup.ts";
import type { AnyObject } from "../../../kind/object.ts";
import { AKS_GROUP } from "./container-service.ts";
import { ANY, type Fields, KNOWN_FIELDS, PLAIN } from "./known-fields.ts";
import { RECONCILE_POLICY } from "./names.ts";
import { reconcilePolicy } from "./policies.ts";

const COMMON_FIELDS = ["azureName", "owner", "operatorSpec"];

export const asoCheck: CheckHooks = {
  isUpstreamKind: (group) => group.endsWith(".azure.com"),
  unknownFields({ definition: { group, kind }, onRequest }, manifest) {
    // A kind from the table has every field in its schema.
    const fields = onRequest ? undefined : own(KNOWN_FIELDS, kind);
    // Another api-version has other fields, and the kinds outside AKS are open to any field of Azure's.
    const mayExist = group !== AKS_GROUP || Boolean(at(manifest, "metadata", "annotations", API_VERSION_ANNOTATION));
    return fields ? [...unknownIn(fields, manifest.spec, ["spec"])].map((unknown) => ({ ...unknown, mayExist })) : [];
  },
  assumedSpec(kind, { name, location, resourceGroupId: armId, delegations }) {
    const network = `${armId}/providers/${virtualNetworkType.name}/${name}`;
    const specs: Record<string, JsonObject> = {
      ResourceGroup: { location },
      VirtualNetwork: { location, owner: { armId }, addressSpace: { addressPrefixes: ["10.0.0.0/8"] } },
      VirtualNetworksSubnet: { owner: { armId: network }, addressPrefix: "10.0.0.0/16", delegations },
      UserAssignedIdentity: { location, owner: { armId } },
    };
    return own(specs, kind);
  },
  unserved: {
    allowsDeletion(manifest, settings) {
      const namespace = textAt(manifest, "metadata", "namespace") || "default";
      const object = { metadata: { ...(manifest.metadata as object), namespace } } as AnyObject;
      // Nothing tells whether the resource of a kind that is not served was there first, so it may have been.
      return andThen(
        reconcilePolicy(object, [RECONCILE_POLICY], settings),
        (policy) => (policy.ifExists ?? policy).delete,
      );
    },
    ownerOf: ({ spec }) => ({
      armId: textAt(spec, "owner", "armId"),
      objectName: stringsIn(at(spec, "owner", "name"))[0],
    }),
  },
};

function* unknownIn(
  fields: Fields,
  value: Json | undefined,
  path: UnknownField["path"],
): Generator<Omit<UnknownField, "mayExist">> {
  if (Array.isArray(value))
    for (const [index, item] of value.entries()) yield* unknownIn(fields, item, [...path, index]);
  if (!isObject(value)) return;
  const { [PLAIN]: plain, ...nested } = typeof fields === "string" ? { [PLAIN]: fields } : fields;
  const known = [
    ...Object.keys(nested),
    ...(typeof plain === "string" ? plain.split(/\s+/) : []),
    ...(path.length === 1 ? COMMON_FIELDS : []),
  ];
  for (const [field, member] of Object.entries(value)) {
    const inner = own<Fields>(nested, field) ?? own<Fields>(nested, ANY);
    if (inner) yield* unknownIn(inner, member, [...path, field]);
    else if (!known.includes(field) && !known.some((name) => isSpellingOf(field, name))) yield { path, field, known };
  }
}

/** The mapping to ARM also accepts `xFromConfig` for any field `x`, and ARM's own `xId` for `xReference`. */
function isSpellingOf(field: string, name: string): boolean {
  const inArm = name.replace(/^reference$/, "id").replace(/Reference(s?)$/, "Id$1");
  return field === `${name}FromConfig` || (inArm !== name && field.toLowerCase() === inArm.toLowerCase());
}
