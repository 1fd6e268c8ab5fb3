import * as z from "zod";
import { own } from "../../../arm/json.ts";
import type { Health } from "../../../arm/resource-type.ts";
import { LONGEST_READ, withoutSecrets } from "./secret-values.ts";
import type { ServeConfig } from "./serve-config.ts";

// Ray adds states from one release to the next, so a state is read as any string.
const serveStatus = { status: z.string(), message: z.string().default("") };

const deployment = z.object({
  ...serveStatus,
  target_num_replicas: z.number().optional(),
  replicas: z.array(z.object({ state: z.string() })).optional(),
});
const application = z.object({
  ...serveStatus,
  deployed_app_config: z.object({ import_path: z.string().optional() }).nullish(),
  deployments: z.record(z.string(), deployment).default({}),
});

/** Serve answers a GET of its applications with this. */
export const serveState = z.object({
  applications: z.record(z.string(), application),
  target_capacity: z.number().nullish(),
});
export type ServeState = z.infer<typeof serveState>;

/** Ray before 2.4 answers with this, which is converted to the later form. */
export const singleApplicationState = z
  .object({
    app_status: z.object(serveStatus),
    deployment_statuses: z.array(z.object({ name: z.string(), ...serveStatus })).default([]),
  })
  .transform(({ app_status: app, deployment_statuses: list }): ServeState => {
    const deployments = Object.fromEntries(list.map(({ name, ...rest }) => [name, rest]));
    return { applications: app.status === "NOT_STARTED" ? {} : { default: { ...app, deployments } } };
  });

export function hasMessages({ applications }: ServeState): boolean {
  return Object.values(applications).some((app) => [app, ...Object.values(app.deployments)].some((it) => it.message));
}

/** The head chooses how many messages there are, so only this much of them is searched. A short one counts as 1,000. */
const SEARCHED_IN_ALL = 500_000;

/** An application's exception may quote a secret, and its message goes into the status and into Events. */
export function stateWithoutSecrets(state: ServeState, secrets: string[]): ServeState {
  let left = SEARCHED_IN_ALL;
  const safe = <Part extends { message: string }>(part: Part): Part => {
    if (!part.message) return part;
    left -= Math.min(Math.max(part.message.length, 1000), 2 * LONGEST_READ);
    return {
      ...part,
      message: left < 0 ? "Serve has too many messages to show." : withoutSecrets(part.message, secrets),
    };
  };
  const applications = Object.entries(state.applications).map(([name, app]) => {
    const deployments = Object.entries(app.deployments).map(([key, each]) => [key, safe(each)] as const);
    return [name, { ...safe(app), deployments: Object.fromEntries(deployments) }] as const;
  });
  return { ...state, applications: Object.fromEntries(applications) };
}

/** Returns whether Ray has a config's applications. It may have lost them in a restart, or to a deploy by hand. */
export function hasApplicationsOf({ applications }: ServeState, config: ServeConfig): boolean {
  return config.applications.every(({ name, import_path }) => {
    const app = own(applications, name);
    const deployed = app?.deployed_app_config?.import_path;
    return app !== undefined && app.status !== "DELETING" && (!deployed || !import_path || deployed === import_path);
  });
}

/** An application counts as running while it scales itself up, so its replicas are counted too. */
export function hasAllReplicas({ applications }: ServeState): boolean {
  return Object.values(applications)
    .flatMap(({ deployments }) => Object.values(deployments))
    .every(
      ({ target_num_replicas: wanted = 0, replicas }) =>
        !replicas || replicas.filter(({ state }) => state === "RUNNING").length >= wanted,
    );
}

/** Returns whether Serve has a config's capacity. A Ray that is too old to report one always runs at its full size. */
export function hasCapacityOf({ target_capacity: reported }: ServeState, config: ServeConfig): boolean {
  return reported === undefined || (reported ?? 100) === Number(config.target_capacity ?? 100);
}

/** Serve is healthy only if every named application would answer a request. */
export function serveHealth(state: ServeState, names: string[]): Health {
  if (names.length === 0)
    return { healthy: false, reason: "NoApplications", message: "The Serve config has no application." };
  const faults = names.flatMap((name) => faultOf(name, own(state.applications, name)) ?? []);
  const fault = faults.find(({ starting }) => !starting) ?? faults[0];
  if (fault) return fault;
  if (state.target_capacity === 0)
    return {
      healthy: false,
      reason: "NoCapacity",
      message: "Serve's target_capacity is 0, so requests would wait for ever.",
    };
  return { healthy: true, reason: "Running", message: "Every application is running." };
}

function faultOf(name: string, app: z.infer<typeof application> | undefined): Health | undefined {
  const deploying = (detail: string): Health => ({
    healthy: false,
    reason: "Deploying",
    message: `Application ${name} ${detail}`,
    starting: true,
  });
  if (!app) return deploying("is not deployed yet.");
  const deployments = Object.entries(app.deployments);
  // A deployment's message is preferred, because the application's is often empty or only lists its deployments.
  const detail = withoutTraceback(
    deployments.find(([, each]) => each.status !== "HEALTHY" && each.message)?.[1].message ?? app.message,
  );
  if (app.status === "DEPLOY_FAILED")
    return { healthy: false, reason: "DeployFailed", message: `Application ${name} failed to deploy: ${detail}` };
  if (app.status === "UNHEALTHY")
    return { healthy: false, reason: "Unhealthy", message: `Application ${name} is unhealthy: ${detail}` };
  if (app.status !== "RUNNING") return deploying(`is ${app.status}${detail ? `: ${detail}` : "."}`);
  // A deployment that has scaled itself to zero is healthy, because it starts a replica for the next request.
  const empty = deployments.find(
    ([, each]) => each.target_num_replicas && each.replicas?.every(({ state }) => state !== "RUNNING"),
  );
  return empty && deploying(`has no replica of ${empty[0]} running.`);
}

const LONGEST_MESSAGE = 600;
const LONGEST_REFUSAL = 16_384;

/** Returns the first and last lines of a Python error, without the frames of its traceback. */
export function withoutTraceback(message: string): string {
  const lines = message
    .replace(/\p{Cc}\[[\d;]*m/gu, "")
    .split("\n")
    .filter((line) => /^\S/.test(line) && !/^(Traceback|ray::|During handling|The above exception)/.test(line));
  const text = [...new Set([lines[0], lines.at(-1)])].join(" ");
  return text.length > LONGEST_MESSAGE
    ? `${text.slice(0, LONGEST_MESSAGE / 2)} … ${text.slice(-LONGEST_MESSAGE / 2)}`
    : text;
}

/** Extracts the reasons from Serve's refusal of a config, which is a printed Python exception and not JSON. */
export function refusalIn(whole: string): string {
  // The text is cut, because the head chooses its length and the pattern's time grows faster than that.
  const body = whole.slice(0, LONGEST_REFUSAL);
  const reasons = [...body.matchAll(/'loc': \(([^)]*)\), 'msg': (?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")/g)]
    .map(([, place = "", single, double]) => [
      place
        .replace(/'|__root__| /g, "")
        .split(",")
        .filter(Boolean)
        .join("."),
      single ?? double,
    ])
    .filter(([place]) => place)
    .map((parts) => parts.join(": "));
  return withoutTraceback(reasons.join("; ") || body);
}
