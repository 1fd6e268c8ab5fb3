import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Apps } from "../support/apps.ts";
import { startAzurite, startRedis } from "../support/event-sources.ts";
import { freePort } from "../support/servers.ts";
import { Stack } from "../support/stack.ts";

const stack = new Stack();
const [queuePort, redisPort] = [await freePort(), await freePort()];
let [apps, azurite, redis] = [];

const auth = (triggerParameter) => [{ secretRef: "source", triggerParameter }];
const worker = (name, rule, value) =>
  apps.deploy(name, {
    ingress: null,
    configuration: { secrets: [{ name: "source", value }] },
    template: { scale: { maxReplicas: 3, pollingInterval: 1, cooldownPeriod: 2, rules: [{ name: "work", ...rule }] } },
  });
const redisRule = {
  custom: {
    type: "redis",
    auth: auth("password"),
    metadata: { address: `127.0.0.1:${redisPort}`, listName: "jobs", listLength: "2" },
  },
};

async function runs(name, replicas) {
  const phases = async () => (await stack.pods(`containerapps/${name}`)).map(({ status }) => status.phase);
  await expect.poll(phases).toEqual(Array(replicas).fill("Running"));
}

beforeAll(async () => {
  azurite = await startAzurite(queuePort);
  redis = await startRedis(redisPort);
  await stack.slipway(
    "up",
    "--offline",
    ...[queuePort, redisPort].flatMap((port) => ["--registry-port", String(port)]),
  );
  apps = new Apps(stack, "events");
  await apps.create();
});

afterAll(async () => {
  await Promise.all([azurite?.stop(), redis?.stop(), stack.slipway("down", "--purge")]);
  rmSync(dirname(stack.home), { recursive: true });
});

test("an app scales from zero with an Azure queue, and back when it is empty", async () => {
  const queue = await azurite.queue("orders");
  await worker(
    "orders",
    { azureQueue: { queueName: "orders", queueLength: 2, auth: auth("connection") } },
    azurite.connection(),
  );
  await runs("orders", 0);
  await azurite.queue("orders", 3);
  await runs("orders", 2);
  await queue.clearMessages();
  await runs("orders", 0);
});

test("an app scales from zero with a Redis list, no further than its maximum, and back", async () => {
  await worker("jobs", redisRule, redis.password);
  await runs("jobs", 0);
  await redis.client.rPush("jobs", [..."abcdefghij"]);
  await runs("jobs", 3);
  await redis.client.lTrim("jobs", 0, 0);
  await runs("jobs", 1);
  await redis.client.del("jobs");
  await runs("jobs", 0);
});

test("a source that refuses the password is reported, without the password", async () => {
  await worker("locked-out", redisRule, "not-the-one");
  const report = async () => JSON.stringify(await apps.report("locked-out"));
  await expect.poll(report).toContain("WRONGPASS");
  expect(await report()).not.toContain("not-the-one");
});
