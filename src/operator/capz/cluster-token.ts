import type { Sessions } from "../../arm-client/sessions.ts";
import { tenantCredential } from "../../kinds/aso/credentials.ts";
import { CREDENTIAL_FROM } from "../../kinds/aso/names.ts";
import { resolve } from "../../kinds/lookup.ts";
import { Problem } from "../../kinds/problem.ts";
import type { LifecycleSettings } from "../../lifecycle/ports.ts";
import { problemFrom } from "../../lifecycle/retry.ts";
import { sourcesFor } from "../../lifecycle/sources.ts";
import type { CapzParts } from "./parts.ts";

/** The application that every AKS API server takes tokens for. */
const AKS_SERVER = "6dae42f8-4368-4678-94ff-3960e28e3630";

/** The token ends up in a tenant's Secret and opens every cluster that its identity may enter, so it is never the operator's own. */
export function clusterTokens(sessions: Sessions, settings: LifecycleSettings): CapzParts["clusterToken"] {
  return async (managedCluster, surroundings) => {
    const named = tenantCredential(managedCluster, managedCluster.metadata.annotations?.[CREDENTIAL_FROM], settings);
    const credential = settings.credentialOverride
      ? settings.credential
      : await resolve(
          named,
          sourcesFor(surroundings, () => undefined),
        );
    if (!credential) {
      const cure = `Name one in its annotation ${CREDENTIAL_FROM}.`;
      throw new Problem(
        "waiting",
        "SecretNotFound",
        `A cluster with no local accounts needs a credential in its own namespace. ${cure}`,
      );
    }
    const cloud = { ...(credential.cloud ?? sessions.cloud), audience: AKS_SERVER };
    return sessions
      .for({ ...credential, cloud })
      .tokens.token()
      .catch((error: unknown) => {
        throw problemFrom(error) ?? error;
      });
  };
}
