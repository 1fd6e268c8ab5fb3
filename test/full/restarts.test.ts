import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { apiProxy } from "../support/api-proxy.ts";
import { azureProxy } from "../support/azure-proxy.ts";
import {
  armGroup,
  BUSYBOX,
  container,
  containerGroup,
  PUBLIC_WEB,
  resourceGroup,
  secret,
  shell,
  WEB_PORT,
} from "../support/manifests.ts";
import { ownStack } from "../support/own-stack.ts";
import { freePort } from "../support/servers.ts";
import { CLI, curl, succeeds } from "../support/stack.ts";

const proxyPort = await freePort();
const stack = ownStack("--registry-port", String(proxyPort));
const READY = { status: "True" };

async function killAndAwait(name) {
  const pid = await stack.kill(name);
  await expect.poll(async () => (await stack.supervisor()).processes[name]).not.toBe(pid);
}

beforeAll(() => stack.apply(resourceGroup("restarts")));

test("restarting the operator and forcing a resync writes nothing and restarts nothing", async () => {
  const environmentVariables = [{ name: "A", secureValue: { name: "steady", key: "a" } }];
  const object = containerGroup("steady", "restarts", {
    tags: { a: "1" },
    ...PUBLIC_WEB,
    containers: [container("web", { ...WEB_PORT, environmentVariables })],
  });
  await succeeds(stack.up([secret("steady", { a: "value" }), object]));
  const containers = async () =>
    (await stack.pods("steady")).map(({ status }) => status.containerStatuses[0].containerID);
  const [before, seen] = [await containers(), (await stack.requests()).length];
  const since = async () => (await stack.requests()).slice(seen);

  await killAndAwait("operator");
  // A label taken off is put back only by a whole reconcile, which shows that one has run.
  for (const round of ["1", "2"]) {
    await stack.kubectl("label", "containergroup", "steady", "serviceoperator.azure.com/owner-name-");
    const { length } = await since();
    await stack.kubectl(
      "annotate",
      "containergroups,resourcegroups.resources.azure.com",
      "--all",
      "--overwrite",
      `example.com/resync=${round}`,
    );
    await expect
      .poll(async () => (await stack.get(object)).metadata.labels["serviceoperator.azure.com/owner-name"])
      .toBe("restarts");
    await expect
      .poll(async () => (await since()).slice(length).some(({ path }) => path.endsWith("/steady")))
      .toBe(true);
  }
  expect((await since()).filter(({ method, path }) => method !== "GET" && path.includes("/restarts"))).toEqual([]);
  expect(await containers()).toEqual(before);

  const [url] = (await stack.status("steady")).urls;
  await stack.kill("local-azure");
  expect(await curl(url)).toContain("Hello");
  await expect.poll(async () => (await stack.status("steady")).urls[0]).toBe(url);
  expect(await containers()).toEqual(before);
});

test.for(["operator", "local-azure"])(
  "kill -9 of the %s in the middle of a create and of a delete leaves no duplicate and no orphan",
  async (victim) => {
    const [owner, name] = [resourceGroup(`${victim}-killed`), `${victim}-group`];
    const object = containerGroup(name, owner.metadata.name, {
      initContainers: [{ name: "slow", image: BUSYBOX, ...shell("sleep 3") }],
    });
    const state = async (...names) =>
      (await stack.arm("GET", stack.idOf(owner.metadata.name, ...names))).body.properties?.provisioningState;

    await stack.apply(owner, object);
    await expect.poll(() => state(name), { interval: 20 }).toBe("Pending");
    await killAndAwait(victim);
    await expect.poll(() => stack.condition(object, "Healthy")).toMatchObject(READY);
    await expect.poll(() => stack.condition(object, "Ready")).toMatchObject(READY);
    expect([await stack.writes(name), (await stack.pods(name)).length]).toEqual([["PUT"], 1]);

    await stack.kubectl("delete", "resourcegroup.resources.azure.com", owner.metadata.name, "--wait=false");
    await expect.poll(() => state(), { interval: 20 }).toBe("Deleting");
    await killAndAwait(victim);
    await expect.poll(async () => [await stack.get(owner), await stack.get(object)]).toEqual([undefined, undefined]);
    expect([await state(), await stack.pods(name), await stack.writes(owner.metadata.name)]).toEqual([
      undefined,
      [],
      ["PUT", "DELETE"],
    ]);
    await expect.poll(() => stack.kubectl("get", "secrets", "-n", "slipway-azure", "-o", "name")).not.toContain(name);
  },
);

// Only its container's new start time shows that a changed secret has arrived, so this test needs a node.
test("a PUT whose reply is lost, with the operator killed at that moment, is not sent again", async () => {
  // The annotation keeps the stack's own operator away from these objects.
  const mine = { namespace: "by-hand", annotations: { "serviceoperator.azure.com/operator-namespace": "by-hand" } };
  const proxy = await azureProxy(stack);
  const env = {
    ...proxy.env,
    KUBECONFIG: stack.kubeconfig,
    POD_NAMESPACE: mine.namespace,
    AZURE_TARGET_NAMESPACES: mine.namespace,
    AZURE_SUBSCRIPTION_ID: stack.settings.directory.subscription,
    AZURE_TENANT_ID: "tenant",
    AZURE_CLIENT_ID: "global",
    AZURE_CLIENT_SECRET: "global-secret",
  };
  let operator;
  const restartOperator = async () => {
    if (operator?.kill("SIGKILL")) await once(operator, "exit");
    operator = spawn(process.execPath, [CLI, "operator", "--apis", "aso"], { env, stdio: "ignore" });
  };
  onTestFinished(() => {
    operator?.kill("SIGKILL");
    proxy.close();
  });
  await stack.kubectl("create", "namespace", mine.namespace);
  await restartOperator();
  await stack.apply(resourceGroup("shared", mine));

  const environmentVariables = [{ name: "A", secureValue: { name: "changing", key: "a" } }];
  const object = containerGroup(
    "unanswered",
    "shared",
    { containers: [container("main", { environmentVariables })] },
    mine,
  );
  let lost = 0;
  proxy.intercept = async ({ method, url }, forward) => {
    const reply = await forward();
    if (method !== "PUT" || !url.includes("/unanswered?")) return reply;
    await restartOperator();
    lost += 1;
  };
  for (const [round, value] of ["created", "rotated"].entries()) {
    await stack.apply(secret("changing", { a: value }, { namespace: mine.namespace }), object);
    await expect.poll(() => lost).toBe(round + 1);
    await expect
      .poll(async () => {
        const { slipway, provisioningState } = (await stack.get(object)).status;
        return [slipway.intent, provisioningState];
      })
      .toEqual([undefined, "Succeeded"]);
    expect(await stack.writes("unanswered")).toHaveLength(round + 1);
  }
  expect(await stack.condition(object, "Ready")).toMatchObject(READY);
});

test("a kind that a file needs is turned on with no restart of a workload, and stays on", async () => {
  const group = containerGroup("bystander", "restarts");
  await succeeds(stack.up([group]));
  const running = async () => [
    (await stack.supervisor()).pid,
    (await stack.pods("bystander")).map(({ status }) => status.containerStatuses[0].containerID),
  ];
  const before = await running();
  const registry = (name) => ({
    apiVersion: "containerregistry.azure.com/v1api20230701",
    kind: "Registry",
    metadata: { name },
    spec: { owner: { name: "restarts" }, location: "westeurope", sku: { name: "Basic" } },
  });
  expect(await succeeds(stack.up([registry("firstimages")]))).toMatch(/Registry\/firstimages +default +yes/);
  expect(await running()).toEqual(before);

  await stack.slipway("down");
  await stack.slipway("up", "--offline", "--registry-port", String(proxyPort));
  await stack.apply(registry("secondimages"));
  await expect.poll(() => stack.slipway("status", "--all")).toMatch(/Registry\/secondimages +default +yes/);
});

// This test comes last, because it leaves the local Azure with the kubeconfig of a proxy that has closed.
test("the local Azure outlives watches that expire", async () => {
  const proxy = await apiProxy(stack, proxyPort);
  onTestFinished(() => proxy.close());
  const file = join(stack.home, "cluster/pki/local-azure.kubeconfig");
  const its = ({ path }) => path.includes("/slipway-azure/");
  const watches = () => [...proxy.watches].filter(its).length;
  const pid = async () => (await stack.supervisor()).processes["local-azure"];
  writeFileSync(file, readFileSync(proxy.kubeconfig));
  await stack.kill("local-azure");
  // Container groups and apps share one watch of pods and one of Events, and jobs have one of Jobs.
  await expect.poll(watches).toBe(3);
  const before = await pid();
  expect(proxy.expireWatches(its)).toBe(3);
  await expect.poll(watches).toBe(3);
  await expect
    .poll(() => stack.arm("PUT", stack.idOf("after"), { location: "westeurope" }))
    .toMatchObject({ status: 201 });
  const id = stack.idOf("after", "expiry");
  await stack.arm("PUT", id, armGroup());
  await expect.poll(async () => (await stack.arm("GET", id)).body.properties.provisioningState).toBe("Succeeded");
  expect(await pid()).toBe(before);
});
