import { at } from "../../../arm/json.ts";
import { type NodeGroup, rayContainer, type ValidatedCluster } from "./cluster.ts";
import type { ServeConfig } from "./serve-config.ts";

// A cluster's pods and Services depend on where Serve's proxies listen, which only the service's Serve config says.
const PORT = "slipway.dev/serve-port";
const LOCATION = "slipway.dev/proxy-location";

/** Returns the annotations by which a service tells its cluster of proxies that are not as usual. */
export function proxyAnnotations(config: ServeConfig): Record<string, string> {
  const [port, location] = [Number(at(config, "http_options", "port")), config.proxy_location];
  return {
    ...(Number.isInteger(port) && port > 0 && { [PORT]: String(port) }),
    ...((location === "HeadOnly" || location === "Disabled") && { [LOCATION]: location }),
  };
}

/** Serve's proxies use the same port on every node, so a worker that declares none takes the head's. */
export function servePort({ head, object }: ValidatedCluster, group: NodeGroup = head): number {
  const ports = [group, head].flatMap((each) => rayContainer(each).ports ?? []);
  const declared = ports.find(({ name }) => name === "serve")?.containerPort;
  return declared ?? (Number(object.metadata.annotations?.[PORT]) || 8000);
}

/** Returns whether Serve starts a proxy on the group's nodes. */
export function runsProxy({ object, serves }: ValidatedCluster, { type }: NodeGroup): boolean {
  const location = object.metadata.annotations?.[LOCATION];
  return serves && (location === undefined || (location === "HeadOnly" && type === "head"));
}
