import type { RayService, ServiceClusterStatus, ServiceStatus } from "../../apis/ray/kinds/service-definition.ts";
import { conditionOf } from "../../kind/conditions.ts";
import type { Rollout } from "../api.ts";

const TITLES = ["Start the new cluster", "Deploy the applications", "Move the traffic", "Drain the old cluster"];

/** Tells from a RayService's status how far its first start or its upgrade has come. */
export function rolloutOf(service: RayService): Rollout {
  const status = service.status ?? {};
  const [active, pending] = [named(status.activeServiceStatus), named(status.pendingServiceStatus)];
  const draining = status.slipway?.draining ?? [];
  const moved = pending?.trafficRoutedPercent ?? 0;
  const clusters = [
    ...(active ? [clusterRow(active, "Active", 100 - moved)] : []),
    ...(pending ? [clusterRow(pending, "Pending", moved)] : []),
    ...draining.map(({ cluster, deadline }) => ({
      name: cluster,
      role: "Draining",
      traffic: 0,
      detail: `It is deleted once it is idle, or at ${deadline}.`,
    })),
  ];
  const current = currentStep(pending, status);
  const detail =
    current === 3
      ? `${draining.map(({ cluster }) => cluster).join(", ")} is finishing its requests.`
      : (conditionOf(service, active ? "UpgradeInProgress" : "Healthy")?.message ?? "");
  const titles = current === undefined ? [] : TITLES.slice(0, active ? 4 : 3);
  const steps = titles.map((title, index): Rollout["steps"][number] => {
    if (index === current) return { title, progress: "current", detail };
    return { title, progress: index < (current ?? 0) ? "done" : "waiting", detail: "" };
  });
  return { steps, clusters };
}

function named(cluster: ServiceClusterStatus | undefined): ServiceClusterStatus | undefined {
  return cluster?.rayClusterName ? cluster : undefined;
}

function currentStep(pending: ServiceClusterStatus | undefined, { slipway }: ServiceStatus): number | undefined {
  if (!pending) return slipway?.draining?.length ? 3 : undefined;
  const applications = Object.values(pending.applicationStatuses ?? {});
  if (applications.length === 0) return 0;
  return pending.trafficRoutedPercent || applications.every(({ status }) => status === "RUNNING") ? 2 : 1;
}

function clusterRow(cluster: ServiceClusterStatus, role: string, traffic: number): Rollout["clusters"][number] {
  const applications = Object.entries(cluster.applicationStatuses ?? {}).map(
    ([name, { status, message }]) => `${name} is ${status}${message ? `: ${message}` : ""}`,
  );
  const capacity = cluster.targetCapacity === undefined ? [] : [`${cluster.targetCapacity}% of its replicas`];
  return { name: cluster.rayClusterName ?? "", role, traffic, detail: [...applications, ...capacity].join("; ") };
}
