import { ArmError, badRequest } from "../../../../arm/errors.ts";
import { lastName } from "../../../../arm/id.ts";
import { at, isUnset, type Json, type JsonObject, objectOrEmpty } from "../../../../arm/json.ts";
import { readBody } from "../../../../arm/read-body.ts";
import type { Health } from "../../../../arm/resource-type.ts";
import { allContainers, secretsUsedBy } from "../../../../arm/types/container-app/template.ts";
import { containerJobType, type JobBody } from "../../../../arm/types/container-job.ts";
import { ScheduleError } from "../../../../kube/api/cron.ts";
import type { Report, ResourceHandler } from "../../../arm/handler.ts";
import type { ArmReply, ArmRequest } from "../../../arm/request.ts";
import { nextTimestamps } from "../../../arm/system-data.ts";
import { notActedOn } from "../../../arm/warnings.ts";
import { NO_CLUSTER } from "../../../runtime/pod-runtime.ts";
import { requireContainer } from "../../../runtime/pods/logs.ts";
import { withOlderRecords } from "../../shared/records.ts";
import { notRunning, requireWorkloads } from "../../shared/workloads.ts";
import { accessWarnings, vaultSecretsOf } from "../access.ts";
import type { HandlerDependencies } from "../actions.ts";
import { admit } from "../admission.ts";
import { listSecrets } from "../present.ts";
import { JOB_REPLIES } from "../replies.ts";
import { unevaluatedRules } from "../scale-rule-poller.ts";
import { templateChecks } from "../warnings.ts";
import type { JobController } from "./controller.ts";
import { denialOf, isPodOf, secretsOfJob } from "./execution.ts";
import {
  type Execution,
  eventScaleOf,
  type Job,
  type JobState,
  newExecution,
  runnable,
  runningOf,
  scheduleOf,
  withEnded,
  withExecutions,
} from "./job.ts";
import { presentExecution, presentJob } from "./present.ts";

/** Handles jobs and their executions. */
export function jobs(
  deps: HandlerDependencies,
  controller: JobController | undefined,
): ResourceHandler<JobBody, JobState> {
  return withOlderRecords<JobBody, JobState>(deps.directory, {
    type: containerJobType,
    ...JOB_REPLIES,
    busyCode: "ContainerAppsJobOperationInProgress",
    operationPrefix: "containerappsjob",
    putStatus: 201,
    asyncDelete: true,
    mergesPatches: true,
    accept(_id, body, previous) {
      admit(body.properties.environmentId, deps.records);
      requireValidSchedule(body);
      const times = nextTimestamps(previous?.state);
      // A changed schedule must not start an execution for a time before the change.
      return {
        provisioningState: "InProgress",
        state: { ...previous?.state, ...times, scheduledThrough: times.lastModifiedAt },
      };
    },
    present: (job) => presentJob(job, deps),
    action: (stored, path, request) => act(deps, runnable(stored) ?? stored, path, request),
    report: (stored) => reportOn(deps, controller, runnable(stored)),
    vaultSecrets: (job) => vaultSecretsOf(deps, job).read,
    logs(job, request) {
      const { container, follow, previous, execution: name } = request;
      if (container !== undefined) requireContainer("job", allContainers(job.body.properties.template), container);
      const workloads = requireWorkloads(deps, job.id);
      if (follow && name === undefined && !previous) return workloads.logs(job.id, request);
      const chosen = name === undefined ? job.state.executions?.at(previous ? -2 : -1) : requireExecution(job, name);
      if (!chosen)
        throw badRequest("NoLogs", `${lastName(job.id)} has had no such execution. \`slipway restart\` starts one.`);
      const isRunning = (): boolean =>
        runningOf(runnable(deps.resources.get(job.id)) ?? job).some((it) => it.name === chosen.name);
      return workloads.logs(
        job.id,
        { container, follow },
        { includes: (pod) => isPodOf(chosen.name, pod), hasEnded: () => !isRunning() },
      );
    },
    runningPod: ({ id }, container) =>
      Promise.resolve(requireWorkloads(deps, id).runningPod(id, container) ?? notRunning(id)),
    restart: (job) => Promise.resolve(void start(deps, runnable(job) ?? job, undefined)),
    isCleaningUp: (scope) => controller?.hasObjectsUnder(scope) ?? false,
  });
}

function requireValidSchedule(body: JobBody): void {
  try {
    scheduleOf(body);
  } catch (error) {
    throw error instanceof ScheduleError
      ? badRequest("InvalidCronExpression", `cronExpression ${error.message}`, "cronExpression")
      : error;
  }
}

function requireExecution(job: Job, name: string): Execution {
  const execution = job.state.executions?.find((each) => each.name === name.toLowerCase());
  if (execution) return execution;
  throw new ArmError(404, "JobExecutionNotFound", `Job ${lastName(job.id)} has no execution "${name}".`);
}

function act(deps: HandlerDependencies, job: Job, path: string[], request: ArmRequest): ArmReply | undefined {
  const ok = (body?: Json): ArmReply => ({ status: 200, body });
  const stop = (executions: Execution[]): Json[] => {
    const names = executions.map(({ name }) => name);
    const stopped = withEnded(job, names, { status: "Stopped" });
    deps.resources.save(stopped);
    return names.map((name) => presentExecution(job, requireExecution(stopped, name)));
  };
  const [first = "", name, ...rest] = path.map((segment) => segment.toLowerCase());
  switch ([request.method, first, ...(name === undefined ? [] : ["NAME"]), ...rest].join(" ")) {
    case "POST start": {
      const started = presentExecution(job, start(deps, job, request.body));
      return ok({ id: started.id, name: started.name });
    }
    case "POST stop":
      return ok({ value: stop(runningOf(job)) });
    case "GET executions":
      return ok({
        value: (job.state.executions ?? []).map((execution) => presentExecution(job, execution)).toReversed(),
      });
    case "GET executions NAME":
      return ok(presentExecution(job, requireExecution(job, name ?? "")));
    case "POST stop NAME":
    case "POST executions NAME stop":
      stop([requireExecution(job, name ?? "")]);
      return ok();
    default:
      return listSecrets(job.body.properties.configuration, path, request);
  }
}

/** The request may give containers, which take the place of the job's own for this one execution. */
function start(deps: HandlerDependencies, job: Job, sent: Json | undefined): Execution {
  requireWorkloads(deps, job.id);
  const { properties } = job.body;
  const override = objectOrEmpty(at(sent, "template") ?? sent);
  const { containers, initContainers } = override;
  const asked = isUnset(containers) ? {} : { containers, initContainers };
  const whole = { ...job.body, properties: { ...properties, template: { ...properties.template, ...asked } } };
  const { template } = readBody(containerJobType, whole as JsonObject).body.properties;
  const missing = secretsUsedBy(template).find(
    (used) => !properties.configuration.secrets?.some(({ name }) => name === used),
  );
  if (missing) throw badRequest("ContainerAppSecretRefNotFound", `The job has no secret named "${missing}".`);
  const execution = newExecution(job, Date.now(), template);
  deps.resources.save(withExecutions(job, [execution]));
  return execution;
}

function reportOn(
  deps: HandlerDependencies,
  controller: JobController | undefined,
  job: Job | undefined,
): Partial<Report> {
  if (!job) return { warnings: ["It is not run: its stored body is not a job's. Deploy it again."] };
  const { template, configuration } = job.body.properties;
  const last = job.state.executions?.findLast(({ status }) => status !== "Running");
  const warnings = [
    ...(controller ? controller.warnings(job.id) : [`It is not run: ${NO_CLUSTER}`]),
    ...(last?.status === "Failed" ? [`Its execution ${last.name} failed. ${last.message}`] : []),
    ...notActedOn([
      ["identitySettings", configuration.identitySettings, "every container can use every identity"],
      ...templateChecks(job, template, deps.records),
    ]),
    ...accessWarnings(deps, job),
    ...unevaluatedRules(deps, {
      rules: eventScaleOf(job.body)?.rules ?? [],
      template,
      secrets: secretsOfJob(deps, job),
    }),
  ];
  return { warnings, health: controller && healthOf(deps, job) };
}

/** A job is healthy if it can start an execution, whatever became of the last. */
function healthOf(deps: HandlerDependencies, job: Job): Health {
  const denial = denialOf(deps, job);
  if (denial) return { healthy: false, reason: "CannotStart", message: denial };
  const latest = job.state.executions?.at(-1);
  if (!latest) return { healthy: true, reason: "Idle", message: "It has had no execution yet." };
  return { healthy: true, reason: `Execution${latest.status}`, message: `Its latest execution is ${latest.name}.` };
}
