import { randomBytes } from "node:crypto";
import { type KubeClient, KubeError } from "../kube/client.ts";
import { namespaces, secrets } from "../kube/object.ts";

const NAME = "slipway-hash-key";

/** The key with which write-only values are hashed, made on first use. Losing it restarts nothing. */
export async function ensureHashKey(kube: KubeClient, namespace: string): Promise<string> {
  const read = async (): Promise<string | undefined> =>
    (await kube.get<{ data?: { key?: string } }>(secrets, { namespace, name: NAME }))?.data?.key;
  const existing = await read();
  if (existing) return existing;

  if (!(await kube.get(namespaces, { name: namespace })))
    await kube.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
  const data = { key: randomBytes(32).toString("base64") };
  await kube
    .create(secrets, { apiVersion: "v1", kind: "Secret", metadata: { namespace, name: NAME }, data })
    .catch((error: unknown) => {
      if (!(error instanceof KubeError && error.status === 409)) throw error;
    });
  const created = await read();
  if (created) return created;
  throw new Error(`Secret ${namespace}/${NAME} has no "key". Delete it, and the operator will make a new one.`);
}
