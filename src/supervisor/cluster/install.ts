import { selectKinds } from "../../apis/families.ts";
import { resourceOf } from "../../kind/crd.ts";
import { grant } from "../../kube/api/rbac.ts";
import type { KubeClient } from "../../kube/client.ts";
import { retryWhileBusy } from "../../kube/retry.ts";
import { until } from "../../kube/until.ts";
import type { Directory } from "../../local-azure/arm/sign-in.ts";
import { WORKLOAD_NAMESPACE, WORKLOAD_RULES } from "../../local-azure/runtime/pod-runtime.ts";
import { installCrds } from "../../operator/crds/install.ts";
import { clusterWideRules } from "../../operator/rbac.ts";
import { DEFAULT_NAMESPACE } from "../../operator/settings.ts";
import type { StackOptions } from "../options.ts";
import { ensureDefaultConfigs } from "./provider-configs.ts";

export const OPERATOR_USER = "slipway:operator";
export const AZURE_USER = "slipway:local-azure";

/** Installs the CRDs, namespaces, default ProviderConfigs and minimal roles for the operator and the local Azure. */
export async function installSlipway(admin: KubeClient, directory: Directory, options: StackOptions): Promise<void> {
  const kinds = selectKinds(options.apis);
  const manifests = [
    ...[DEFAULT_NAMESPACE, WORKLOAD_NAMESPACE].map((name) => ({
      apiVersion: "v1",
      kind: "Namespace",
      metadata: { name },
    })),
    // Pods need this ServiceAccount, and the controller that would create it is still starting.
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default", namespace: WORKLOAD_NAMESPACE } },
    ...grant(OPERATOR_USER, clusterWideRules(kinds)),
    ...grant(AZURE_USER, WORKLOAD_RULES, WORKLOAD_NAMESPACE),
  ];
  const reports = await retryWhileBusy(() => installCrds(admin, kinds, options.keepCrds));
  for (const manifest of manifests) await retryWhileBusy(() => admin.apply(manifest));
  await Promise.all(
    reports
      .filter(({ state }) => state !== "left")
      .map(({ definition }) =>
        until(`the kind ${definition.kind}`, async () => Array.isArray(await admin.list(resourceOf(definition)))),
      ),
  );
  await retryWhileBusy(() => ensureDefaultConfigs(admin, directory, DEFAULT_NAMESPACE));
}
