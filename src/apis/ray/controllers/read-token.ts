import type { AnyObject } from "../../../kind/object.ts";
import { secrets } from "../../../kube/api/object.ts";
import type { KubeClient } from "../../../kube/client.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { TOKEN_KEY, tokenSecretName } from "../kinds/variables.ts";

/** Returns the token that the cluster's dashboard asks for, if it has one. */
export async function readToken(kube: KubeClient, cluster: RayCluster): Promise<string | undefined> {
  const name = tokenSecretName(cluster);
  const secret = name && (await kube.get<AnyObject>(secrets, { namespace: cluster.metadata.namespace, name }));
  if (!secret) return undefined;
  const token = Buffer.from(secret.data?.[TOKEN_KEY] ?? "", "base64").toString();
  return token.trim();
}
