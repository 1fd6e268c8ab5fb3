import { lastName } from "../../../../arm/id.ts";
import type { KubeObject, Manifest } from "../../../../kube/api/object.ts";
import type { Pod } from "../../../../kube/api/pod.ts";
import { ownedMetadata, secretManifest } from "../../../runtime/pods/manifest.ts";
import { pullFailure } from "../../../runtime/pods/status.ts";
import { identitiesOf } from "../../managed-identity/assigned.ts";
import { identityHeaderOf } from "../../managed-identity/endpoint.ts";
import { type AccessDependencies, imageRefusal, loginsOf, vaultSecretsOf } from "../access.ts";
import type { ControllerDependencies } from "../dependencies.ts";
import { ANNOTATIONS } from "../pod.ts";
import { foldersOf, podSpec, secretData, sharesOf } from "../pod-spec.ts";
import { environmentKey } from "../records.ts";
import { type Execution, type Job, replicasOf } from "./job.ts";

export const JOB_LABEL = "slipway.dev/container-job";

/** An execution is a Kubernetes Job, as it is in Azure. */
export interface KubeJob extends KubeObject {
  status?: { conditions?: { type: string; status: string; reason?: string }[] };
}

export function secretsOfJob(deps: AccessDependencies, job: Job): Map<string, string> {
  const secrets = [...(job.body.properties.configuration.secrets ?? []), ...vaultSecretsOf(deps, job).read];
  return new Map(secrets.map(({ name, value = "" }) => [name, value]));
}

/** Says which secret or image the job has no access to, if there is one. */
export function denialOf(
  deps: AccessDependencies,
  job: Job,
  template = job.body.properties.template,
): string | undefined {
  return vaultSecretsOf(deps, job).unreadable[0]?.message ?? imageRefusal(deps, job, secretsOfJob(deps, job), template);
}

export function objectsOf(
  deps: ControllerDependencies,
  job: Job,
  { name, template }: Execution,
): { secret: Manifest; kubeJob: Manifest; folders: string[] } {
  const { records, runtime, directory, domain } = deps;
  const { replicaTimeout, replicaRetryLimit = 0 } = job.body.properties.configuration;
  const [secrets, shares] = [secretsOfJob(deps, job), sharesOf(records, job, template)];
  const metadata = ownedMetadata(JOB_LABEL, job.id, {
    name,
    annotations: { [ANNOTATIONS.environment]: environmentKey(job) },
  });
  const zone = records.environment(environmentKey(job))?.state.zone;
  const pod = podSpec({
    template,
    runtime,
    shares,
    secret: { name, keys: [...secrets.keys()] },
    identityEndpoint: identitiesOf(job).length > 0 ? deps.identityEndpoint : undefined,
    variables: {
      CONTAINER_APP_JOB_NAME: lastName(job.id),
      CONTAINER_APP_JOB_EXECUTION_NAME: name,
      CONTAINER_APP_ENV_DNS_SUFFIX: zone && `${zone}.${domain}`,
    },
  });
  const spec = {
    ...replicasOf(job.body),
    backoffLimit: replicaRetryLimit,
    activeDeadlineSeconds: replicaTimeout || undefined,
    template: {
      metadata: { labels: metadata.labels, annotations: metadata.annotations },
      spec: { ...pod, restartPolicy: "Never" },
    },
  };
  return {
    secret: secretManifest(
      metadata,
      secretData(secrets, loginsOf(deps, job, secrets), identityHeaderOf(job, directory)),
    ),
    kubeJob: { apiVersion: "batch/v1", kind: "Job", metadata, spec },
    folders: foldersOf(shares),
  };
}

export function isPodOf(execution: string, pod: string): boolean {
  return pod.startsWith(`${execution}-`);
}

/** Returns how an execution has ended, if it has. An image that cannot be pulled ends it at once. */
export function endingOf(
  { status }: KubeJob,
  pods: Pod[],
  secrets: string[],
): Pick<Execution, "status" | "message"> | undefined {
  const holds = (type: string): { reason?: string } | undefined =>
    status?.conditions?.find((it) => it.type === type && it.status === "True");
  if (holds("Complete")) return { status: "Succeeded" };
  const containers = pods.flatMap((pod) => [
    ...(pod.status?.initContainerStatuses ?? []),
    ...(pod.status?.containerStatuses ?? []),
  ]);
  const unpulled = pullFailure(containers, (name) => containers.find((it) => it.name === name)?.image, secrets);
  if (unpulled) return { status: "Failed", message: unpulled };
  const failed = holds("Failed");
  if (failed?.reason === "DeadlineExceeded")
    return { status: "Failed", message: "It ran for longer than its replicaTimeout." };
  const exited = containers.findLast(({ state }) => state?.terminated?.exitCode);
  const message = `Container ${exited?.name} exited with code ${exited?.state?.terminated?.exitCode}. Its logs may say why.`;
  return failed && { status: "Failed", message: exited ? message : "Its replicas failed." };
}
