import * as z from "zod";
import { fields } from "../../../arm/shape.ts";
import { block, flag, integer, number, rawObject, text } from "../../../kind/schema-fields.ts";
import { clusterSpec, managedBy } from "./cluster-spec.ts";

const deployment = fields(
  { name: text("The deployment's name in the application's code.") },
  {
    numReplicas: integer("How many replicas. autoscalingConfig outranks it."),
    routePrefix: text("The path that the application is served under. All that are given must agree."),
    maxConcurrentQueries: integer("The most requests that a replica takes at once."),
    userConfig: text("YAML for its reconfigure method."),
    autoscalingConfig: text("YAML for Serve's autoscaling."),
    gracefulShutdownWaitLoopS: integer("Seconds between looks at a stopping replica."),
    gracefulShutdownTimeoutS: integer("Seconds before a stopping replica is killed."),
    healthCheckPeriodS: integer("Seconds between health checks."),
    healthCheckTimeoutS: integer("Seconds that a health check may take."),
    rayActorOptions: block("What each replica needs.", {
      runtimeEnv: text("YAML for its runtime environment."),
      numCpus: number("Cores."),
      numGpus: number("GPUs."),
      memory: integer("Bytes of memory."),
      objectStoreMemory: integer("Bytes in the object store. Only Ray before 2.4 takes it."),
      resources: text("YAML of custom resources."),
      acceleratorType: text("A kind of accelerator."),
    }),
  },
);

const serveConfig = fields(
  { importPath: text("The application, as module.attribute or module:attribute.") },
  {
    runtimeEnv: text("YAML for its runtime environment."),
    port: integer("Where Serve listens."),
    deployments: z.array(deployment).describe("Settings that override those in the application's code."),
  },
).describe("One Serve application, as KubeRay 0.5 wrote it.");

export const serviceSpec = fields(
  {
    rayClusterConfig: clusterSpec.describe(
      "The cluster. Any edit but to its size or its Services brings up a new one.",
    ),
  },
  {
    serveConfig,
    serveConfigV2: text("The Serve applications, as YAML in Serve's own format."),
    serveService: rawObject("A Kubernetes Service for Serve. Its selector is set, and the serve ports are added."),
    excludeHeadPodFromServeSvc: flag("Sends requests only to the workers."),
    serviceUnhealthySecondThreshold: integer(
      "With serveConfig: seconds that the application may fail before the cluster is replaced.",
    ),
    deploymentUnhealthySecondThreshold: integer(
      "With serveConfig: seconds that the dashboard may be silent before the cluster is replaced.",
    ),
    rayClusterDeletionDelaySeconds: integer("The fewest seconds that an old cluster is kept. The default is 60.").min(
      0,
    ),
    upgradeStrategy: block("How an edit to the cluster is made.", {
      type: z
        .enum(["NewCluster", "None", "NewClusterWithIncrementalUpgrade"])
        .describe("NewCluster is the default. Under None, such an edit waits."),
      clusterUpgradeOptions: block("The settings of NewClusterWithIncrementalUpgrade.", {
        gatewayClassName: text("The class of the Gateway."),
        stepSizePercent: integer("The percentage of the traffic that one step moves."),
        intervalSeconds: integer("The fewest seconds between those steps."),
        maxSurgePercent: integer("The percentage of the capacity that is added at a time. The default is 100."),
      }),
    }),
    suspend: flag("Deletes its clusters and Services."),
    managedBy,
  },
);

export type ServiceSpec = z.infer<typeof serviceSpec>;
export type OldServeConfig = z.infer<typeof serveConfig>;
export type OldDeployment = z.infer<typeof deployment>;
