import { afterAll, beforeAll, expect, test } from "vitest";
import { clusterSpec, names, rayCluster, rayPods, workers } from "../support/ray.ts";
import { Stack, succeeds } from "../support/stack.ts";

/** Real Ray, which asks the clouds' metadata services whatever it is told, and so only ever runs offline. */
const stack = new Stack();
const SLOW = { timeout: 400_000, interval: 2000 };
const rayStartParams = (cpus) => ({ "num-cpus": cpus, "object-store-memory": "100000000" });
const object = rayCluster(
  "secured",
  clusterSpec(
    {
      rayVersion: "2.52.1",
      tlsOptions: { enabled: true },
      networkPolicy: {},
      enableInTreeAutoscaling: true,
      autoscalerOptions: { idleTimeoutSeconds: 3600, resources: { requests: { cpu: "10m" } } },
      workerGroupSpecs: [workers("g", 0, { maxReplicas: 1, rayStartParams: rayStartParams("1") })],
    },
    { rayStartParams: rayStartParams("0") },
  ),
);
const inHead = async (...command) =>
  stack.tryKubectl(["exec", names(await rayPods(stack, object, "head"))[0], "-c", "ray", "--", ...command]);

beforeAll(async () => {
  await stack.slipway("up", "--offline");
  await stack.slipway("image", "ray");
  await stack.apply(object);
}, 900_000);

afterAll(() => stack.destroy());

test("the autoscaler adds a worker, which joins over TLS and runs a task", { timeout: 900_000 }, async () => {
  await expect.poll(() => stack.condition(object, "Healthy"), SLOW).toMatchObject({ status: "True" });
  const task =
    "import ray, socket; ray.init(); print(ray.get(ray.remote(lambda: socket.gethostname()).remote(), timeout=400))";
  const output = await succeeds(inHead("python", "-c", task));
  const [worker] = await rayPods(stack, object, "worker");
  expect(output).toContain(worker.metadata.name);
  expect(worker.status.initContainerStatuses.map(({ restartCount }) => restartCount)).toEqual([0, 0]);
});

test("the head refuses a client that has no certificate, or no TLS", { timeout: 120_000 }, async () => {
  const clients = `import grpc
read = lambda name: open("/etc/ray/tls/" + name, "rb").read()
secure = lambda *files: grpc.secure_channel("127.0.0.1:6379", grpc.ssl_channel_credentials(*map(read, files)))
for channel in secure("ca.crt", "tls.key", "tls.crt"), secure("ca.crt"), grpc.insecure_channel("127.0.0.1:6379"):
    try:
        channel.unary_unary("/ray.rpc.NodeInfoGcsService/GetClusterId")(b"", timeout=30)
        print("OK")
    except grpc.RpcError as error:
        print(error.code().name)`;
  expect((await succeeds(inHead("python", "-c", clients))).trim().split("\n")).toEqual([
    "OK",
    "UNAVAILABLE",
    "UNAVAILABLE",
  ]);
});

test("status says that this machine does not enforce the cluster's policies", async () => {
  expect((await stack.status("secured")).warnings).toContainEqual(expect.stringContaining("enforces no NetworkPolicy"));
});
