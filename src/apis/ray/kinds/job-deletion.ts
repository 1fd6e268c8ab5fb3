import type { RayJob } from "./job-definition.ts";
import { type DeletionPolicy, type DeletionRule, type JobSpec, selectsCluster } from "./job-spec.ts";

/** Each of these deletes all that those before it do. */
const BY_IMPACT: DeletionPolicy[] = ["DeleteWorkers", "DeleteCluster", "DeleteSelf"];

/** `endTime` is rounded down, so this much is added to a TTL, as KubeRay does, to keep a deletion from being early. */
const TTL_SLACK_MS = 2000;

/** Yields what is wrong with the settings that delete things once a job has ended. */
export function* deletionFaults(spec: JobSpec, path: string): Generator<string> {
  const { ttlSecondsAfterFinished: ttl = 0, shutdownAfterJobFinishes: shutsDown, deletionStrategy } = spec;
  if (ttl < 0) yield `${path}.ttlSecondsAfterFinished must not be negative.`;
  if (ttl > 0 && !shutsDown) yield `${path}.ttlSecondsAfterFinished needs shutdownAfterJobFinishes. Set that to true.`;
  if (!deletionStrategy) return;
  const field = `${path}.deletionStrategy`;
  const { deletionRules = [], onSuccess, onFailure } = deletionStrategy;
  yield* deletionRules.length > 0 ? ruleFaults(spec, deletionRules, field) : olderFormFaults(spec, field);
  if (deletionRules.length > 0 && (onSuccess ?? onFailure))
    yield `${field} has deletionRules beside onSuccess or onFailure. Use one form.`;
  yield* policyFaults(spec, field);
}

function* olderFormFaults({ deletionStrategy, shutdownAfterJobFinishes }: JobSpec, field: string): Generator<string> {
  const policies = [deletionStrategy?.onSuccess?.policy, deletionStrategy?.onFailure?.policy];
  if (policies.includes(undefined)) yield `${field} needs deletionRules, or a policy in both onSuccess and onFailure.`;
  if (shutdownAfterJobFinishes && policies.includes("DeleteNone"))
    yield `${field} has DeleteNone, which contradicts shutdownAfterJobFinishes. Take one of them out.`;
}

function* policyFaults(spec: JobSpec, field: string): Generator<string> {
  const policies = rulesOf(spec).map(({ policy }) => policy);
  const ofCluster = policies.find((policy) => policy === "DeleteCluster" || policy === "DeleteWorkers");
  if (ofCluster && selectsCluster(spec))
    yield `${field} has ${ofCluster}, but a cluster that clusterSelector names is not the job's to delete.`;
  if (policies.includes("DeleteWorkers") && spec.rayClusterSpec?.enableInTreeAutoscaling)
    yield `${field} has DeleteWorkers, which does not work with autoscaling. Use DeleteCluster.`;
}

function* ruleFaults(spec: JobSpec, rules: DeletionRule[], field: string): Generator<string> {
  if (spec.shutdownAfterJobFinishes)
    yield `${field}.deletionRules cannot be used with shutdownAfterJobFinishes. Take one of them out.`;
  const when = ({ condition }: DeletionRule): string | undefined =>
    condition.jobStatus ?? condition.jobDeploymentStatus;
  const ttl = ({ condition }: DeletionRule): number => condition.ttlSeconds ?? 0;
  const seen = new Map<string, DeletionRule>();
  for (const [index, rule] of rules.entries()) {
    const [place, key] = [`${field}.deletionRules[${index}]`, `${rule.policy} on ${when(rule) ?? ""}`];
    if (Boolean(rule.condition.jobStatus) === Boolean(rule.condition.jobDeploymentStatus))
      yield `${place}.condition needs either jobStatus or jobDeploymentStatus.`;
    if (seen.has(key)) yield `${place} is a second rule for ${key}. Take one out.`;
    seen.set(key, rule);
  }
  for (const [key, rule] of seen) {
    const lesser = BY_IMPACT.slice(0, Math.max(BY_IMPACT.indexOf(rule.policy), 0));
    const later = lesser.find((policy) => ttl(seen.get(`${policy} on ${when(rule) ?? ""}`) ?? rule) > ttl(rule));
    if (later) yield `${field}.deletionRules has ${key} before ${later}. Give it at least the same ttlSeconds.`;
  }
}

/** Expresses each of the three ways to ask for a deletion as rules. An empty condition matches any end. */
function rulesOf({ deletionStrategy, shutdownAfterJobFinishes, ttlSecondsAfterFinished }: JobSpec): DeletionRule[] {
  const ttlSeconds = ttlSecondsAfterFinished;
  if (!deletionStrategy)
    return shutdownAfterJobFinishes ? [{ policy: "DeleteCluster", condition: { ttlSeconds } }] : [];
  const { deletionRules, onSuccess, onFailure } = deletionStrategy;
  return (
    deletionRules ?? [
      { policy: onSuccess?.policy ?? "DeleteNone", condition: { jobStatus: "SUCCEEDED", ttlSeconds } },
      { policy: onFailure?.policy ?? "DeleteNone", condition: { jobStatus: "FAILED", ttlSeconds } },
    ]
  );
}

/** For a job that has ended, returns the policy that is due and deletes most, and when the next one will be due. */
export function dueDeletion({ spec, status = {} }: RayJob, now: number): { policy?: DeletionPolicy; nextAt?: number } {
  const endedAt = Date.parse(status.endTime ?? "");
  const matching = rulesOf(spec)
    .filter(({ condition }) => (condition.jobStatus ?? status.jobStatus) === status.jobStatus)
    .filter(({ condition }) => !condition.jobDeploymentStatus || status.jobDeploymentStatus === "Failed")
    .map(({ policy, condition: { ttlSeconds } }) => ({
      policy,
      at: ttlSeconds ? endedAt + ttlSeconds * 1000 + TTL_SLACK_MS : 0,
    }));
  return {
    policy: BY_IMPACT.findLast((policy) => matching.some((rule) => rule.policy === policy && rule.at <= now)),
    nextAt: matching
      .map(({ at }) => at)
      .sort((a, b) => a - b)
      .find((at) => at > now),
  };
}
