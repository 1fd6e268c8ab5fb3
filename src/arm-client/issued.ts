import { idKey } from "../arm/id.ts";
import type { JsonObject } from "../arm/json.ts";
import type { ArmClient } from "./client.ts";

/** This is shorter than a resync, so that each resync gets a new credential long before the last one expires. */
const TTL_MS = 30 * 60_000;

/** Follows the long-running POSTs that issue a credential, and keeps each result for a while. Nothing is stored. */
export class IssuedCredentials {
  readonly #requests = new Map<string, { location?: string; result?: JsonObject; until: number }>();

  constructor(private readonly client: Pick<ArmClient, "send" | "resultAt">) {}

  /** Starts the POST, or looks at the one that is running. Returns `undefined` until that has ended. */
  async get(path: string, apiVersion: string): Promise<JsonObject | undefined> {
    for (const [key, { until }] of this.#requests) if (until <= Date.now()) this.#requests.delete(key);
    const key = idKey(path);
    const request = this.#requests.get(key);
    if (!request) {
      const { body, operation, location } = await this.client.send("POST", path, apiVersion, {});
      const result = operation ? undefined : body;
      this.#requests.set(key, { location, result, until: Date.now() + TTL_MS });
      return result;
    }
    try {
      return (request.result ??= await this.client.resultAt(request.location ?? ""));
    } catch (error) {
      this.#requests.delete(key);
      throw error;
    }
  }

  /** Call this after a write, since a resource that was created again does not take its predecessor's credentials. */
  forget(id: string): void {
    for (const key of this.#requests.keys()) if (key.startsWith(`${idKey(id)}/`)) this.#requests.delete(key);
  }
}
