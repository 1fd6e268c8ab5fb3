import { rmSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { afterAll, expect, vi } from "vitest";
import { startLocalAzure } from "../../src/local-azure/local-azure.ts";
import { freePort, testCertificate } from "./servers.ts";
import { armCaller, scratch } from "./stack.ts";

export const outcome = ({ status, body }) => `${status} ${body?.error?.code ?? ""}`.trim();

/** Runs a local Azure that only keeps records in this process, until the calling file's tests end. */
export async function localAzure(options = {}) {
  const folder = scratch();
  const [tls, port] = [await testCertificate(folder), await freePort()];
  const directory = {
    tenant: "tenant",
    subscription: "s",
    clientId: "client",
    clientSecret: "secret",
    tokenKey: "k".repeat(32),
  };
  const fixed = {
    storeFolder: join(folder, "store"),
    directory,
    tls,
    port,
    ingressPort: await freePort(),
    domain: "localhost",
    log: pino({ enabled: false }),
  };
  const start = (more) => startLocalAzure({ ...fixed, limits: false, strict: false, ...options, ...more });
  const endpoint = `https://127.0.0.1:${port}`;
  const arm = armCaller(endpoint, tls.ca, directory);
  let running = await start();
  afterAll(async () => {
    await running.close();
    rmSync(folder, { recursive: true });
  });

  const operation = async ({ headers }) => (await arm("GET", headers["azure-asyncoperation"])).body;
  return {
    arm,
    endpoint,
    ingressPort: fixed.ingressPort,
    directory,
    tls,
    storeFolder: fixed.storeFolder,
    operation,
    async restart(more = {}, whileStopped = undefined) {
      await running.close();
      await whileStopped?.();
      running = await start(more);
      // The first request may find a connection to the old server.
      await expect.poll(async () => (await arm("GET", "/subscriptions")).status).toBe(200);
    },
    async group(name) {
      return (await arm("PUT", `/subscriptions/s/resourceGroups/${name}`, { location: "westeurope" })).body.id;
    },
    /** PUTs, waits for success, and returns the resource. */
    async put(id, body) {
      const reply = await arm("PUT", id, body);
      expect(reply.body?.error).toBeUndefined();
      if (reply.headers["azure-asyncoperation"])
        await vi.waitFor(async () => expect((await operation(reply)).status).toBe("Succeeded"));
      return (await arm("GET", id)).body;
    },
    async report(id) {
      return (await arm("GET", "/slipway/resources")).body.find((report) => report.id === id);
    },
  };
}
