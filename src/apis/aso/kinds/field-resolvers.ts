import { type Json, objectOrEmpty, textAt } from "../../../arm/json.ts";
import {
  all,
  andThen,
  configValue,
  fromObject,
  type Resolvable,
  secretRef,
  secretValue,
} from "../../../kind/lookup.ts";
import { type AnyObject, describeRef } from "../../../kind/object.ts";
import { fatalError, ReconcileError } from "../../../kind/reconcile-error.ts";
import type { Resolvers } from "../table/to-arm.ts";
import { idOnceCreated } from "./references.ts";

/** Returns the ways in which the fields of one object name other objects. `wellKnown` gives the value for a name. */
export function resolversFor(
  object: AnyObject,
  wellKnown: (name: string) => Resolvable<string>,
  idOf = idOnceCreated,
): Resolvers {
  const { namespace } = object.metadata;
  const reference = (value: Json | undefined, path: string): Resolvable<string> => {
    const [group, kind, name, armId] = ["group", "kind", "name", "armId"].map((key) => textAt(value, key) || undefined);
    if (armId ? name : !(group && kind && name))
      throw fatalError(`${path} needs either armId, or group, kind and name.`);
    return idOf(object, { group, kind, name, armId });
  };
  return {
    reference,
    wellKnownReference(value, path) {
      const name = textAt(value, "wellKnownName");
      if (name && Object.keys(objectOrEmpty(value)).length > 1)
        throw fatalError(`${path} has a wellKnownName, so it can have nothing else.`);
      return name ? wellKnown(name) : reference(value, path);
    },
    identities(value, path) {
      const ids = [value]
        .flat()
        .map((item, index) => reference(objectOrEmpty(item).reference, `${path}[${index}].reference`));
      return andThen(all(ids), (known) => Object.fromEntries(known.map((id) => [id, {}])));
    },
    secret: (value, path) => secretValue(namespace, selectorIn(value, path)),
    config: (value, path) => configValue(namespace, selectorIn(value, path)),
    secretMap: (value) => secretValues(namespace, textAt(value, "name") ?? ""),
  };
}

/** Where versions differ in a field's type, the CRD takes any value, so the form is checked here. */
function selectorIn(value: Json, path: string): { name: string; key: string } {
  const [name, key] = [textAt(value, "name"), textAt(value, "key")];
  if (name && key) return { name, key };
  throw fatalError(`${path} must have the form {name, key}.`);
}

function secretValues(namespace: string | undefined, name: string): Resolvable<Record<string, string>> {
  const ref = secretRef(namespace, name);
  return fromObject(ref, (secret) => {
    if (!secret)
      throw new ReconcileError("waiting", "SecretNotFound", `${describeRef(ref)} does not exist. Create it.`);
    const keys = Object.keys({ ...secret.data, ...secret.binaryData });
    const entries = keys.map((key) => andThen(secretValue(namespace, { name, key }), (text) => [key, text] as const));
    return andThen(all(entries), (known) => Object.fromEntries(known));
  });
}
