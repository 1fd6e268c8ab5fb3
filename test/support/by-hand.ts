import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { CLI, Stack } from "./stack.ts";

/**
 * An operator as an administrator runs one, with no credential override, for as long as the calling file's tests do.
 * `cluster` is a stack whose own operator is frozen, and `azure` a local Azure that only keeps records.
 */
export function operatorByHand() {
  const [cluster, azure] = [new Stack(), new Stack()];
  let frozen, operator;

  const stop = async () => {
    if (operator?.kill("SIGKILL")) await once(operator, "exit");
  };
  const start = async (variables = {}, flags = []) => {
    await stop();
    const local = Object.entries(await azure.env()).filter(([name]) => /^(AZURE|NODE)_/.test(name));
    const env = { ...Object.fromEntries(local), KUBECONFIG: join(cluster.home, "cluster/kubeconfig") };
    operator = spawn(process.execPath, [CLI, "operator", ...flags], {
      env: { ...env, POD_NAMESPACE: "by-hand", ...variables },
      stdio: "ignore",
    });
  };

  beforeAll(async () => {
    await Promise.all([cluster.slipway("up", "--offline"), azure.slipway("up", "--no-cluster")]);
    frozen = (await cluster.supervisor()).processes.operator;
    process.kill(frozen, "SIGSTOP");
    await cluster.kubectl("create", "namespace", "by-hand");
  });
  afterAll(async () => {
    await stop();
    if (frozen) process.kill(frozen, "SIGKILL");
    for (const stack of [cluster, azure]) {
      await stack.slipway("down", "--purge");
      rmSync(dirname(stack.home), { recursive: true });
    }
  });
  return { cluster, azure, start, stop };
}

/** The arguments by which kubectl finds an object. */
export function nameArguments({ apiVersion, kind, metadata: { namespace = "default", name } }) {
  return [`${kind}.${apiVersion.split("/")[0]}`.toLowerCase(), name, "--namespace", namespace];
}
