import { randomBytes } from "node:crypto";
import type { ReconcileRequest } from "../../../controller/request.ts";
import { ownedMetadata } from "../../../kind/object.ts";
import { secrets } from "../../../kube/api/object.ts";
import { KubeError } from "../../../kube/client.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { LABELS } from "../kinds/names.ts";
import { TOKEN_KEY, tokenSecretName } from "../kinds/variables.ts";
import type { RayDependencies } from "./dependencies.ts";

/** The Secret is checked this often, because watching it would need the right to list every Secret. */
export const TOKEN_CHECK_MS = 60_000;

/** Returns the name of the token's Secret, if the operator is the one to create it. */
export function ownTokenSecret(object: RayCluster): string | undefined {
  return object.spec.authOptions?.secretName ? undefined : tokenSecretName(object);
}

/** Creates the Secret unless it exists. The token is always new, because the old one may have been deleted after a leak. */
export async function ensureToken(
  { kube, pods }: RayDependencies,
  request: ReconcileRequest<RayCluster>,
): Promise<void> {
  const { object } = request;
  const name = ownTokenSecret(object);
  if (!name) return;
  const metadata = ownedMetadata(object, name, { labels: { [LABELS.cluster]: object.metadata.name } });
  const stringData = { [TOKEN_KEY]: randomBytes(32).toString("hex") };
  try {
    await kube.create(secrets, { apiVersion: "v1", kind: "Secret", metadata, stringData });
  } catch (error) {
    if (error instanceof KubeError && error.status === 409) return;
    throw error;
  }
  if (pods.of(object.metadata.uid).length === 0) return;
  const message = `Secret ${name} was missing, and now holds a new token. The pods that run do not have it, so new ones cannot join them. Delete the cluster's pods.`;
  request.event({ type: "Warning", reason: "TokenReplaced", message });
}
