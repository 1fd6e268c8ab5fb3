import type { Credential } from "../arm/credential.ts";
import { formatId, isIdOfType, isValidName, nameOf, parseId } from "../arm/id.ts";
import type { AzureKind } from "../kind/azure-kind.ts";
import { type LookupSources, resolve } from "../kind/lookup.ts";
import type { CustomObject } from "../kind/object.ts";
import { fatalError, ReconcileError } from "../kind/reconcile-error.ts";
import type { LifecycleSettings } from "./interfaces.ts";

/** A lookup context is one object and the sources from which to read what it refers to. */
export interface LookupContext {
  kind: AzureKind;
  object: CustomObject;
  sources: LookupSources;
}

export async function chooseCredential(
  { kind, object, sources }: LookupContext,
  settings: LifecycleSettings,
): Promise<Credential> {
  const own = settings.credential;
  if (own && settings.credentialOverride) {
    kind.dialect.requireOperatorCredential?.(object, settings);
    // The override exists to run manifests whose credentials are missing. `deploy` checks them before it gets here.
    try {
      const subscription = await resolve(kind.dialect.subscription(object, settings), sources);
      return { ...own, subscription: subscription ?? own.subscription };
    } catch (error) {
      if (error instanceof ReconcileError) return own;
      throw error;
    }
  }
  const credential = (await resolve(kind.dialect.credential(object, settings), sources)) ?? own;
  if (credential) return credential;
  const message = "The object names no credential, and the operator has none of its own. Create a credential Secret.";
  throw new ReconcileError("waiting", "SecretNotFound", message);
}

/** Returns the ARM id that the spec describes. Throws while its owner is missing or not ready. */
export async function idFromSpec({ kind, object, sources }: LookupContext, credential: Credential): Promise<string> {
  const id = await resolve(kind.id(object, credential.subscription), sources);
  if (typeof id === "string") return id;
  if ([id.subscription, id.resourceGroup, nameOf(id)].every(isValidName)) return formatId(id);
  throw fatalError(
    `"${nameOf(id)}" in "${id.resourceGroup}" of subscription "${id.subscription}" cannot be an ARM id. Take out any slash.`,
  );
}

/**
 * An id in the status outranks the spec's. A Role on `resources: ["*"]` lets a tenant write the status too, which must
 * not give access to a type that no spec of this kind could name.
 */
export function requireOwnType(id: string, { type }: AzureKind): void {
  if (isIdOfType(id, type.name)) return;
  const cure = "Delete the object under a policy that leaves Azure alone, and create it again.";
  throw fatalError(`The status names ${id}, which is not a ${type.name}. ${cure}`);
}

/** A tenant's credential may be deleted before its objects are, and the operator's own must not then replace it. */
export function requireSameSubscription(id: string, credential: Credential): void {
  if (parseId(id)?.subscription === "") return;
  const subscription = id.split("/")[2] ?? "";
  if (subscription.toLowerCase() === credential.subscription.toLowerCase()) return;
  const message = `The resource is in subscription ${subscription}, but its credential is for ${credential.subscription}. Use a matching credential.`;
  throw new ReconcileError("fatal", "SubscriptionMismatch", message);
}
