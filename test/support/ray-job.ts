import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { clusterSpec } from "./ray.ts";

export function jobSpec(spec = {}) {
  return { entrypoint: "python main.py", ...(!spec.clusterSelector && { rayClusterSpec: clusterSpec() }), ...spec };
}

export function rayJob(name, spec = {}, metadata = {}) {
  return { apiVersion: "ray.io/v1", kind: "RayJob", metadata: { name, ...metadata }, spec: jobSpec(spec) };
}

export function rayCronJob(name, schedule, spec = {}, metadata = {}) {
  const whole = { schedule, jobTemplate: jobSpec(), ...spec };
  return { apiVersion: "ray.io/v1", kind: "RayCronJob", metadata: { name, ...metadata }, spec: whole };
}

/**
 * Stands in for a head's Jobs API, with the routes, codes and texts of Ray 2.52's dashboard/modules/job/job_head.py.
 * `onSubmit` is called once a job is stored and before the reply. If it returns true, the reply is lost.
 */
export async function standInDashboard() {
  const dashboard = {
    session: "session_1",
    jobs: new Map(),
    /** This has the body of each submission that started a driver. */
    runs: [],
    token: undefined,
    logs: "",
    onSubmit: undefined,
    port: 0,
    restart() {
      dashboard.jobs.clear();
      dashboard.session += "1";
    },
    end(id, status, message = "") {
      Object.assign(dashboard.jobs.get(id), { status, message, end_time: Date.now() });
    },
    close: () => server.close().closeAllConnections(),
  };

  async function submit(body) {
    const id = body.submission_id;
    if (dashboard.jobs.has(id))
      return [500, `ValueError: Job with submission_id ${id} already exists. Please use a different submission_id.`];
    if (body.runtime_env?.working_dir === "nowhere") return [400, "Traceback\nValueError: nowhere is not a valid URI"];
    dashboard.jobs.set(id, { status: "RUNNING", message: "Job is currently running.", start_time: Date.now() });
    dashboard.runs.push(body);
    return (await dashboard.onSubmit?.()) ? undefined : [200, { submission_id: id }];
  }

  async function answer(request) {
    if (dashboard.token && request.headers["x-ray-authorization"] !== `Bearer ${dashboard.token}`) return [401, "No"];
    if (request.url === "/api/version") return [200, { ray_version: "2.52.1", session_name: dashboard.session }];
    if (request.url === "/api/jobs/") return submit(await json(request));
    const [id, action] = request.url.split("/").slice(3).map(decodeURIComponent);
    if (!dashboard.jobs.has(id)) return [404, `Job ${id} does not exist`];
    if (action === "stop") dashboard.end(id, "STOPPED");
    return [200, { stop: { stopped: true }, logs: { logs: dashboard.logs } }[action] ?? dashboard.jobs.get(id)];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = (await answer(request)) ?? [];
    if (status) response.writeHead(status).end(typeof body === "string" ? body : JSON.stringify(body));
    else response.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  dashboard.port = server.address().port;
  return dashboard;
}
