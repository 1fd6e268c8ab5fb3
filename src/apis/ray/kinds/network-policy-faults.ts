import type { ClusterSpec } from "./cluster-spec.ts";

export function denied({ networkPolicy }: ClusterSpec): { ingress: boolean; egress: boolean } {
  return { ingress: networkPolicy?.mode !== "DenyAllEgress", egress: networkPolicy?.mode !== "DenyAllIngress" };
}

export function isDnsLabel(name: string): boolean {
  return /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name);
}

export function* policyFaults(spec: ClusterSpec, path: string): Generator<string> {
  if (!spec.networkPolicy) return;
  const { mode, head, worker, workerGroups = [] } = spec.networkPolicy;
  const names = (spec.workerGroupSpecs ?? []).map(({ groupName }) => groupName);
  for (const [index, name] of names.entries())
    if (!isDnsLabel(name))
      yield `${path}.workerGroupSpecs[${index}].groupName becomes part of a NetworkPolicy's name. Use lower-case letters, digits and hyphens.`;
  for (const [index, { groupName }] of workerGroups.entries())
    if (!names.includes(groupName))
      yield `${path}.networkPolicy.workerGroups[${index}] is for ${groupName}, which is not in workerGroupSpecs. Correct the name.`;
    else if (workerGroups.findIndex((rules) => rules.groupName === groupName) < index)
      yield `${path}.networkPolicy.workerGroups[${index}] repeats ${groupName}. Put its rules in one item.`;
  const ofGroups = workerGroups.map((rules, index) => [`workerGroups[${index}]`, rules] as const);
  for (const [place, rules] of [["head", head] as const, ["worker", worker] as const, ...ofGroups])
    yield* (["ingress", "egress"] as const)
      .filter((way) => !denied(spec)[way] && rules?.[`${way}Rules`]?.length)
      .map(
        (way) =>
          `${path}.networkPolicy.${place}.${way}Rules would limit nothing, because ${mode ?? ""} allows all ${way}. Take them out, or use DenyAll.`,
      );
}
