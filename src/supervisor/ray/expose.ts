import { randomBytes } from "node:crypto";
import { RayServeProxies } from "../ray-serve-proxy.ts";
import { RayDashboards } from "./dashboards.ts";
import { watchLeftOut } from "./left-out.ts";
import type { RayProxyDependencies } from "./listener.ts";
import type { RayReport } from "./report.ts";

/** Gives Serve and the dashboards addresses on the host. Ray's other ports stay closed. */
export function exposeRay(deps: RayProxyDependencies, env: NodeJS.ProcessEnv): () => RayReport {
  // Root can reach the pods in any case, and whoever ran `sudo slipway up` could be root.
  const users = [0, process.getuid?.() || Number(env.SUDO_UID ?? 0)];
  // In a container, every connection comes from the relay, so only a secret in the URL can tell the user from others.
  const secret = deps.portMapper.isDirect ? undefined : randomBytes(16).toString("hex");
  const serve = new RayServeProxies(deps);
  const dashboards = new RayDashboards(deps, { users, secret });
  const leftOut = watchLeftOut(deps);
  return () => ({ serveUrls: serve.urls(), dashboardUrls: dashboards.urls(), leftOut: leftOut() });
}
