import { type NodeGroup, portOf, type ValidatedCluster } from "./cluster.ts";
import { runsProxy, servePort } from "./serve-proxy.ts";
import { isAtLeast } from "./version.ts";

export function probesOf(
  cluster: ValidatedCluster,
  group: NodeGroup,
): { livenessProbe: object; readinessProbe: object } {
  const isHead = group.type === "head";
  const agent = portOf(group, "dashboard-agent-listen-port");
  const checks = [fetches(agent, "api/local_raylet_healthz", 2)];
  if (isHead && group.rayStartParams?.["include-dashboard"]?.toLowerCase() !== "false")
    checks.push(fetches(portOf(group, "dashboard-port"), "api/gcs_healthz", 10));
  const usesHttp = isAtLeast(cluster.object.spec.rayVersion, 2, 53);
  const node = usesHttp ? { httpGet: { path: "/api/healthz", port: agent } } : runs(checks);
  const timing = { periodSeconds: 5, timeoutSeconds: isHead ? 5 : 2, successThreshold: 1 };
  // The head's readiness cannot wait for Serve's proxy, which starts only once the head is ready.
  const readiness =
    runsProxy(cluster, group) && !isHead
      ? { ...proxyProbe(servePort(cluster, group), usesHttp ? undefined : checks), failureThreshold: 1 }
      : { ...node, failureThreshold: 10 };
  return {
    livenessProbe: { ...node, ...timing, initialDelaySeconds: 30, failureThreshold: 120 },
    readinessProbe: { ...timing, ...readiness, initialDelaySeconds: 10 },
  };
}

/** One failure takes the worker out of the serve Service, so the time limit covers all that the probe asks. */
function proxyProbe(port: number, nodeChecks: string[] | undefined): object {
  // A proxy ends with its node, so its answer speaks for both.
  if (!nodeChecks) return { httpGet: { path: "/-/healthz", port }, timeoutSeconds: 10 };
  return { ...runs([...nodeChecks, fetches(port, "-/healthz", 10)]), timeoutSeconds: 13 };
}

function fetches(port: number, path: string, seconds: number): string {
  return `wget --tries 1 -T ${seconds} -q -O- http://localhost:${port}/${path} | grep success`;
}

function runs(checks: string[]): object {
  return { exec: { command: ["bash", "-c", checks.join(" && ")] } };
}
