import * as z from "zod";
import { conditionsField } from "../../../kind/conditions.ts";
import type { ServedKind } from "../../../kind/crd.ts";
import type { TypedObject } from "../../../kind/object.ts";
import { block, blocks, flag, integer, text } from "../../../kind/schema-fields.ts";
import { clusterStatusSchema } from "./cluster-definition.ts";
import { type ServiceSpec, serviceSpec } from "./service-spec.ts";
import { COMMON, column, LAST_COLUMNS, lastUpdateTime, observedGeneration } from "./shared-definition.ts";

const serveStatus = { status: text("Serve's word for its state."), message: text("Serve's explanation.") };
const times = { lastUpdateTime, healthLastUpdateTime: text("When it was last written while healthy.") };

const reported = {
  ...serveStatus,
  healthLastUpdateTime: text("Never set: KubeRay no longer sets it either.").optional(),
};

const serviceCluster = {
  rayClusterName: text("The RayCluster."),
  rayClusterStatus: clusterStatusSchema,
  applicationStatuses: z
    .record(
      z.string(),
      z.object({
        ...reported,
        serveDeploymentStatuses: z.record(z.string(), z.object(reported)).describe("Its deployments, by name."),
      }),
    )
    .describe("The Serve applications, by name."),
  appStatus: block("With serveConfig: the application.", { ...serveStatus, ...times }),
  serveDeploymentStatuses: blocks("With serveConfig: its deployments.", {
    name: text("Its name."),
    ...serveStatus,
    ...times,
  }),
  dashboardStatus: block("With serveConfig: the dashboard.", { isHealthy: flag("Whether it answers."), ...times }),
  targetCapacity: integer("With the incremental strategy: the percentage of Serve's replicas that it is to run."),
  trafficRoutedPercent: integer("With the incremental strategy: its weight in the HTTPRoute."),
  lastTrafficMigratedTime: text("With the incremental strategy: when that weight last changed."),
};

const drain = z.object({
  cluster: text("The RayCluster."),
  notBefore: text("It is kept until then, even if it is idle."),
  deadline: text("It is deleted then, even if it is busy."),
});

const storedState = block("The operator's own notes.", {
  draining: z.array(drain).describe("Old clusters that are finishing their requests."),
  failingSince: text("When the active cluster stopped working."),
  timedOut: integer("The generation whose first start took too long."),
  gateway: flag("Whether the service may have a Gateway and an HTTPRoute."),
  budgets: flag("Whether the service may have disruption budgets."),
  stopped: text("The cluster that was deleted to make room for the next."),
});

const serviceStatus = block("How the service is doing.", {
  serviceStatus: text("Running, once requests are served."),
  numServeEndpoints: integer("The pods that take requests."),
  activeServiceStatus: block("The cluster that gets the requests.", serviceCluster),
  pendingServiceStatus: block("The cluster that is being made ready for them.", serviceCluster),
  conditions: conditionsField,
  observedGeneration,
  lastUpdateTime,
  slipway: storedState,
});

export type ServiceStatus = z.infer<typeof serviceStatus>;
export type ServiceClusterStatus = NonNullable<ServiceStatus["activeServiceStatus"]>;
export type StoredServiceState = z.infer<typeof storedState>;
export type Drain = z.infer<typeof drain>;

export type RayService = TypedObject<ServiceSpec, ServiceStatus>;

export const rayServiceKind: ServedKind<ServiceSpec> = {
  api: "ray",
  definition: {
    ...COMMON,
    kind: "RayService",
    plural: "rayservices",
    versions: ["v1", "v1alpha1"],
    description: "Ray Serve applications, on a cluster that is replaced without dropping a request.",
    spec: serviceSpec.describe("The service that is wanted."),
    status: serviceStatus,
    columns: [
      column("service status", "serviceStatus"),
      column("num serve endpoints", "numServeEndpoints"),
      ...LAST_COLUMNS,
    ],
  },
};
