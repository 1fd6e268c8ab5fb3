import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { filledTemplate } from "../support/capz-templates.ts";
import { BUSYBOX } from "../support/manifests.ts";
import { ownStack } from "../support/own-stack.ts";
import { readReference } from "../support/reference.ts";
import { succeeds } from "../support/stack.ts";

const stack = ownStack();
const folder = dirname(stack.home);
const SLOW = { timeout: 180_000, interval: 1000 };
const json = async (...args) => JSON.parse(await stack.kubectl(...args, "-o", "json"));
const processes = async () => Object.keys((await stack.supervisor()).processes).sort();

/** kubectl, against the cluster of a kubeconfig. */
function inCluster(kubeconfig) {
  const file = join(folder, "workload.kubeconfig");
  writeFileSync(file, kubeconfig);
  return (...args) => stack.kubectl("--kubeconfig", file, ...args);
}
const nodesOf = async (kubectl, selector) =>
  JSON.parse(await kubectl("get", "nodes", "-l", selector, "-o", "json")).items;

test.for(["templates-v1alpha1", "templates"])(
  "CAPZ's %s end in a cluster that runs pods, scales, and is deleted whole",
  { timeout: 900_000 },
  async (templates, context) => {
    const file = join(folder, "cluster.yaml");
    const text = readReference(context, `capz/${templates}/cluster-template-aks-aso.yaml`);
    writeFileSync(file, filledTemplate(text));
    const [idle, earlier] = [await processes(), (await stack.writes("capz")).length];
    await stack.slipway("up", "--offline", "-f", file, "--timeout", "8m");
    expect((await json("get", "cluster", "capz")).status).toMatchObject({
      phase: "Provisioned",
      controlPlaneReady: true,
      infrastructureReady: true,
    });
    expect((await json("get", "azureasomanagedcontrolplane", "capz")).status).toMatchObject({
      version: "v1.33.2",
      initialized: true,
    });
    // The group and the cluster share the name, and the cluster came with its pools.
    expect([(await stack.writes("capz")).slice(earlier), await stack.writes("pool0")]).toEqual([["PUT", "PUT"], []]);

    const secret = await json("get", "secret", "capz-kubeconfig");
    expect(secret.metadata.labels).toEqual({ "cluster.x-k8s.io/cluster-name": "capz" });
    const kubectl = inCluster(atob(secret.data.value));
    const on = (pool) => `--overrides=${JSON.stringify({ spec: { nodeSelector: { agentpool: pool } } })}`;
    await kubectl("run", "server", `--image=${BUSYBOX}`, on("pool0"), "--port=80", "--expose");
    await kubectl("run", "client", `--image=${BUSYBOX}`, on("pool1"));
    await expect
      .poll(
        () => kubectl("exec", "client", "--", "sh", "-c", "printf 'GET / HTTP/1.0\\r\\n\\r\\n' | nc -w 3 server 80"),
        SLOW,
      )
      .toContain("Hello");
    await kubectl("delete", "pods", "--all", "--grace-period=1");

    for (const replicas of [3, 1]) {
      await stack.kubectl("scale", "machinepool", "capz-pool1", `--replicas=${replicas}`);
      await expect
        .poll(async () => (await json("get", "machinepool", "capz-pool1")).status, SLOW)
        .toMatchObject({ phase: "Running", replicas, readyReplicas: replicas });
      const ids = (await nodesOf(kubectl, "agentpool=pool1")).map(({ spec }) => spec.providerID).sort();
      expect((await json("get", "machinepool", "capz-pool1")).spec.providerIDList).toEqual(ids);
    }

    await stack.kubectl("delete", "cluster", "capz", "--timeout=3m");
    await expect.poll(async () => JSON.parse(await stack.slipway("status", "--json")), SLOW).toEqual([]);
    await expect.poll(() => stack.kubectl("get", "secrets", "-o", "name")).toBe("");
    await expect.poll(processes, SLOW).toEqual(idle);
  },
);

test("the AKS example waits for its subnet, and its MachinePool follows an autoscaled pool", {
  timeout: 600_000,
}, async () => {
  await stack.slipway("up", "--offline", "-f", "examples/aks");
  const edit = Object.entries({ enableAutoScaling: true, minCount: 2, maxCount: 3 }).map(([name, value]) => ({
    op: "add",
    path: `/spec/resources/0/spec/${name}`,
    value,
  }));
  await stack.kubectl("patch", "azureasomanagedmachinepool", "demo-system", "--type=json", "-p", JSON.stringify(edit));
  await expect
    .poll(() => json("get", "machinepool", "demo-system"), SLOW)
    .toMatchObject({
      metadata: { annotations: { "cluster.x-k8s.io/replicas-managed-by": "aks" } },
      spec: { replicas: 2 },
      status: { phase: "Running" },
    });
  expect(await nodesOf(inCluster(await stack.slipway("kubeconfig", "demo")), "agentpool=system")).toHaveLength(2);
  expect((await stack.requests()).filter(({ method, status }) => method === "PUT" && status >= 400)).toEqual([]);
  await stack.kubectl("delete", "cluster", "demo", "--timeout=3m");
});

test("the hybrid example's pool has a real node with its label and taint", { timeout: 600_000 }, async () => {
  await succeeds(stack.cli(["up", "--offline", "-f", "examples/hybrid"]));
  const [node] = await nodesOf(inCluster(await stack.slipway("kubeconfig", "factory")), "line=packaging");
  expect(node.spec.taints).toEqual([{ key: "dedicated", value: "cameras", effect: "NoSchedule" }]);
  expect((await json("get", "armresource", "cameras")).status.output.properties.status).toMatchObject({
    readyReplicas: 1,
  });
  await stack.kubectl("delete", "-f", "examples/hybrid", "--timeout=3m");
});
