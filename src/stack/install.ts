import { azureKinds } from "../kinds/catalogue.ts";
import { crdOf } from "../kinds/crd.ts";
import type { KubeClient } from "../kube/client.ts";
import { grant } from "../kube/rbac.ts";
import { until } from "../kube/until.ts";
import { WORKLOAD_NAMESPACE, WORKLOAD_RULES } from "../local-azure/machine.ts";
import { operatorRules, resourceOf } from "../operator/resources.ts";
import { DEFAULT_NAMESPACE } from "../operator/settings.ts";

export const OPERATOR_USER = "slipway:operator";
export const AZURE_USER = "slipway:local-azure";

/** Puts into the cluster what the operator and the local Azure need. Neither is given more than that. */
export async function installSlipway(admin: KubeClient): Promise<void> {
  const definitions = azureKinds.map(({ definition }) => definition);
  const manifests = [
    ...definitions.map(crdOf),
    ...[DEFAULT_NAMESPACE, WORKLOAD_NAMESPACE].map((name) => ({
      apiVersion: "v1",
      kind: "Namespace",
      metadata: { name },
    })),
    // Pods need it, and the controller that would make it is still starting.
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default", namespace: WORKLOAD_NAMESPACE } },
    ...grant(OPERATOR_USER, operatorRules(definitions)),
    ...grant(AZURE_USER, WORKLOAD_RULES, WORKLOAD_NAMESPACE),
  ];
  for (const manifest of manifests) await admin.apply(manifest);
  for (const { group, kind } of definitions)
    await until(`the kind ${kind}`, async () => (await admin.discover(group, kind)) !== undefined);
  await Promise.all(
    definitions.map((definition) =>
      until(`the kind ${definition.kind}`, async () => Array.isArray(await admin.list(resourceOf(definition)))),
    ),
  );
}
