import type { JsonObject } from "../arm/json.ts";
import type { Session } from "../arm-client/sessions.ts";
import type { ArmQuery, LookupSources, ObjectReader } from "../kind/lookup.ts";
import type { AnyObject } from "../kind/object.ts";

/**
 * Returns the sources for one reconcile. Each object is read once, so that the reconcile sees one version of it. Azure
 * can be read only once there is a `session`.
 */
export function sourcesFor(reader: ObjectReader, session: () => Session | undefined): LookupSources {
  const objects = new Map<string, Promise<AnyObject | undefined>>();
  return {
    ...reader,
    object(ref) {
      const key = JSON.stringify([ref.group, ref.kind, ref.namespace, ref.name]);
      const found = objects.get(key) ?? reader.object(ref);
      objects.set(key, found);
      return found;
    },
    azure(query) {
      const connected = session();
      if (!connected) throw new Error(`${query.path} was asked for before there was a credential to ask with.`);
      return askAzure(connected, query);
    },
  };
}

export async function askAzure(
  { client, issued, responses: answers }: Session,
  { verb, path, apiVersion }: ArmQuery,
): Promise<JsonObject | undefined> {
  switch (verb) {
    case "get":
      return client.get(path, apiVersion);
    case "cachedGet":
      return answers.get(path, apiVersion);
    case "cachedPost":
      return answers.get(path, apiVersion, "POST");
    case "issue":
      return issued.get(path, apiVersion);
    case "list":
      return { value: await client.list(path, apiVersion) };
    case "post":
      return (await client.write("POST", path, apiVersion)).body;
  }
}
