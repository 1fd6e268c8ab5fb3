import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * Answers on one loopback port as the dashboard, the proxy and the metrics page of a head. Its application has four
 * replicas at full capacity, and no more than `room` of them run.
 */
export async function serveStandIn(onTestFinished) {
  const ray = {
    port: 0,
    room: 4,
    config: undefined,
    capacity: () => ray.config && (ray.config.target_capacity ?? 100),
  };
  const applications = () => {
    const wanted = Math.ceil(ray.capacity() / 25);
    const replicas = Array.from({ length: wanted }, (_, index) => ({
      state: index < ray.room ? "RUNNING" : "STARTING",
    }));
    const deployments = { Greeter: { status: "HEALTHY", target_num_replicas: wanted, replicas } };
    return ray.config ? { app: { status: "RUNNING", deployments } } : {};
  };
  const server = createServer(async (request, response) => {
    if (request.method === "PUT") ray.config = await json(request);
    const target_capacity = ray.config?.target_capacity ?? null;
    response.end(JSON.stringify({ ray_version: "2.52.1", applications: applications(), target_capacity }));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  ray.port = server.address().port;
  return ray;
}
