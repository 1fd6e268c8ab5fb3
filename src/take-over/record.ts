import { randomBytes } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import type { CustomObject } from "../kind/object.ts";
import type { Crd } from "../kube/api/crd.ts";
import { type KubeObject, type ObjectName, secrets } from "../kube/api/object.ts";
import type { KubeClient } from "../kube/client.ts";
import type { SavedWebhooks } from "./webhooks.ts";

/** All that is needed to finish the take-over from one operator, or to undo it. */
export interface TakeOverRecord {
  format: number;
  /** This is the operator's id. */
  id: string;
  state: "takingOver" | "takenOver" | "handingBack" | "handedBack";
  /** These are upstream's Deployments, with the replicas that they had. */
  upstream: SavedDeployment[];
  /** Slipway's operator gets this many replicas at the end. */
  replicas: number;
  crds: Crd[];
  webhooks: SavedWebhooks[];
  /** These are the objects as they were when they were frozen, by the names of their CRDs. */
  objects: Record<string, CustomObject[]>;
}

export interface SavedDeployment extends ObjectName {
  replicas: number;
}

interface Part extends KubeObject {
  data: Record<string, string | undefined>;
}

export const FORMAT = 1;
const LABEL = "slipway.dev/take-over";
/** A Secret holds at most 1 MiB. */
const PART_BYTES = 900 * 1024;

/**
 * Keeps the records in the cluster, so that any machine can go on from where another stopped. They are Secrets, because
 * a spec may hold a secret. A record's parts are written first, and then the one Secret that names them.
 */
export class Records {
  constructor(
    private readonly kube: KubeClient,
    private readonly namespace: string,
  ) {}

  async read(id: string): Promise<TakeOverRecord | undefined> {
    const all = await this.#secretsOf(id);
    const dataOf = (name: string, key: string): Buffer =>
      Buffer.from(all.find(({ metadata }) => metadata.name === name)?.data[key] ?? "", "base64");
    const names = String(dataOf(nameOf(id), "parts"));
    if (names === "") return undefined;
    const record = this.#parse(
      id,
      names.split(",").map((name) => dataOf(name, "part")),
    );
    if (record.format !== FORMAT)
      throw new Error(
        `Secret ${nameOf(id)} has format ${record.format}, and this Slipway reads format ${FORMAT}. Upgrade Slipway.`,
      );
    return record;
  }

  async write(record: TakeOverRecord): Promise<void> {
    const [bytes, head] = [gzipSync(JSON.stringify(record)), nameOf(record.id)];
    const prefix = `${head}-${randomBytes(4).toString("hex")}`;
    const names = Array.from({ length: Math.ceil(bytes.length / PART_BYTES) }, (_, index) => `${prefix}-${index}`);
    const put = (name: string, key: string, value: Buffer): Promise<unknown> => {
      const metadata = { namespace: this.namespace, name, labels: { [LABEL]: record.id } };
      return this.kube.apply({ apiVersion: "v1", kind: "Secret", metadata, data: { [key]: value.toString("base64") } });
    };
    for (const [index, name] of names.entries())
      await put(name, "part", bytes.subarray(index * PART_BYTES, (index + 1) * PART_BYTES));
    await put(head, "parts", Buffer.from(names.join()));
    await this.#deleteAllBut(record.id, [head, ...names]);
  }

  async delete(id: string): Promise<void> {
    await this.kube.delete(secrets, { namespace: this.namespace, name: nameOf(id) });
    await this.#deleteAllBut(id, []);
  }

  #parse(id: string, parts: Buffer[]): TakeOverRecord {
    try {
      return JSON.parse(String(gunzipSync(Buffer.concat(parts)))) as TakeOverRecord;
    } catch {
      throw new Error(
        `The Secrets with the label ${LABEL}=${id} in ${this.namespace} are damaged. Restore them from a backup.`,
      );
    }
  }

  #secretsOf(id: string): Promise<Part[]> {
    return this.kube.list<Part>(secrets, this.namespace, `${LABEL}=${id}`);
  }

  async #deleteAllBut(id: string, kept: string[]): Promise<void> {
    for (const { metadata } of await this.#secretsOf(id))
      if (!kept.includes(metadata.name)) await this.kube.delete(secrets, metadata);
  }
}

function nameOf(id: string): string {
  return `slipway-take-over-${id}`;
}
