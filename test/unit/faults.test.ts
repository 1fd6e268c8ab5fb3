import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { dirname } from "node:path";
import fc from "fast-check";
import { afterEach, describe, expect, onTestFinished, test } from "vitest";
import { pathMatches } from "../../src/local-azure/arm/faults/rule.ts";
import { localAzure, outcome } from "../support/local-azure.ts";
import { CLI, Stack } from "../support/stack.ts";

const azure = await localAzure();
const { arm } = azure;
const HERE = { location: "westeurope" };
const group = await azure.group("faulty");
const workspace = (name) => `${group}/providers/Microsoft.OperationalInsights/workspaces/${name}`;
const identity = (name) => `${group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/${name}`;

const add = async (rule) => (await arm("POST", "/slipway/faults", rule)).body;
const rules = async () => (await arm("GET", "/slipway/faults")).body;
const clear = (...ids) => arm("DELETE", `/slipway/faults?${ids.map((id) => `id=${id}`).join("&")}`);
const lastRequest = async () => (await arm("GET", "/slipway/requests")).body.at(-1);
const stateOf = async (id) => (await arm("GET", id)).body.properties?.provisioningState;
const result = async ({ headers }) => outcome(await arm("GET", headers.location));

afterEach(() => clear());

test("a pattern matches as its regular expression would", () => {
  const text = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
  fc.assert(
    fc.property(text("aB/**"), text("Ab/"), (pattern, path) => {
      expect(pathMatches(pattern, path)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`, "i").test(path));
    }),
    { seed: 1, numRuns: 5000 },
  );
});

describe("a request", () => {
  test.for([
    [{ status: 429 }, "429 SubscriptionRequestsThrottled", "1"],
    [{ status: 503, retryAfterMs: 7000 }, "503 ServiceUnavailable", "7"],
    [{ status: 500 }, "500 InternalServerError", undefined],
    [{ status: 409, code: "AnotherOperationInProgress" }, "409 AnotherOperationInProgress", undefined],
  ])("is refused by %j, and not carried out", async ([rule, expected, retryAfter]) => {
    await add({ fault: "status", methods: ["PUT"], ...rule });
    const reply = await arm("PUT", identity("refused"), HERE);
    expect([outcome(reply), reply.headers["retry-after"]]).toEqual([expected, retryAfter]);
    expect(await lastRequest()).toMatchObject({ status: rule.status, faults: ["status"] });
    expect((await arm("GET", identity("refused"))).status).toBe(404);
    expect(Object.keys(await lastRequest())).toEqual(["time", "method", "path", "status", "remaining"]);
  });

  test("is hit only by its method and path, and only so many times", async () => {
    await add({ fault: "status", status: 500, methods: ["GET"], path: "*/USERASSIGNEDIDENTITIES/a*", times: 2 });
    const statuses = [];
    for (const [method, name] of [
      ["DELETE", "a"],
      ["GET", "b"],
      ["GET", "a"],
      ["GET", "ab"],
      ["GET", "a"],
    ])
      statuses.push((await arm(method, identity(name))).status);
    expect(statuses).toEqual([204, 404, 500, 500, 404]);
    expect(await rules()).toMatchObject([{ matches: 2, hits: 2 }]);
  });

  test("is hit as often as the probability says, and in the same turn for the same seed", async () => {
    const run = async (seed) => {
      await add({ fault: "status", status: 500, probability: 0.3, seed });
      const hits = [];
      for (let turn = 0; turn < 100; turn += 1) if ((await arm("GET", group)).status === 500) hits.push(turn);
      expect((await clear()).body).toMatchObject([{ matches: 100, hits: hits.length }]);
      return hits;
    };
    const first = await run(1);
    expect(Math.abs(first.length - 30)).toBeLessThan(12);
    expect(await run(1)).toEqual(first);
    expect(await run(2)).not.toEqual(first);
  });

  test("that is dropped changes nothing, and one whose reply is lost does", async () => {
    await add({ fault: "drop", times: 1 });
    await add({ fault: "lost-reply" });
    await expect(arm("PUT", identity("lost"), HERE)).rejects.toThrow("closed");
    expect(await lastRequest()).toMatchObject({ status: 444, faults: ["drop"] });
    expect((await arm("GET", identity("lost"))).status).toBe(404);
    expect((await arm("PUT", identity("lost"), {})).status).toBe(400);
    await expect(arm("PUT", identity("lost"), HERE)).rejects.toThrow("closed");
    expect(await lastRequest()).toMatchObject({ status: 201, faults: ["lost-reply"] });
    expect((await arm("GET", identity("lost"))).status).toBe(200);
  });

  test("that is held up is overtaken by a later one, and then carried out", async () => {
    await add({ fault: "latency", latencyMs: 2000, methods: ["PUT"] });
    const slow = arm("PUT", identity("slow"), HERE);
    await expect.poll(rules).toMatchObject([{ hits: 1 }]);
    expect((await arm("GET", identity("slow"))).status).toBe(404);
    expect((await slow).status).toBe(201);
    expect(await lastRequest()).toMatchObject({ faults: ["latency"] });
  });
});

describe.for([
  ["that has operations", workspace, "Succeeded"],
  // An identity at rest shows no provisioningState.
  ["whose writes are immediate", identity, undefined],
])("the operation on a type %s", ([, idOf, atRest]) => {
  test("fails, and the resource is Failed until its next write, even after a restart", async () => {
    const id = idOf("failing");
    await add({ fault: "failed-operation", code: "OutOfLuck" });
    const reply = await arm("PUT", id, HERE);
    expect([reply.status, reply.body.properties.provisioningState]).toEqual([201, "Creating"]);
    expect(await lastRequest()).toMatchObject({ faults: ["failed-operation"] });
    await azure.restart();
    expect(await azure.operation(reply)).toMatchObject({ status: "Failed", error: { code: "OutOfLuck" } });
    expect([await stateOf(id), (await azure.report(id)).provisioningState]).toEqual(["Failed", "Failed"]);
    expect((await azure.put(id, HERE)).properties.provisioningState).toBe(atRest);
    expect((await azure.operation(reply)).status).toBe("Failed");
  });

  test("fails, and what was to be deleted stays", async () => {
    const { id } = await azure.put(idOf("undeleted"), HERE);
    await add({ fault: "failed-operation" });
    expect(await result(await arm("DELETE", id))).toBe("400 InternalServerError");
    expect([(await arm("GET", id)).status, await stateOf(id)]).toEqual([200, atRest]);
  });

  test("sticks, refusing writes, until its own rule is cleared", async () => {
    const id = idOf("stuck");
    const [other, rule] = [
      await add({ fault: "drop", path: "/none" }),
      await add({ fault: "stuck-operation", times: 1 }),
    ];
    const reply = await arm("PUT", id, HERE);
    await clear(other.id);
    expect([(await azure.operation(reply)).status, await stateOf(id)]).toEqual(["InProgress", "Creating"]);
    expect((await arm("PUT", id, HERE)).status).toBe(409);
    await clear(rule.id);
    expect([(await azure.operation(reply)).status, await stateOf(id)]).toEqual(["Succeeded", atRest]);
  });

  test("sticks, and is cancelled by a delete, which sticks until a restart", async () => {
    const id = idOf("abandoned");
    await add({ fault: "stuck-operation" });
    const [put, deletion] = [await arm("PUT", id, HERE), await arm("DELETE", id)];
    expect([(await azure.operation(put)).status, await result(deletion), await stateOf(id)]).toEqual([
      "Canceled",
      "202",
      "Deleting",
    ]);
    expect((await arm("DELETE", id)).headers.location).toBe(deletion.headers.location);
    await azure.restart();
    expect([await rules(), await result(deletion), (await arm("GET", id)).status]).toEqual([[], "200", 404]);
  });
});

test("a group whose deletion is stuck keeps what it holds and takes no more, until the rule is cleared", async () => {
  const id = await azure.group("lingering");
  const member = identity("member").replace(group, id);
  await azure.put(member, HERE);
  await add({ fault: "stuck-operation", methods: ["DELETE"] });
  const deletion = await arm("DELETE", id);
  expect([outcome(await arm("GET", member)), outcome(await arm("PUT", member, HERE))]).toEqual([
    "200",
    "409 ResourceGroupBeingDeleted",
  ]);
  await clear();
  await expect.poll(() => result(deletion)).toBe("200");
  expect((await arm("GET", member)).status).toBe(404);
});

test("a deployment fails with the operation on one of its resources", async () => {
  await add({ fault: "failed-operation", path: identity("deployed"), code: "OutOfLuck" });
  const resources = [
    { type: "Microsoft.ManagedIdentity/userAssignedIdentities", apiVersion: "2023-01-31", name: "deployed", ...HERE },
  ];
  const $schema = "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#";
  const id = `${group}/providers/Microsoft.Resources/deployments/d`;
  await arm("PUT", id, {
    properties: { mode: "Incremental", template: { $schema, contentVersion: "1.0.0.0", resources } },
  });
  await expect.poll(() => stateOf(id), { timeout: 10_000 }).toBe("Failed");
  expect(JSON.stringify((await arm("GET", id)).body.properties.error)).toContain("OutOfLuck");
});

test("rules need a token, must be well formed, and are limited in number", async () => {
  expect((await arm("POST", "/slipway/faults", { fault: "drop" }, { authorization: "" })).status).toBe(401);
  for (const body of ["{", { fault: "fire" }, { fault: "drop", status: 500 }])
    expect(outcome(await arm("POST", "/slipway/faults", body))).toBe("400 InvalidFaultRule");
  for (let count = 0; count < 100; count += 1) await add({ fault: "drop" });
  expect((await add({ fault: "drop" })).error.code).toBe("TooManyFaultRules");
});

describe("the command", () => {
  function freshStack() {
    const stack = new Stack();
    onTestFinished(() => rmSync(dirname(stack.home), { recursive: true }));
    return stack;
  }

  test.concurrent.for([
    ["", "Choose a fault"],
    ["--drop --status 500", "one fault"],
    ["--status 200", "400 to 599"],
    ["--drop --probability 30", "at most 1"],
    ["--drop --path containerGroups", "begin with / or *"],
    ["--drop --retry-after 1s", "only with --status"],
    ["--lost-reply --method get", "cannot happen to a GET"],
  ])("add %s is wrong usage", async ([flags, message], { expect }) => {
    const stack = new Stack();
    const reply = await stack.cli(["azure", "fault", "add", ...flags.split(" ").filter(Boolean)]);
    rmSync(dirname(stack.home), { recursive: true });
    expect(reply).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  });

  test("adds, lists and clears the rules of `azure serve`, and `azure requests` shows their hits", async () => {
    const stack = freshStack();
    const server = spawn(process.execPath, [CLI, "azure", "serve"], { env: { SLIPWAY_HOME: stack.home } });
    onTestFinished(() => void server.kill("SIGKILL"));
    await once(server.stdout, "data");
    const fault = (line) => stack.slipway("azure", "fault", ...line.split(" "));
    await fault("add --status 429 --retry-after 5s --method put,get --path */g --times 3 --seed 7");
    expect((await stack.arm("GET", stack.idOf("g"))).headers["retry-after"]).toBe("5");
    expect(await fault("list")).toMatch(/\n1 +status 429 +PUT,GET +\*\/g +1 +7 +1 +1\/3\n$/);
    expect(await stack.slipway("azure", "requests")).toMatch(/FAULTS\n.* GET +429 .*\/g +status\n$/);
    expect(await stack.cli(["azure", "fault", "clear", "1", "9"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("no rule 9"),
    });
    expect(await fault("clear")).toBe("Cleared 1 rule.\n");
    expect(JSON.parse(await fault("list --json"))).toEqual([]);
    expect(await fault("add --list-lag 15m")).toMatch(/\n2 +list-lag 900000ms +GET /);
  });
});
