import * as z from "zod";
import { at, type JsonObject, objectOrEmpty, textAt } from "../../../../arm/json.ts";
import { all, andThen, fromAzure, type Resolvable } from "../../../../kind/lookup.ts";
import { fatalError } from "../../../../kind/reconcile-error.ts";
import { block, text } from "../../../../kind/schema-fields.ts";
import type { ConnectionDetails } from "../connection.ts";
import { APP_API_VERSION } from "../environment.ts";
import { allows } from "../policies.ts";
import { readSecretKey, type Scope, secretKey } from "../scope.ts";
import type { Managed } from "../spec.ts";
import { type SecretParameters, vault } from "./parameters.ts";

/** Unlike an app, a job or a Dapr component has the names of its secrets in its spec. */
export function namedSecrets(scope: Scope, description: string): z.ZodType<SecretParameters[]> {
  const valueSecretRef = secretKey(scope, "Where its value is kept.");
  return z.array(block("", { name: text("The secret's name."), valueSecretRef, ...vault })).describe(description);
}

export function observedSecrets(description: string): z.ZodType {
  return z.array(block("", { name: text("The secret's name."), ...vault })).describe(description);
}

export function observeSecrets(secrets: JsonObject[] | undefined): JsonObject[] | undefined {
  return secrets?.map(({ name, identity, keyVaultUrl }) => ({ name, identity, keyVaultSecretId: keyVaultUrl }));
}

export function secretOf(object: Managed, params: SecretParameters): Resolvable<JsonObject> {
  const { nameSecretRef, valueSecretRef, keyVaultSecretId, identity } = params;
  const named = nameSecretRef ? readSecretKey(object, nameSecretRef) : (params.name ?? "");
  return andThen(named, (untrimmed): Resolvable<JsonObject> => {
    // A name made with `echo` ends in a line break.
    const name = untrimmed.trim();
    if (keyVaultSecretId) return { name, keyVaultUrl: keyVaultSecretId, identity };
    if (valueSecretRef) return andThen(readSecretKey(object, valueSecretRef), (value) => ({ name, value }));
    throw fatalError(`The secret ${name} has no value. Give it valueSecretRef or keyVaultSecretId.`);
  });
}

/** Returns the secrets of the resource `id`, with their values. */
export function secretsHeld(object: Managed, id: string, stated: SecretParameters[] = []): Resolvable<JsonObject[]> {
  // Only a resource that the operator may update is known to hold the manifest's secrets.
  return allows(object, "Update")
    ? all(stated.map((item) => secretOf(object, item)))
    : fromAzure({ verb: "post", path: `${id}/listSecrets`, apiVersion: APP_API_VERSION }, (answer) =>
        [at(answer, "value") ?? []].flat().map(objectOrEmpty),
      );
}

export function secretValueDetails(
  { secret }: { secret?: SecretParameters[] },
  object: Managed,
  { id }: { id: string },
): Resolvable<ConnectionDetails> {
  return andThen(secretsHeld(object, id, secret), (known) =>
    Object.fromEntries(known.map((one, index) => [`secret.${index}.value`, textAt(one, "value")])),
  );
}
