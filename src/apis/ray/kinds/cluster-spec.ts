import * as z from "zod";
import { fields, open } from "../../../arm/shape.ts";
import { withRules } from "../../../kind/crd.ts";
import { block, blocks, flag, integer, rawObject, text, textMap, texts } from "../../../kind/schema-fields.ts";
import { MANAGERS } from "./names.ts";
import { networkPolicy, tlsOptions } from "./security-spec.ts";

export const NO_MAXIMUM = 2 ** 31 - 1;

const defaulted = <T extends z.ZodType>(schema: T, value: unknown): T =>
  schema.meta({ ...schema.meta(), default: value });
const listOf = (type: string, what: string): z.ZodArray<ReturnType<typeof rawObject>> =>
  z.array(rawObject("As in a pod.")).describe(`${what}, each a Kubernetes ${type}.`);

export const managedBy = withRules(z.enum(MANAGERS).describe("Slipway leaves alone an object that is MultiKueue's."), {
  rule: "self == oldSelf",
  message: "managedBy cannot change",
});

const template = rawObject("The pod, as a Kubernetes PodTemplateSpec. Ray runs in its first container.");
const node = {
  // Ray's autoscaler reads the object itself, and fails if any of the defaulted fields is absent.
  rayStartParams: defaulted(textMap("Options of `ray start`, without their dashes."), {}),
  resources: textMap("What Ray is told that each node has, in place of what the limits imply."),
  labels: textMap("Labels for the Ray nodes and for their pods."),
};

const headGroupSpec = fields(
  { template },
  {
    ...node,
    replicas: integer("Has no effect: there is always one head."),
    serviceType: text("The type of the head's Service. The default is ClusterIP."),
    headService: rawObject("A Kubernetes Service for the head. Its selector is set, and the head's ports are added."),
    enableIngress: flag("Makes an Ingress to the dashboard, which runs any code that it is sent."),
    ingressOptions: block("Settings for the dashboard's Ingress.", {
      host: text("Its host name."),
      path: text("Its path. The default is /."),
      pathType: z
        .enum(["Exact", "Prefix", "ImplementationSpecific"])
        .describe("How the path is matched. The default is Prefix."),
      tls: blocks("Its certificates.", {
        hosts: texts("The names covered."),
        secretName: text("The Secret that holds the certificate."),
      }),
    }),
  },
).describe("The head node.");

const workerGroup = fields(
  { groupName: text("The group's name."), template },
  {
    ...node,
    replicas: defaulted(integer("How many replicas. With autoscaling, the autoscaler sets it."), 0),
    minReplicas: defaulted(integer("The fewest replicas."), 0),
    maxReplicas: defaulted(integer("The most replicas."), NO_MAXIMUM),
    numOfHosts: defaulted(integer("The pods in one replica, which come and go together."), 1),
    suspend: flag("Deletes the group's pods."),
    idleTimeoutSeconds: integer("For the autoscaler: how long a worker may idle."),
    priority: integer("For the autoscaler: which group to prefer."),
    scaleStrategy: defaulted(
      block("How to scale down.", { workersToDelete: texts("Pods of this group to delete.") }),
      {},
    ),
  },
);

const autoscalerOptions = block("The autoscaler and its container.", {
  version: z.enum(["v1", "v2"]).describe("Which of Ray's autoscalers runs. The default is Ray's own."),
  idleTimeoutSeconds: integer("How long a worker may idle. The default is 60."),
  upscalingMode: z.enum(["Default", "Aggressive", "Conservative"]).describe("How fast workers are added."),
  image: text("Its image. The default is the head's."),
  imagePullPolicy: text("When that is pulled. The default is IfNotPresent."),
  command: texts("In place of the usual command."),
  args: texts("In place of the usual arguments."),
  resources: rawObject("A Kubernetes ResourceRequirements. The default is half a core and 512Mi."),
  securityContext: rawObject("Its privileges, as a Kubernetes SecurityContext."),
  env: listOf("EnvVar", "More variables"),
  envFrom: listOf("EnvFromSource", "More sources of variables"),
  volumeMounts: listOf("VolumeMount", "More mounts"),
});

const credential = {
  value: text("The value itself."),
  valueFrom: rawObject("Where it is kept, as a Kubernetes EnvVarSource."),
};

// An earlier CRD kept anything in the next two fields. They stay open, because pruning a stored member would change the
// revision, and so replace a cluster that runs.

export const storage = open({
  claimName: text("A PersistentVolumeClaim of your own. Without it, one is made and named after the cluster."),
  size: z.unknown().meta({
    description: "The size of the claim that is made. The default is 1Gi.",
    "x-kubernetes-int-or-string": true,
  }) as z.ZodType<string | number>,
  storageClassName: text("Its StorageClass. The default is Kubernetes' own."),
  accessModes: texts("Its access modes. The default is ReadWriteOnce."),
  deletionPolicy: z
    .enum(["DeleteWithCluster", "Retain"])
    .describe("Whether it goes with the cluster, which is the default."),
  subPath: text("A folder of the volume to use in place of its root."),
}).describe("The volume that holds the state, for rocksdb.");

export const historyServerOptions = open({
  collectorOptions: open({
    image: text("Its image."),
    imagePullPolicy: text("When that is pulled. The default is IfNotPresent."),
    resources: rawObject("A Kubernetes ResourceRequirements."),
    env: listOf("EnvVar", "Variables that say where to store them"),
  }).describe("The collector, which runs beside Ray in every pod."),
}).describe("Keeps the cluster's logs and events for Ray's history server.");

const gcsFaultToleranceOptions = block(
  "Keeps the cluster's state in Redis or on a volume, so that it outlives the head.",
  {
    redisAddress: text("Redis' host and port."),
    redisUsername: block("The user in Redis.", credential),
    redisPassword: block("Its password.", credential),
    externalStorageNamespace: text("The cluster's own part of Redis. The default is its uid."),
    backend: withRules(z.enum(["redis", "rocksdb"]).describe("Where the state is kept. The default is redis."), {
      rule: "self == oldSelf",
      message: "gcsFaultToleranceOptions.backend is immutable",
    }),
    storage,
  },
);

export const clusterSpec = fields(
  { headGroupSpec },
  {
    rayVersion: text("The version of Ray in the images, which decides the probes."),
    workerGroupSpecs: defaulted(z.array(workerGroup).describe("The groups of workers."), []),
    headServiceAnnotations: textMap("Annotations for the head's Service."),
    enableInTreeAutoscaling: flag("Runs Ray's autoscaler beside the head."),
    autoscalerOptions,
    gcsFaultToleranceOptions,
    authOptions: block("Who may use the cluster.", {
      mode: z.enum(["disabled", "token"]).describe("With token, every client must present a token."),
      secretName: text("A Secret with the key auth_token. Without it, one is made and named after the cluster."),
      enableK8sTokenAuth: flag("Takes service account tokens in place of the Secret's. Not for a RayService."),
    }),
    suspend: flag("Deletes every pod."),
    upgradeStrategy: block("What an edit does to the pods that exist.", {
      type: z.enum(["Recreate", "None"]).describe("Recreate replaces every pod. The default, None, leaves them."),
    }),
    managedBy,
    tlsOptions,
    networkPolicy,
    historyServerOptions,
  },
);

export type ClusterSpec = z.infer<typeof clusterSpec>;
export type WorkerGroup = z.infer<typeof workerGroup>;
