import { type NodeGroup, portOf, type ValidatedCluster } from "./cluster.ts";
import { COLLECTOR } from "./feature-names.ts";
import type { ContainerTemplate, EnvVar } from "./kubernetes.ts";
import { LABELS } from "./names.ts";
import type { PodManifest } from "./pod.ts";
import { withMount, withVolume } from "./pod-additions.ts";
import { authVariables, envVars, fromField, withVariables } from "./variables.ts";

const EVENTS_PORT = "8084";
const RAY_FILES = "/tmp/ray";
const RESOURCES = { limits: { cpu: "200m", memory: "256Mi" }, requests: { cpu: "50m", memory: "64Mi" } };

const EVENT_TYPES = [
  "TASK_DEFINITION",
  "TASK_LIFECYCLE",
  "ACTOR_TASK_DEFINITION",
  "TASK_PROFILE",
  ...["DRIVER_JOB", "ACTOR", "NODE"].flatMap((subject) => [`${subject}_DEFINITION`, `${subject}_LIFECYCLE`]),
]
  .map((type) => `${type}_EVENT`)
  .join();

/** These make Ray send its events to the collector. The list has two names, because Ray renamed the variable. */
const EXPORT_VARIABLES = envVars({
  RAY_enable_ray_event: "true",
  RAY_enable_core_worker_ray_event_to_aggregator: "true",
  RAY_DASHBOARD_AGGREGATOR_AGENT_EVENTS_EXPORT_ADDR: `http://localhost:${EVENTS_PORT}/v1/events`,
  RAY_DASHBOARD_AGGREGATOR_AGENT_EXPOSABLE_EVENT_TYPES: EVENT_TYPES,
  RAY_DASHBOARD_AGGREGATOR_AGENT_PUBLISHER_HTTP_ENDPOINT_EXPOSABLE_EVENT_TYPES: EVENT_TYPES,
});

/** Adds the history server's collector, which reads Ray's log files and receives its events. */
export function withCollector(
  pod: PodManifest,
  cluster: ValidatedCluster,
  group: NodeGroup,
  clusterDomain: string,
): PodManifest {
  const { env = [], ...options } = cluster.object.spec.historyServerOptions?.collectorOptions ?? {};
  if (!options.image) return pod;
  const [ray, ...others] = pod.spec.containers;
  const mounts = ray.volumeMounts ?? [];
  const files = mounts.find(({ mountPath }) => mountPath === RAY_FILES) ?? { name: "ray-logs", mountPath: RAY_FILES };
  const collector = withVariables(
    {
      name: COLLECTOR,
      imagePullPolicy: "IfNotPresent",
      resources: RESOURCES,
      ...(options as ContainerTemplate),
      // The user's variables come after these, so that they can refer to them.
      env: [...identity(cluster, group, clusterDomain), ...(env as EnvVar[])],
      volumeMounts: [files, ...mounts.filter(({ name }) => name === "ray-token")],
    },
    [
      ...envVars({
        RAY_DASHBOARD_ADDRESS:
          group.type === "head" ? `http://localhost:${portOf(group, "dashboard-port")}` : undefined,
      }),
      ...authVariables(cluster.object),
    ],
  );
  const exporting = withMount(withVariables(ray, EXPORT_VARIABLES), files);
  const spec: PodManifest["spec"] = { ...pod.spec, containers: [exporting, ...others, collector] };
  return withVolume({ ...pod, spec }, { name: files.name, emptyDir: {} });
}

function identity({ object, headServiceName }: ValidatedCluster, { type }: NodeGroup, clusterDomain: string): EnvVar[] {
  const { name, namespace = "", labels } = object.metadata;
  return [
    fromField("POD_IP", "status.podIP"),
    ...envVars({
      RAY_CLUSTER_NAME: name,
      RAY_CLUSTER_NAMESPACE: namespace,
      RAY_ROLE: type === "head" ? "Head" : "Worker",
      EVENTS_PORT,
      FQ_RAY_IP: `${headServiceName}.${namespace}.svc.${clusterDomain}`,
      OWNER_KIND: labels?.[LABELS.originKind],
      OWNER_NAME: labels?.[LABELS.originName],
    }),
  ];
}
