import type { Credential } from "../arm/credential.ts";
import { formatId, isValidName, nameOf } from "../arm/id.ts";
import type { AzureKind } from "../kinds/azure-kind.ts";
import { resolve } from "../kinds/lookup.ts";
import type { CustomObject } from "../kinds/object.ts";
import { Problem } from "../kinds/problem.ts";
import type { FetchObject, LifecycleSettings } from "./ports.ts";

/** One object, and the means to read what it refers to. */
export interface Subject {
  kind: AzureKind;
  object: CustomObject;
  fetch: FetchObject;
}

export async function chooseCredential(
  { kind, object, fetch }: Subject,
  settings: LifecycleSettings,
): Promise<Credential> {
  const own = settings.credential;
  const named = async (): Promise<Credential | undefined> => resolve(kind.dialect.credential(object, settings), fetch);
  if (own && settings.credentialOverride) {
    const ignored = await named().catch((error: unknown) => {
      if (!(error instanceof Problem)) throw error;
    });
    return { ...own, subscription: ignored?.subscription ?? own.subscription };
  }
  const credential = (await named()) ?? own;
  if (credential) return credential;
  throw new Problem(
    "waiting",
    "SecretNotFound",
    "The object names no credential, and the operator has none of its own. Create a credential Secret.",
  );
}

/** The ARM id to work on: `known` if there is one, for a resource never moves. */
export async function chooseId(
  subject: Subject,
  credential: Credential,
  known: string | undefined,
  settings: LifecycleSettings,
): Promise<string> {
  const id = await resolve(subject.kind.id(subject.object, credential.subscription), subject.fetch);
  if (![id.subscription, nameOf(id)].every(isValidName)) {
    throw new Problem(
      "fatal",
      "Failed",
      `"${nameOf(id)}" in subscription "${id.subscription}" cannot be an ARM id. Take out any slash.`,
    );
  }
  const chosen = known ?? formatId(id);
  const subscription = chosen.split("/")[2] ?? "";
  // Under the override a credential's Secret may come and go, which says nothing of a resource that already exists.
  const exempt = settings.credentialOverride && known !== undefined;
  if (!exempt && subscription.toLowerCase() !== credential.subscription.toLowerCase()) {
    const message = `The resource is in subscription ${subscription}, but its credential is for ${credential.subscription}. Use a matching credential.`;
    throw new Problem("fatal", "SubscriptionMismatch", message);
  }
  return chosen;
}
