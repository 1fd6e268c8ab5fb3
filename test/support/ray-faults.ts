import { clusterSpec, podOf, workers } from "./ray.ts";

const TEMPLATE = "spec.headGroupSpec.template";
const RAY = `${TEMPLATE}.spec.containers[0]`;
const head = (fields) => clusterSpec({}, fields);
const container = (fields) => head({ template: podOf(fields) });
const pod = (fields) => head({ template: podOf({}, fields) });
const service = (spec, metadata = {}) => head({ headService: { metadata, spec } });
const other = { name: "other", image: "other" };
const affinity = (expression) => ({
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [expression] }] },
  },
});

/**
 * Each is the start of what `check` says, and a spec whose pods or Services the API server refuses. A long test puts
 * each to the real API server.
 */
export const REFUSED_BY_KUBERNETES = [
  [
    `${RAY}.imagePulPolicy is not a field of a Container. Did you mean imagePullPolicy?`,
    container({ imagePulPolicy: "Never" }),
  ],
  [`${TEMPLATE}.spec.constructor is not a field`, pod({ constructor: {} })],
  [`${TEMPLATE}.labels is not a field`, head({ template: { ...podOf(), labels: { a: "b" } } })],
  [`${RAY}.env[0].value must be text`, container({ env: [{ name: "COUNT", value: 1 }] })],
  [`${TEMPLATE}.spec.tolerations must be a list`, pod({ tolerations: { key: "gpu" } })],
  [`${RAY}.resources.limits[memory] must be a quantity`, container({ resources: { limits: { memory: "4GB" } } })],
  [`${RAY}.image is missing`, container({ image: undefined })],
  [`${RAY}.image begins or ends with a space`, container({ image: "ray " })],
  [`${RAY}.name is missing`, container({ name: undefined })],
  [`${RAY}.name is "Ray_Head"`, container({ name: "Ray_Head" })],
  [`${RAY}.imagePullPolicy is "always"`, container({ imagePullPolicy: "always" })],
  [
    `${RAY}.ports[0].name is "dashboard-agent-http"`,
    container({ ports: [{ name: "dashboard-agent-http", containerPort: 1 }] }),
  ],
  [`${RAY}.ports[0].containerPort must be a port`, container({ ports: [{ containerPort: 70_000 }] })],
  [
    `${RAY}.ports[1].name repeats "a"`,
    container({ ports: [1, 2].map((containerPort) => ({ name: "a", containerPort })) }),
  ],
  [`${RAY}.env[0].name must be`, container({ env: [{ name: "A=b" }] })],
  [
    `${RAY}.env[0] has both`,
    container({ env: [{ name: "A", value: "a", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }] }),
  ],
  [
    `${RAY}.env[0].valueFrom.secretKeyRef.key is missing`,
    container({ env: [{ name: "A", valueFrom: { secretKeyRef: { name: "s" } } }] }),
  ],
  [`${RAY}.envFrom[0] must have exactly one`, container({ envFrom: [{ prefix: "A" }] })],
  [
    `${RAY}.volumeMounts[0].name is "code", and the pod has no such volume`,
    container({ volumeMounts: [{ name: "code", mountPath: "/code" }] }),
  ],
  [
    `${RAY}.volumeMounts[0].subPath must be`,
    container({ volumeMounts: [{ name: "shared-mem", mountPath: "/a", subPath: "../b" }] }),
  ],
  [
    `${RAY}.resources.requests[cpu] is 2, which is above its limit of 1500m`,
    container({ resources: { limits: { cpu: "1500m" }, requests: { cpu: 2 } } }),
  ],
  [`${RAY}.resources.limits[gpu] is no resource`, container({ resources: { limits: { gpu: 1 } } })],
  [
    `${RAY}.resources.limits[nvidia.com/gpu] must be a whole number`,
    container({ resources: { limits: { "nvidia.com/gpu": "0.5" } } }),
  ],
  [
    `${RAY}.resources.requests[nvidia.com/gpu] needs a limit`,
    container({ resources: { requests: { "nvidia.com/gpu": 1 } } }),
  ],
  [`${RAY}.readinessProbe must have exactly one`, container({ readinessProbe: { periodSeconds: 5 } })],
  [
    `${RAY}.livenessProbe.successThreshold must be 1`,
    container({ livenessProbe: { tcpSocket: { port: 1 }, successThreshold: 2 } }),
  ],
  [`${TEMPLATE}.spec.containers[1].name repeats`, pod({ containers: [other, other] })],
  [`${TEMPLATE}.spec.initContainers[0].name is also`, pod({ initContainers: [{ ...other, name: "ray" }] })],
  [
    `${TEMPLATE}.spec.initContainers[0].startupProbe is only`,
    pod({ initContainers: [{ ...other, startupProbe: { tcpSocket: { port: 1 } } }] }),
  ],
  [`${TEMPLATE}.spec.volumes[0].secret.secretName is missing`, pod({ volumes: [{ name: "v", secret: {} }] })],
  [`${TEMPLATE}.spec.volumes[0] has `, pod({ volumes: [{ name: "v", emptyDir: {}, configMap: { name: "m" } }] })],
  [`${TEMPLATE}.spec.restartPolicy is "never"`, pod({ restartPolicy: "never" })],
  [`${TEMPLATE}.spec.serviceAccountName is "$ACCOUNT"`, pod({ serviceAccountName: "$ACCOUNT" })],
  [`${TEMPLATE}.spec.nodeSelector[pool] is "a b"`, pod({ nodeSelector: { pool: "a b" } })],
  [
    `${TEMPLATE}.spec.tolerations[0].value cannot be set`,
    pod({ tolerations: [{ key: "k", operator: "Exists", value: "v" }] }),
  ],
  [`${TEMPLATE}.spec.tolerations[0] has no key`, pod({ tolerations: [{ effect: "NoSchedule" }] })],
  [`${TEMPLATE}.spec.affinity.nodeAffinity`, pod({ affinity: affinity({ key: "pool", operator: "In" }) })],
  [
    `${TEMPLATE}.metadata.labels[team] is "a/b"`,
    head({ template: { ...podOf(), metadata: { labels: { team: "a/b" } } } }),
  ],
  [
    `${TEMPLATE}.metadata.annotations has the key "a b"`,
    head({ template: { ...podOf(), metadata: { annotations: { "a b": "" } } } }),
  ],
  // The next two follow TestValidateRayClusterSpec_Labels in KubeRay's validation_test.go.
  ['spec.headGroupSpec.labels has the key "invalid_key!"', head({ labels: { "invalid_key!": "value" } })],
  [
    'spec.workerGroupSpecs[0].labels[valid-key] is "invalid/value"',
    clusterSpec({ workerGroupSpecs: [workers("g", 1, { labels: { "valid-key": "invalid/value" } })] }),
  ],
  [
    "spec.workerGroupSpecs[0].groupName would give its pods names such as",
    clusterSpec({ workerGroupSpecs: [workers("gpu_group", 1)] }),
  ],
  ["spec.workerGroupSpecs[0].groupName is", clusterSpec({ workerGroupSpecs: [workers("g".repeat(64), 1)] })],
  [
    "spec.autoscalerOptions.volumeMounts[0].name is",
    clusterSpec({
      enableInTreeAutoscaling: true,
      autoscalerOptions: { volumeMounts: [{ name: "v", mountPath: "/v" }] },
    }),
  ],
  ['spec.headGroupSpec.serviceType is "Nodeport"', head({ serviceType: "Nodeport" })],
  ['spec.headServiceAnnotations has the key "a b"', clusterSpec({ headServiceAnnotations: { "a b": "" } })],
  [
    `A port of ${TEMPLATE}, in the head's Service, repeats "80/TCP"`,
    container({ ports: ["a", "b"].map((name) => ({ name, containerPort: 80 })) }),
  ],
  ['spec.headGroupSpec.headService.metadata.name is "a.b"', service({}, { name: "a.b" })],
  ["spec.headGroupSpec.headService.spec.prots is not a field", service({ prots: [] })],
  ["spec.headGroupSpec.headService.spec.ports[0].nodePort needs", service({ ports: [{ port: 80, nodePort: 30_080 }] })],
  ["spec.headGroupSpec.headService.spec.clusterIP cannot be None", service({ type: "NodePort", clusterIP: "None" })],
];

/** These specs come close to those above, and the API server accepts their pods and Services. */
export const ACCEPTED_BY_KUBERNETES = [
  container({ volumeMounts: [{ name: "shared-mem", mountPath: "/scratch", subPath: "a..b" }] }),
  container({ env: [{ name: "my.var-1", value: "", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } }] }),
  container({
    resources: { limits: { cpu: 0.5, memory: "1Gi", "nvidia.com/gpu": 1 }, requests: { memory: "1024Mi" } },
  }),
  container({
    ports: ["TCP", "UDP"].map((protocol) => ({ name: protocol.toLowerCase(), containerPort: 53, protocol })),
  }),
  container({ readinessProbe: { httpGet: { port: "metrics" }, successThreshold: 2 }, lifecycle: null }),
  pod({ volumes: [{ name: "no-source" }], tolerations: [{ operator: "Exists" }], restartPolicy: "" }),
  pod({ initContainers: [{ ...other, restartPolicy: "Always", startupProbe: { tcpSocket: { port: 1 } } }] }),
  head({
    template: { ...podOf(), metadata: { creationTimestamp: null, labels: { a: "" }, annotations: { "A.B/c": "?" } } },
  }),
  clusterSpec({ workerGroupSpecs: [workers("GPU.Group", 1)] }),
  service({ type: "NodePort", ports: [{ port: 80, targetPort: "metrics" }] }),
];
