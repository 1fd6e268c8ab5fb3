import { credentialFrom } from "../apis/aso/kinds/credentials.ts";
import { policyNamed } from "../apis/aso/kinds/policies.ts";
import { listIn } from "../apis/aso/kinds/settings.ts";
import { type BatchScheduler, batchSchedulerNamed } from "../apis/ray/kinds/batch-scheduler.ts";
import { PUBLIC_CLOUD } from "../arm/credential.ts";
import type { SessionSettings } from "../arm-client/sessions.ts";
import { parseDuration } from "../kind/duration.ts";
import type { LifecycleSettings } from "../lifecycle/interfaces.ts";

export interface OperatorSettings extends LifecycleSettings, SessionSettings {
  /** Only objects in these namespaces are reconciled. An empty list means all namespaces. */
  targetNamespaces: string[];
  /** This is the suffix of Services' host names. */
  clusterDomain: string;
  /** Ray's pods are handed to this scheduler. */
  batchScheduler?: BatchScheduler;
}

export const DEFAULT_NAMESPACE = "slipway-system";

/** Reads the operator's settings, under the names that ASO gives them. */
export function settingsFrom(
  env: NodeJS.ProcessEnv,
  options: { credentialOverride: boolean; version: string; batchScheduler?: string },
): OperatorSettings {
  const credential = env.AZURE_SUBSCRIPTION_ID ? credentialFrom(env, "The environment") : undefined;
  if (options.credentialOverride && !credential) {
    throw new Error(
      "--credential-override needs AZURE_SUBSCRIPTION_ID, AZURE_TENANT_ID and AZURE_CLIENT_ID in the environment.",
    );
  }
  if (env.DEFAULT_RECONCILE_POLICY) policyNamed(env.DEFAULT_RECONCILE_POLICY, "DEFAULT_RECONCILE_POLICY");
  const period = env.AZURE_SYNC_PERIOD || "1h";
  return {
    credential,
    credentialOverride: options.credentialOverride,
    cloud: {
      endpoint: httpsUrl(env, "AZURE_RESOURCE_MANAGER_ENDPOINT") ?? PUBLIC_CLOUD.endpoint,
      authority: httpsUrl(env, "AZURE_AUTHORITY_HOST") ?? PUBLIC_CLOUD.authority,
      audience: env.AZURE_RESOURCE_MANAGER_AUDIENCE || PUBLIC_CLOUD.audience,
    },
    federatedTokenFile: env.AZURE_FEDERATED_TOKEN_FILE || undefined,
    userAgent: `slipway/${options.version} ${env.AZURE_USER_AGENT_SUFFIX ?? ""}`.trim(),
    operatorNamespace: env.POD_NAMESPACE || DEFAULT_NAMESPACE,
    targetNamespaces: listIn(env.AZURE_TARGET_NAMESPACES),
    clusterDomain: env.CLUSTER_DOMAIN || "cluster.local",
    batchScheduler: batchSchedulerNamed(options.batchScheduler),
    defaultReconcilePolicy: env.DEFAULT_RECONCILE_POLICY,
    armResourceTypes: listIn(env.ARM_RESOURCE_TYPES),
    allowOtherClouds: env.ALLOW_MULTI_ENV_MANAGEMENT === "true",
    syncPeriodMs: period === "never" ? undefined : parseDuration(period, "AZURE_SYNC_PERIOD"),
  };
}

function httpsUrl(env: NodeJS.ProcessEnv, name: string): string | undefined {
  const value = env[name];
  if (!value) return undefined;
  if (URL.canParse(value) && new URL(value).protocol === "https:") return value;
  throw new Error(`${name} must be an https:// URL, not "${value}".`);
}
