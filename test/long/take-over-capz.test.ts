import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { aksExample, inV1Beta2 } from "../support/aks-example.ts";
import { GuestCluster, serviceOf, webPod } from "../support/guest-cluster.ts";
import { BUSYBOX } from "../support/manifests.ts";
import { ASO_CRDS_OF_CAPZ } from "../support/peer-manifests.ts";
import { needs } from "../support/prerequisites.ts";
import { Stack, succeeds } from "../support/stack.ts";
import { callsTo, identityOf, SLOWLY, SYSTEM, takeOverOn } from "../support/take-over.ts";
import { ASO_NAMESPACE, installAso, installCapz, installClusterApi } from "../support/upstream-operators.ts";

// The real CAPZ and ASO make an AKS cluster with real nodes, and each test goes on from where the last one ended.
const stack = new Stack();
const guest = new GuestCluster(stack, "shop", "shop");
const { up, chart, run, writes, runningOperators, killedAtEachStep, leftBehind } = takeOverOn(
  stack,
  "capz|azureserviceoperator",
  ["aso", "capz"],
);
const OBJECTS = aksExample("shop");
const [cluster, infrastructure, controlPlane, machinePool, pool] = OBJECTS.map(inV1Beta2);
const PROVIDERS = [infrastructure, controlPlane, pool];
const EMBEDDED = PROVIDERS.flatMap(({ spec }) => spec.resources);
const KUBECONFIG = { apiVersion: "v1", kind: "Secret", metadata: { name: "shop-kubeconfig" } };

const all = (objects, read) => Promise.all(objects.map(async (object) => read(await stack.get(object))));

async function running(replicas) {
  await expect.poll(() => all(PROVIDERS, (it) => it.status?.ready), SLOWLY).toEqual([true, true, true]);
  const nodeRefs = Array(replicas).fill(expect.anything());
  await expect.poll(() => stack.get(machinePool), SLOWLY).toMatchObject({ status: { phase: "Running", nodeRefs } });
  expect((await stack.get(cluster)).status.phase).toBe("Provisioned");
}

/** Returns all that must be the same whoever serves the objects. */
async function state() {
  return {
    objects: await all([cluster, machinePool, ...PROVIDERS, ...EMBEDDED], ({ metadata }) => metadata.uid),
    kubeconfig: (await stack.get(KUBECONFIG)).data,
    nodes: (await guest.nodes("system")).map(({ metadata }) => metadata.uid),
    pods: (await guest.get("pods")).items.map(identityOf),
    dropped: (await guest.kubectl("logs", "client")).includes("dropped"),
  };
}

async function slipwayServes(before, written) {
  await expect.poll(() => all(EMBEDDED, ({ status }) => "slipway" in status), SLOWLY).not.toContain(false);
  for (const object of PROVIDERS)
    await expect.poll(() => stack.condition(object, "Ready"), SLOWLY).toMatchObject({ status: "True" });
  // Slipway compares each resource with Azure again in this time.
  await sleep(12_000);
  await running(before.nodes.length);
  expect([await runningOperators(), await state(), (await writes()).slice(written)]).toEqual([["slipway"], before, []]);
}

async function upstreamServes(before) {
  const servedIn = ({ metadata }) => metadata.annotations?.["serviceoperator.azure.com/operator-namespace"];
  await expect.poll(() => all(EMBEDDED, servedIn), SLOWLY).toEqual(EMBEDDED.map(() => ASO_NAMESPACE));
  await sleep(12_000);
  await asoHasSettled();
  await running(before.nodes.length);
  expect([await runningOperators(), await state()]).toEqual([["azureserviceoperator", "capz"], before]);
  expect(await leftBehind()).toBeNull();
}

async function asoHasSettled() {
  for (const object of EMBEDDED)
    await expect.poll(() => stack.condition(object, "Ready"), SLOWLY).toMatchObject({ status: "True" });
}

describe("beside the real CAPZ, ASO and Cluster API", needs("root", "aso", "peers", "kubeadm", "capzBuilt"), () => {
  beforeAll(async () => {
    await up();
    await installClusterApi(stack);
    await installAso(stack, ASO_CRDS_OF_CAPZ);
    await installCapz(stack);
    await chart();
    // Only the node's network has the AKS cluster's API server.
    const spec = { hostNetwork: true, dnsPolicy: "ClusterFirstWithHostNet" };
    const patch = JSON.stringify({ spec: { template: { spec } } });
    await stack.kubectl("patch", "-n", SYSTEM, "deployment/slipway", "-p", patch);
  }, 1_200_000);
  afterAll(() => stack.destroy());

  test("they make a cluster in the local Azure, in which pods call one another", async () => {
    await stack.apply(...OBJECTS);
    await running(1);
    writeFileSync(guest.kubeconfig, atob((await stack.get(KUBECONFIG)).data.value));
    const client = webPod("client", {
      containers: [{ name: "main", image: BUSYBOX, command: ["sh", "-c", callsTo("http://web/name")] }],
    });
    await guest.run(webPod("web"), serviceOf("web"), client);
    await asoHasSettled();
  });

  test("ASO cannot be taken from under CAPZ", async () => {
    const { stderr } = await run("take-over", "--yes", "--apis", "aso");
    expect(stderr).toContain("Cluster API Azure cannot work without Azure Service Operator");
  });

  test("a running cluster moves with no write to Azure, no restart and no dropped request, and can be scaled", async () => {
    const [before, { length }] = [await state(), await writes()];
    expect(before).toMatchObject({ dropped: false, pods: [expect.anything(), expect.anything()] });
    await succeeds(run("take-over", "--yes"));
    await slipwayServes(before, length);
    expect((await guest.kubectl("logs", "client")).match(/web/g).length).toBeGreaterThan(30);
    await stack.kubectl("scale", "machinepool", machinePool.metadata.name, "--replicas=2");
    await running(2);
  });

  test("--undo hands it back, and CAPZ can scale it", async () => {
    await asoHasSettled();
    const before = await state();
    await succeeds(run("take-over", "--undo", "--yes"));
    await upstreamServes(before);
    await stack.kubectl("scale", "machinepool", machinePool.metadata.name, "--replicas=3");
    await running(3);
    await asoHasSettled();
  });

  test("both do the same when they are killed at each step", async () => {
    const [before, { length }] = [await state(), await writes()];
    expect(await killedAtEachStep([])).toBeGreaterThan(12);
    await slipwayServes(before, length);
    expect(await killedAtEachStep(["--undo"])).toBeGreaterThan(12);
    await upstreamServes(before);
  }, 900_000);

  test("a cluster that has been taken over is deleted whole", async () => {
    await succeeds(run("take-over", "--yes"));
    await stack.kubectl("delete", "cluster", "shop", "--timeout=4m");
    await expect.poll(() => all([...EMBEDDED, KUBECONFIG], Boolean), SLOWLY).not.toContain(true);
    expect((await stack.arm("GET", stack.idOf("shop"))).status).toBe(404);
  });
});
