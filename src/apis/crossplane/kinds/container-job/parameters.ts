import type * as z from "zod";
import { location, tags } from "../../../../arm/resource-type.ts";
import { block, blocks, number, text, textMap, texts } from "../../../../kind/schema-fields.ts";
import { type AppParameters, common } from "../container-app/parameters.ts";
import { namedSecrets, observedSecrets } from "../container-app/secrets.ts";
import { observedTemplate, template } from "../container-app/template.ts";
import { identity, observedIdentity } from "../identity.ts";
import type { Scope } from "../scope.ts";

export interface Replicas {
  parallelism?: number;
  replicaCompletionCount?: number;
}

export interface JobScale {
  minExecutions?: number;
  maxExecutions?: number;
  pollingIntervalInSeconds?: number;
  rules?: NonNullable<AppParameters["template"]>["customScaleRule"];
}

type AsInApp = "containerAppEnvironmentId" | "workloadProfileName" | "tags" | "identity" | "registry" | "secret";

export interface JobParameters extends Pick<AppParameters, AsInApp | "template"> {
  location?: string;
  replicaTimeoutInSeconds?: number;
  replicaRetryLimit?: number;
  manualTriggerConfig?: Replicas;
  scheduleTriggerConfig?: Replicas & { cronExpression?: string };
  eventTriggerConfig?: Replicas & { scale?: JobScale[] };
}

const SECRETS = "The secrets that its variables, registries and scale rules may name.";
const TEMPLATE = "What each replica runs.";
const PROCESSES = { container: true, initContainer: true, volume: true } as const;

function settings(): z.ZodRawShape {
  const replicas = {
    parallelism: number("How many replicas an execution runs at once. The default is 1."),
    replicaCompletionCount: number("How many must succeed for the execution to. The default is 1."),
  };
  const scale = blocks("How many executions are started. At most one.", {
    minExecutions: number("The fewest at each look. The default is 0."),
    maxExecutions: number("The most at each look. The default is 100."),
    pollingIntervalInSeconds: number("Time between looks at the sources. The default is 30."),
    rules: blocks("The sources of events.", {
      name: text("The rule's name."),
      customRuleType: text("One of KEDA's scalers, such as azure-queue."),
      metadata: textMap("Its settings."),
      identityId: text("The managed identity that it signs in with."),
      authentication: blocks("Secrets that the rule needs.", {
        secretName: text("One of the job's secrets."),
        triggerParameter: text("The parameter that it is given as."),
      }),
    }),
  });
  return {
    location,
    tags,
    containerAppEnvironmentId: text("The ARM id of its environment."),
    workloadProfileName: common.workloadProfileName,
    replicaTimeoutInSeconds: number("How long a replica may run."),
    replicaRetryLimit: number("How often a replica that fails is tried again. The default is 0."),
    manualTriggerConfig: block("Runs it when it is asked to. A job has exactly one trigger.", replicas),
    scheduleTriggerConfig: block("Runs it at set times.", {
      cronExpression: text("The times in UTC, in cron's five fields."),
      ...replicas,
    }),
    eventTriggerConfig: block("Runs it when there are events.", { ...replicas, scale }),
    registry: common.registry,
  };
}

export function jobParameters(scope: Scope): z.ZodObject & z.ZodType<JobParameters> {
  return block("", {
    ...settings(),
    identity,
    secret: namedSecrets(scope, SECRETS),
    template: template.pick(PROCESSES).describe(TEMPLATE),
  });
}

export function observedJob(): z.ZodRawShape {
  return {
    ...settings(),
    identity: observedIdentity,
    secret: observedSecrets(SECRETS),
    template: observedTemplate.pick(PROCESSES).describe(TEMPLATE),
    eventStreamEndpoint: text("Where its events are streamed."),
    outboundIpAddresses: texts("The addresses that its requests come from."),
  };
}
