import { randomBytes } from "node:crypto";
import { secrets } from "../../kube/api/object.ts";
import { type KubeClient, KubeError } from "../../kube/client.ts";

const NAME = "slipway-hash-key";

export async function readHashKey(kube: KubeClient, namespace: string): Promise<string | undefined> {
  return (await kube.get<{ data?: { key?: string } }>(secrets, { namespace, name: NAME }))?.data?.key;
}

/** Returns the key with which write-only values are hashed, and creates it on first use. Losing it restarts no workload. */
export async function ensureHashKey(kube: KubeClient, namespace: string): Promise<string> {
  const existing = await readHashKey(kube, namespace);
  if (existing) return existing;

  const data = { key: randomBytes(32).toString("base64") };
  const create = (): Promise<unknown> =>
    kube.create(secrets, { apiVersion: "v1", kind: "Secret", metadata: { namespace, name: NAME }, data });
  await create().catch(async (error: unknown) => {
    if (!(error instanceof KubeError) || ![404, 409].includes(error.status)) throw error;
    if (error.status === 409) return;
    await kube.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
    await create();
  });
  const created = await readHashKey(kube, namespace);
  if (created) return created;
  throw new Error(`Secret ${namespace}/${NAME} has no "key". Delete it, and the operator will make a new one.`);
}
