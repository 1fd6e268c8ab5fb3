import { CAPI_GROUP } from "../kinds/capz/names.ts";
import { allKinds } from "../kinds/catalogue.ts";
import { crdOf, type KindDefinition } from "../kinds/crd.ts";
import { providerConfigKinds } from "../kinds/crossplane/provider-config.ts";
import type { KubeClient } from "../kube/client.ts";
import { grant } from "../kube/rbac.ts";
import { until } from "../kube/until.ts";
import type { Directory } from "../local-azure/gateway/sign-in.ts";
import { WORKLOAD_NAMESPACE, WORKLOAD_RULES } from "../local-azure/machine.ts";
import { standsIn } from "../operator/capz/stand-in.ts";
import { operatorRules, resourceOf } from "../operator/resources.ts";
import { DEFAULT_NAMESPACE } from "../operator/settings.ts";

export const OPERATOR_USER = "slipway:operator";
export const AZURE_USER = "slipway:local-azure";

/** Puts into the cluster what the operator and the local Azure need. Neither is given more than that. */
export async function installSlipway(admin: KubeClient, directory: Directory): Promise<void> {
  const definitions = allKinds.map(({ definition }) => definition);
  const install = async (definition: KindDefinition): Promise<unknown> =>
    (definition.group !== CAPI_GROUP || (await standsIn(admin, definition))) && admin.apply(crdOf(definition));
  const manifests = [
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
  await Promise.all(definitions.map(install));
  for (const manifest of manifests) await admin.apply(manifest);
  for (const { group, kind } of definitions)
    await until(`the kind ${kind}`, async () => (await admin.discover(group, kind)) !== undefined);
  await Promise.all(
    definitions.map((definition) =>
      until(`the kind ${definition.kind}`, async () => Array.isArray(await admin.list(resourceOf(definition)))),
    ),
  );
  await ensureDefaultConfigs(admin, directory);
}

/** Crossplane's manifests name `default` unless they say otherwise. One that the user has put there stays. */
async function ensureDefaultConfigs(admin: KubeClient, directory: Directory): Promise<void> {
  const { subscription: subscriptionId, tenant: tenantId, clientId, clientSecret } = directory;
  const secretRef = { namespace: DEFAULT_NAMESPACE, name: "local-azure", key: "credentials" };
  await admin.apply({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { namespace: secretRef.namespace, name: secretRef.name },
    stringData: { [secretRef.key]: JSON.stringify({ subscriptionId, tenantId, clientId, clientSecret }) },
  });
  for (const resource of providerConfigKinds.map(({ definition }) => resourceOf(definition))) {
    const { apiVersion, kind, namespaced } = resource;
    const metadata = { name: "default" };
    if (namespaced || (await admin.get(resource, metadata))) continue;
    await admin.create(resource, {
      apiVersion,
      kind,
      metadata,
      spec: { credentials: { source: "Secret", secretRef } },
    });
  }
}
