import { RayServeProxies } from "../ray-serve-proxy.ts";
import { RayDashboards } from "./dashboards.ts";
import { watchLeftOut } from "./left-out.ts";
import type { RayProxyDependencies } from "./listener.ts";
import type { RayReport } from "./report.ts";

/** Gives Serve and the dashboards addresses on the host. Ray's other ports stay closed. */
export function exposeRay(deps: RayProxyDependencies, env: NodeJS.ProcessEnv): () => RayReport {
  // Root can reach the pods in any case, and whoever ran `sudo slipway up` could be root.
  const users = [0, process.getuid?.() || Number(env.SUDO_UID ?? 0)];
  const serve = new RayServeProxies(deps);
  const dashboards = new RayDashboards(deps, users);
  const leftOut = watchLeftOut(deps);
  return () => ({ serveUrls: serve.urls(), dashboardUrls: dashboards.urls(), leftOut: leftOut() });
}
