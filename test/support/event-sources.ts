import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { QueueClient } from "@azure/storage-queue";
import { createClient } from "@redis/client";
import { installConda } from "./conda.ts";
import { cachedFolder } from "./debian.ts";
import { exec, scratch, succeeds } from "./stack.ts";

const AZURITE = "azurite@3.35.0";
export const REDIS = "redis-server=8.8.0";

/** Starts a server in a scratch folder, waits until it prints `ready`, and returns a function that stops it. */
async function launch([program, ...args]: string[], ready: RegExp, env = {}): Promise<() => Promise<void>> {
  const cwd = scratch();
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "inherit"] });
  const closed = once(child, "close");
  for await (const line of createInterface({ input: child.stdout })) {
    if (!ready.test(line)) continue;
    child.stdout.resume();
    return async () => {
      child.kill("SIGKILL");
      await closed;
      rmSync(cwd, { recursive: true });
    };
  }
  throw new Error(`${program} ended before it was ready.`);
}

/** Azurite is large and few tests need it, so it goes in the tool cache and not in package.json. */
async function installAzurite(): Promise<string> {
  const prefix = await cachedFolder(AZURITE, (draft) =>
    succeeds(exec("npm", ["install", "--prefix", draft, "--ignore-scripts", "--no-audit", "--no-fund", AZURITE])),
  );
  return join(prefix, "node_modules/.bin/azurite-queue");
}

/** Starts Microsoft's storage emulator on loopback, with one account. */
export async function startAzurite(port: number) {
  const key = randomBytes(32).toString("base64");
  const flags = ["--queueHost", "127.0.0.1", "--queuePort", String(port), "--inMemoryPersistence", "--silent"];
  const stop = await launch(
    [process.execPath, await installAzurite(), ...flags, "--disableTelemetry", "--disableProductStyleUrl"],
    /successfully listens/,
    { AZURITE_ACCOUNTS: `jobs:${key}` },
  );
  const connection = (host = "127.0.0.1"): string =>
    `DefaultEndpointsProtocol=http;AccountName=jobs;AccountKey=${key};QueueEndpoint=http://${host}:${port}/jobs`;
  const queue = async (name: string, messages = 0): Promise<QueueClient> => {
    const client = new QueueClient(connection(), name);
    await client.createIfNotExists();
    for (let sent = 0; sent < messages; sent += 1) await client.sendMessage("work");
    return client;
  };
  return { key, connection, queue, stop };
}

/** Starts a Redis on loopback that requires a password, and connects a client to it. */
export async function startRedis(port: number, ...flags: string[]) {
  const prefix = await installConda(REDIS);
  const password = randomBytes(12).toString("hex");
  const kill = await launch(
    [
      join(prefix, "bin/redis-server"),
      "--bind",
      "127.0.0.1",
      "--port",
      String(port),
      "--requirepass",
      password,
      ...flags,
    ],
    /Ready to accept connections/,
  );
  const client = await createClient({ socket: { host: "127.0.0.1", port }, password }).connect();
  const stop = (): Promise<void> => {
    client.destroy();
    return kill();
  };
  return { password, client, stop };
}
