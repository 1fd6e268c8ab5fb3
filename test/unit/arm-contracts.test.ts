import {
  KnownCertificateProvisioningState,
  KnownEnvironmentProvisioningState,
  KnownRevisionProvisioningState,
} from "@azure/arm-appcontainers";
import { describe, expect, test } from "vitest";
import { operationOutcomeOf, outcomeOf } from "../../src/arm/resource-type.ts";
import { lifecycleHarness } from "../support/lifecycle-harness.ts";
import { recordings } from "../support/recordings.ts";

const { azure, group, arm, fault, clearFaults, advanceClock, Managed, vault } = await lifecycleHarness();

/** Returns the method and path of each request that the object sends from now on. */
function requestsOf(it) {
  const sent = [];
  it.intercept = ({ method, path }, send) => {
    sent.push(`${method} ${path.split("?")[0]}`);
    return send();
  };
  return sent;
}

const count = (sent, pattern) => sent.filter((line) => pattern.test(line)).length;

describe("a final state other than the usual three", () => {
  test("is known for each state in the enums of @azure/arm-appcontainers", () => {
    const enums = [
      KnownEnvironmentProvisioningState,
      KnownCertificateProvisioningState,
      KnownRevisionProvisioningState,
    ];
    const states = [...new Set(enums.flatMap((each) => Object.values(each)))].sort();
    const having = (outcome) => states.filter((state) => outcomeOf(state) === outcome);
    expect(having("succeeded")).toEqual(["Provisioned", "Succeeded"]);
    expect(having("failed")).toEqual(["Canceled", "DeleteFailed", "Failed", "UpgradeFailed"]);
  });

  test("is told from work in progress, in every reply that ASO recorded", (context) => {
    const states = recordings(context)
      .flatMap(({ exchanges }) => exchanges)
      .flatMap(({ body }) => body?.properties?.provisioningState ?? []);
    const final = [...new Set(states)].filter((state) => outcomeOf(state) !== "running");
    // Service Bus shows Created, and Kusto's operations show Running, before they go on to Succeeded.
    expect(states).toEqual(expect.arrayContaining(["Created", "Running"]));
    expect(final.sort()).toEqual(["Failed", "Ready", "Succeeded", "succeeded"]);
  });

  test('does not end an operation, which has three in "Track asynchronous Azure operations"', () => {
    const statuses = ["Succeeded", "Failed", "Canceled", "Ready"];
    expect(statuses.map(operationOutcomeOf)).toEqual(["succeeded", "failed", "failed", "running"]);
  });

  test("is success for SQL's outbound firewall rule, which is Ready in ASO's recording sql_v20211101", async () => {
    const server = await azure.put(`${group}/providers/Microsoft.Sql/servers/sql`, { location: "westeurope" });
    const it = new Managed("ArmResource", "rule", {
      type: "Microsoft.Sql/servers/outboundFirewallRules@2021-11-01",
      parentId: server.id,
      body: { properties: {} },
    });
    const sent = requestsOf(it);
    await it.until("settled");
    expect((await it.inAzure()).body.properties.provisioningState).toBe("Ready");
    expect([await it.next(), count(sent, /^PUT/)]).toEqual(["settled", 1]);
  });

  test("is reached by an operation, without which Azure's SDK for Go would poll that rule for ever", async () => {
    const server = await azure.put(`${group}/providers/Microsoft.Sql/servers/polled`, { location: "westeurope" });
    const { headers } = await arm("PUT", `${server.id}/outboundFirewallRules/rule`, {});
    expect((await arm("GET", headers["azure-asyncoperation"])).body.status).toBe("Succeeded");
  });

  test("is failure for an environment in UpgradeFailed, which is written again", async () => {
    const id = `${group}/providers/Microsoft.App/managedEnvironments/upgraded`;
    const state = async () => (await arm("GET", id)).body.properties.provisioningState;
    await fault({ fault: "failed-operation", state: "UpgradeFailed", times: 1 });
    await arm("PUT", id, { location: "westeurope" });
    await expect.poll(state).toBe("UpgradeFailed");
    const spec = { type: "Microsoft.App/managedEnvironments@2025-07-01", parentId: group, location: "westeurope" };
    await new Managed("ArmResource", "upgraded", spec).until("settled");
    expect(await state()).toBe("Succeeded");
  });

  test("is refused in a fault rule unless it is a failure", async () => {
    const { status, body } = await fault({ fault: "failed-operation", state: "Updating" });
    expect([status, body.error.message]).toEqual([400, expect.stringContaining("such as UpgradeFailed")]);
  });
});

// "Track asynchronous Azure operations": a role on the resource alone can start an operation and cannot track it.
describe("a principal that may not poll", () => {
  const refusePolls = () => fault({ fault: "status", status: 403, path: "*/operation*" });

  test("waits for the resource to succeed, and asks for the operation only once", async () => {
    const it = vault("unpolled");
    const sent = requestsOf(it);
    await refusePolls();
    const { body: stuck } = await fault({ fault: "stuck-operation", times: 1 });
    expect([await it.reconcile(), await it.next(), await it.next()]).toEqual(["working", "working", "working"]);
    await arm("DELETE", `/slipway/faults?id=${stuck.id}`);
    it.restart();
    expect(await it.next()).toBe("settled");
    expect([count(sent, /^PUT/), count(sent, /\/operation/)]).toEqual([1, 1]);
  });

  test("backs off after the resource has failed", async () => {
    const it = vault("failed-unpolled");
    const sent = requestsOf(it);
    await refusePolls();
    await fault({ fault: "failed-operation" });
    await it.reconcile();
    expect([await it.next(), Math.round(it.delay / 1000), count(sent, /^PUT/)]).toEqual(["ProvisioningFailed", 30, 1]);
  });

  test("waits for a resource that does not show until it is made", async () => {
    const it = vault("unseen");
    const sent = requestsOf(it);
    await refusePolls();
    await fault({ fault: "stuck-operation", times: 1 });
    await fault({ fault: "status", status: 404, methods: ["GET"], path: "*/unseen" });
    expect([await it.reconcile(), await it.next(), await it.next()]).toEqual(["working", "working", "working"]);
    await clearFaults();
    expect([await it.next(), count(sent, /^PUT/)]).toEqual(["settled", 1]);
  });

  test("sends a deletion again only when it has not shown for five minutes", async () => {
    const it = vault("undeleted-unpolled");
    await it.until("settled");
    const sent = requestsOf(it);
    await refusePolls();
    await fault({ fault: "failed-operation", times: 1 });
    it.delete();
    expect([await it.reconcile(), await it.next(), await it.next()]).toEqual(["working", "working", "working"]);
    expect(count(sent, /^DELETE/)).toBe(1);
    advanceClock(5 * 60_000);
    expect([await it.next(), await it.next()]).toEqual(["OperationNotObserved", "released"]);
    expect((await it.inAzure()).status).toBe(404);
  });

  test("nor read the resource is told so, and goes back to the operation with its rights", async () => {
    const it = vault("locked-out");
    await fault({ fault: "failed-operation", code: "InaccessibleImage", times: 1 });
    await it.reconcile();
    await fault({ fault: "status", status: 403, times: 2 });
    expect([await it.next(), await it.next()]).toEqual(["AuthorizationFailed", "InaccessibleImage"]);
  });
});

describe("a 429", () => {
  /** Throttles a PUT of `first`, and returns how one operator then fares with it and with an object of each type. */
  async function afterThrottling(code, first, others) {
    const objects = [first, ...others].map(
      (type, index) =>
        new Managed("ArmResource", `${code.toLowerCase()}${index}`, {
          type: `${type}@2024-01-01`,
          parentId: group,
          location: "westeurope",
        }),
    );
    await fault({ fault: "status", status: 429, code, retryAfterMs: 60_000, methods: ["PUT"], times: 1 });
    const results = [];
    for (const it of objects) {
      it.deps.sessions = objects[0].deps.sessions;
      const reason = await it.reconcile();
      results.push(reason === "settled" ? reason : `${reason} ${Math.round(it.delay / 60_000)}m`);
    }
    advanceClock(60_000);
    for (const it of objects) expect(await it.reconcile()).toBe("settled");
    return results;
  }

  test("with AKS's code Throttled (its page quotas-skus-regions) holds back AKS alone", async () => {
    const others = ["microsoft.containerservice/snapshots", "Microsoft.App/sessionPools"];
    expect(await afterThrottling("Throttled", "Microsoft.ContainerService/fleets", others)).toEqual([
      "Throttled 1m",
      "Throttled 1m",
      "settled",
    ]);
  });

  test("with Network's RetryableError (ASO's recording network_v1api20240301) holds back one resource", async () => {
    const type = "Microsoft.Network/natGateways";
    expect(await afterThrottling("RetryableError", type, [type])).toEqual(["RetryableError 1m", "settled"]);
  });

  test.for(["SubscriptionRequestsThrottled", "TenantRequestsThrottled"])(
    "with ARM's own %s holds back every provider",
    async (code) => {
      expect(await afterThrottling(code, "Microsoft.ContainerService/fleets", ["Microsoft.App/sessionPools"])).toEqual([
        `${code} 1m`,
        "Throttled 1m",
      ]);
    },
  );
});
