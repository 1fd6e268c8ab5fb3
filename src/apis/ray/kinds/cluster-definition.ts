import * as z from "zod";
import { conditionsField } from "../../../kind/conditions.ts";
import type { ServedKind } from "../../../kind/crd.ts";
import type { TypedObject } from "../../../kind/object.ts";
import { block, integer, text, textMap } from "../../../kind/schema-fields.ts";
import { ingresses, roleBindings, roles, serviceAccounts, services } from "../../../kube/api/object.ts";
import { type ClusterSpec, clusterSpec } from "./cluster-spec.ts";
import { COMMON, column, LAST_COLUMNS, lastUpdateTime, observedGeneration } from "./shared-definition.ts";

const total = (what: string): z.ZodType<string> =>
  z.unknown().meta({
    description: `The ${what} that all the wanted pods ask for.`,
    "x-kubernetes-int-or-string": true,
  }) as z.ZodType<string>;

export const clusterStatusSchema = block("How the cluster is doing.", {
  state: text("ready, failed or suspended; absent while it starts."),
  reason: text("Why it has failed."),
  stateTransitionTimes: textMap("When it last entered each state."),
  desiredWorkerReplicas: integer("The worker pods that are wanted."),
  minWorkerReplicas: integer("The fewest worker pods that may be wanted."),
  maxWorkerReplicas: integer("The most worker pods that may be wanted."),
  availableWorkerReplicas: integer("The worker pods that run."),
  readyWorkerReplicas: integer("The worker pods that are ready."),
  desiredCPU: total("cores"),
  desiredMemory: total("memory"),
  desiredGPU: total("GPUs"),
  desiredTPU: total("TPUs"),
  endpoints: textMap("The ports of the head's Service, by name."),
  head: block("Where the head is.", {
    podName: text("Its pod."),
    podIP: text("That pod's address."),
    serviceName: text("Its Service."),
    serviceIP: text("That Service's address, or the pod's if it has none."),
  }),
  conditions: conditionsField,
  observedGeneration,
  lastUpdateTime,
});

export type ClusterStatus = z.infer<typeof clusterStatusSchema>;
export type RayCluster = TypedObject<ClusterSpec, ClusterStatus>;

/** A RayCluster owns objects of these kinds, besides its pods. */
export const OWNED_BY_CLUSTER = [services, ingresses, serviceAccounts, roles, roleBindings];

export const rayClusterKind: ServedKind<ClusterSpec> = {
  api: "ray",
  definition: {
    ...COMMON,
    kind: "RayCluster",
    plural: "rayclusters",
    versions: ["v1", "v1alpha1"],
    description: "A Ray cluster: one head, and groups of workers.",
    spec: clusterSpec.describe("The cluster that is wanted."),
    status: clusterStatusSchema,
    columns: [
      column("desired workers", "desiredWorkerReplicas"),
      column("available workers", "availableWorkerReplicas"),
      column("cpus", "desiredCPU"),
      column("memory", "desiredMemory"),
      column("gpus", "desiredGPU"),
      column("tpus", "desiredTPU", true),
      column("status", "state"),
      ...LAST_COLUMNS,
      column("head pod IP", "head.podIP", true),
      column("head service IP", "head.serviceIP", true),
    ],
  },
};
