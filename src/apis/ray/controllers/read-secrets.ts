import type { AnyObject } from "../../../kind/object.ts";
import { secrets } from "../../../kube/api/object.ts";
import type { KubeClient } from "../../../kube/client.ts";
import { secretValuesOf } from "../../../kube/pod-secrets.ts";
import { secretsOf } from "../kinds/secret-values.ts";

/** Returns the texts that must not reach a status. It reads Secrets, so call it only for a message that may hold one. */
export type ReadSecrets = () => Promise<string[]>;

/** The texts are the `known` values, and those that the pod templates in `specs` take from Secrets. */
export function secretsReader(
  kube: KubeClient,
  namespace: string | undefined,
  specs: unknown[],
  known: (string | undefined)[],
): ReadSecrets {
  return async () => {
    const values = await secretValuesOf(specs, (name) => kube.get<AnyObject>(secrets, { namespace, name }));
    return secretsOf([...known.map((value) => value ?? ""), ...values]);
  };
}
