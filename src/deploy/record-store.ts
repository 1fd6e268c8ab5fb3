import * as z from "zod";
import { ArmError } from "../arm/errors.ts";
import { idKey } from "../arm/id.ts";
import { at, canonical, type JsonObject, stringsIn, textAt } from "../arm/json.ts";
import type { ArmClient } from "../arm-client/client.ts";
import { pollUntilDone, withRetries } from "./retry.ts";

const recordSchema = z.object({
  id: z.string(),
  fields: z.array(z.string()),
  salt: z.string(),
  /** A slow hash of each write-only value, by its path. An empty one stands for a value that is not known. */
  secrets: z.record(z.string(), z.string()),
  respelt: z.array(z.string()).optional(),
  children: z.array(z.string()).optional(),
  existed: z.boolean().optional(),
});

/** What `deploy` knows of one resource from its last run, as the operator does from an object's status. */
export type DeployRecord = z.infer<typeof recordSchema>;

/** A record that is `undefined` is removed. */
export type RecordChanges = { id: string; record: DeployRecord | undefined }[];

interface Stored {
  records: Map<string, DeployRecord>;
  location?: string;
}

export const RECORDS_PATH = "providers/Microsoft.Resources/deployments/slipway-records";
const API_VERSION = "2022-09-01";
const FORMAT = 1;
const SCHEMAS = "https://schema.management.azure.com/schemas";
const POLL_MS = 1000;
/** Another run may overwrite this one's write, so each write is checked by a read, and repeated if need be. */
const MAX_WRITES = 3;

/** Returns the id of the resource group that an id is or lies in, or else that of its subscription. */
export function scopeOf(id: string): string {
  return /^\/subscriptions\/[^/]+(\/resourceGroups\/[^/]+)?/i.exec(id)?.[0] ?? "";
}

/** The records of one resource group or subscription, kept in the outputs of a deployment that has no resources. */
export class RecordStore {
  #stored: Promise<Stored> | undefined;

  constructor(
    private readonly client: ArmClient,
    readonly scope: string,
  ) {}

  /** Finds nothing, rather than failing, if the caller may not read deployments. */
  async find(id: string): Promise<DeployRecord | undefined> {
    this.#stored ??= withRetries(() => this.#read()).catch((error: unknown) => {
      if (!(error instanceof ArmError && error.status === 403)) throw error;
      return { records: new Map() };
    });
    return (await this.#stored).records.get(idKey(id));
  }

  /** Leaves all other records as they are. `location` is for a deployment to a subscription, which must name one. */
  async update(changes: RecordChanges, location: string): Promise<void> {
    const step = async (): Promise<boolean> => {
      const stored = await this.#read();
      const due = changes.filter(({ id, record }) => canonical(stored.records.get(idKey(id))) !== canonical(record));
      for (const { id, record } of due) {
        if (record) stored.records.set(idKey(id), record);
        else stored.records.delete(idKey(id));
      }
      if (due.length > 0) await this.#write({ ...stored, location: stored.location ?? location });
      return due.length === 0;
    };
    for (let writes = 0; writes < MAX_WRITES; writes += 1) if (await withRetries(step, ["DeploymentActive"])) return;
    throw new Error("Another run kept writing them at the same time.");
  }

  async #read(): Promise<Stored> {
    const found = await this.client.get(`${this.scope}/${RECORDS_PATH}`, API_VERSION);
    // A deployment has no outputs until it has finished.
    if (/^(Accepted|Running)$/.test(textAt(found, "properties", "provisioningState") ?? ""))
      throw new ArmError(503, "DeploymentActive", `Another run is writing ${this.scope}/${RECORDS_PATH}.`);
    const outputs = at(found, "properties", "outputs");
    const format = at(outputs, "format", "value") ?? FORMAT;
    if (format !== FORMAT)
      throw new Error(
        `${this.scope}/${RECORDS_PATH} has format ${canonical(format)}, and this Slipway reads format ${FORMAT}. Upgrade Slipway.`,
      );
    const records = stringsIn(at(outputs, "records", "value")).map((text) => this.#parse(text));
    return { records: new Map(records.map((one) => [idKey(one.id), one])), location: textAt(found, "location") };
  }

  #parse(text: string): DeployRecord {
    try {
      return recordSchema.parse(JSON.parse(text));
    } catch (cause) {
      const cure = "Delete that deployment, which deletes no resource, and deploy again.";
      throw new Error(`The records in ${this.scope}/${RECORDS_PATH} are damaged. ${cure}`, { cause });
    }
  }

  async #write({ records, location }: Stored): Promise<void> {
    const path = `${this.scope}/${RECORDS_PATH}`;
    const isGroup = /\/resourceGroups\//i.test(this.scope);
    const template: JsonObject = {
      $schema: `${SCHEMAS}/${isGroup ? "2019-04-01/deploymentTemplate" : "2018-05-01/subscriptionDeploymentTemplate"}.json#`,
      contentVersion: "1.0.0.0",
      resources: [],
      outputs: {
        format: { type: "int", value: FORMAT },
        // Records are stored as text, since ARM would evaluate any string in one that begins with a bracket.
        records: { type: "array", value: [...records.values()].map(canonical) },
      },
    };
    // The mode must be Incremental: a Complete deployment with no resources would empty the group.
    const body = { location: isGroup ? undefined : location, properties: { mode: "Incremental", template } };
    const { operation } = await (records.size > 0
      ? this.client.write("PUT", path, API_VERSION, body)
      : this.client.write("DELETE", path, API_VERSION));
    if (operation) await pollUntilDone(() => this.client.poll(operation), POLL_MS);
  }
}
