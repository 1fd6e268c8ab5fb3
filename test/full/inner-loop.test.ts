import { spawn } from "node:child_process";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Apps, page, SECRETS_USER, SMALL } from "../support/apps.ts";
import { BUSYBOX } from "../support/manifests.ts";
import { ownStack } from "../support/own-stack.ts";
import { pageArchive } from "../support/registry.ts";
import { CLI, exec, succeeds } from "../support/stack.ts";

const stack = ownStack("--no-limits");
let apps: Apps;
beforeAll(async () => {
  apps = new Apps(stack, "loop");
  await apps.createInNetwork();
});

const at = (path) => `${apps.group}/providers/Microsoft.${path}`;
const shell = (script, more = {}) => ({
  name: "main",
  image: BUSYBOX,
  resources: SMALL,
  command: ["sh", "-c", script],
  ...more,
});
const talking = (word) => page(`echo ${word} >&2; echo ${word}`);

/** Runs `slipway logs -f`, and returns a function that gives its output so far. */
function follow(target) {
  const child = spawn(process.execPath, [CLI, "logs", "-f", target], {
    env: { ...process.env, SLIPWAY_HOME: stack.home },
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  onTestFinished(() => void child.kill());
  return () => output;
}

describe("an app", () => {
  test("runs an image that was loaded again under its tag after a restart, and in its next revision", async () => {
    const load = async (word) => stack.slipway("image", "load", await pageArchive("example.com/page:1", word));
    const containers = (version) => [
      { name: "web", image: "example.com/page:1", resources: SMALL, env: [{ name: "V", value: version }] },
    ];
    await load("one");
    await apps.deploy("reloaded", { template: { containers: containers("1") } });
    await load("two");
    expect(await apps.ask("reloaded")).toBe("200 one");
    await stack.slipway("restart", "containerapp/reloaded");
    expect(await apps.ask("reloaded")).toBe("200 two");
    await load("three");
    await apps.deploy("reloaded", { template: { containers: containers("2") } });
    expect(await apps.ask("reloaded")).toBe("200 three");
  });

  test("has its logs followed through a restart, a revision and a crash, until it is deleted", async () => {
    await apps.deploy("followed", { template: { containers: [talking("first")] } });
    const output = follow("containerapp/followed");
    await expect.poll(output).toContain("first");
    expect((await stack.cli(["logs", "--previous", "containerapp/followed"])).stderr).toContain("run before");
    await stack.slipway("restart", "containerapp/followed");
    await expect.poll(() => output().match(/first/g).length).toBe(2);

    const script =
      "echo run $(wc -l </state/runs) >&2; echo >>/state/runs; httpd -p 80 -h /www; until [ -e /tmp/crash ]; do sleep 0.1; done; exit 1";
    const crashing = shell(`touch /state/runs; ${script}`, {
      volumeMounts: [{ volumeName: "state", mountPath: "/state" }],
    });
    await apps.deploy("followed", { template: { containers: [crashing], volumes: [{ name: "state" }] } });
    await expect.poll(output).toContain("run 0");
    await expect.poll(() => stack.slipway("logs", "--previous", "containerapp/followed")).toBe("first\n");
    await stack.slipway("exec", "containerapp/followed", "--", "touch", "/tmp/crash");
    await expect.poll(output).toContain("run 1");
    expect([
      await stack.slipway("logs", "-p", "containerapp/followed"),
      await stack.slipway("logs", "containerapp/followed"),
    ]).toEqual(["run 0\n", "run 1\n"]);

    await stack.arm("DELETE", apps.id("followed"));
    await expect.poll(output).toContain("has been deleted");
  });

  test("at zero still has its logs, and is woken by exec, which passes input, output and the exit code", async () => {
    await apps.deploy("idle", {
      template: { containers: [talking("was-here")], scale: { minReplicas: 0, cooldownPeriod: 1 } },
    });
    await expect.poll(() => apps.pods("idle")).toEqual([]);
    expect(await stack.slipway("logs", "containerapp/idle")).toBe("was-here\n");
    const script = 'wc -c; echo "$0" >&2; exit 7';
    const ran = await stack.cli(["exec", "-i", "containerapp/idle", "--", "sh", "-c", script, "$(x) --y"], {
      input: "x".repeat(3_000_000),
    });
    expect(ran).toEqual({ code: 7, stdout: "3000000\n", stderr: "$(x) --y\n" });
    expect((await stack.cli(["exec", "containerapp/idle", "-c", "other", "--", "true"])).stderr).toContain(
      "It has web",
    );
  });

  test("keeps a client with its replica, and serves its additional ports", async () => {
    const container = page("echo $CONTAINER_APP_REPLICA_NAME; nc -ll -p 9000 -e echo extra >/dev/null 2>&1 &");
    const additionalPortMappings = [{ external: true, targetPort: 9000, exposedPort: 9100 }];
    await apps.deploy("sticky", {
      ingress: { stickySessions: { affinity: "sticky" }, additionalPortMappings },
      template: { containers: [container], scale: { minReplicas: 3, maxReplicas: 3 } },
    });
    const { urls, warnings } = await apps.report("sticky");
    const jar = join(stack.home, "..", "cookies");
    const answers = async (...flags) =>
      new Set(
        (await succeeds(exec("curl", ["-sS", "--noproxy", "*", ...flags, ...Array(9).fill(urls[0])])))
          .trim()
          .split("\n"),
      ).size;
    expect([await answers(), await answers("-b", jar, "-c", jar), warnings]).toEqual([3, 1, []]);

    const { hostname, port } = new URL(urls.at(-1));
    expect(await text(connect(port, hostname))).toBe("extra\n");
    expect(await stack.slipway("exec", "containerapp/sticky", "--", "sh", "-c", "sleep 1 | nc sticky 9100")).toBe(
      "extra\n",
    );
  });

  test("fails its revision for a vault's secret that it may not read, recovers with the role, and follows a rotation", async () => {
    const vault = at("KeyVault/vaults/loop");
    await stack.arm("PUT", vault, { location: "westeurope", properties: { enableRbacAuthorization: true } });
    const set = (value) => stack.arm("PUT", `${vault}/secrets/word`, { properties: { value } });
    await set("open-sesame");
    const { error } = await apps.tryDeploy("secretive", {
      identity: { type: "SystemAssigned" },
      configuration: {
        secrets: [{ name: "word", keyVaultUrl: "https://loop.vault.azure.net/secrets/word", identity: "system" }],
      },
      template: { containers: [page("echo $WORD", { env: [{ name: "WORD", secretRef: "word" }] })] },
    });
    expect(error.message).toMatch(/secret "word".*Key Vault Secrets User/);
    expect(await apps.pods("secretive")).toEqual([]);

    const { principalId } = (await stack.arm("GET", apps.id("secretive"))).body.identity;
    const assignment = `${vault}/providers/Microsoft.Authorization/roleAssignments/${crypto.randomUUID()}`;
    await stack.arm("PUT", assignment, { properties: { principalId, roleDefinitionId: SECRETS_USER } });
    await expect.poll(async () => (await apps.get("secretive")).provisioningState).toBe("Succeeded");
    expect(await apps.ask("secretive")).toBe("200 open-sesame");
    await set("new-sesame");
    await expect.poll(() => apps.ask("secretive")).toBe("200 new-sesame");

    await stack.arm("DELETE", assignment);
    await stack.slipway("restart", "containerapp/secretive");
    expect(await apps.ask("secretive")).toBe("200 new-sesame");
    const shown = [
      await apps.get("secretive"),
      await apps.report("secretive"),
      await stack.slipway("status", "secretive", "--events"),
    ];
    expect(shown[1].warnings).toEqual([expect.stringContaining("Key Vault Secrets User")]);
    expect(JSON.stringify(shown)).not.toContain("sesame");
  });
});

test("a container group gets tokens for its identity, and can be entered and restarted", async () => {
  const id = at("ContainerInstance/containerGroups/group");
  const command = ["sh", "-c", "echo started $(cat /proc/sys/kernel/random/uuid); exec sleep 1000"];
  const containers = [
    { name: "main", properties: { image: BUSYBOX, command, resources: { requests: { cpu: 1, memoryInGB: 1 } } } },
  ];
  const { body } = await stack.arm("PUT", id, {
    location: "westeurope",
    identity: { type: "SystemAssigned" },
    properties: { osType: "Linux", containers },
  });
  await expect.poll(async () => (await stack.status("group")).healthy).toBe(true);
  const ask =
    'wget -qO- --header "X-IDENTITY-HEADER: $IDENTITY_HEADER" "$IDENTITY_ENDPOINT?resource=https://vault.azure.net"';
  const { access_token } = JSON.parse(await stack.slipway("exec", "containergroup/group", "--", "sh", "-c", ask));
  expect(JSON.parse(atob(access_token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"))).oid).toBe(
    body.identity.principalId,
  );

  const [before, output] = [await stack.slipway("logs", "containergroup/group"), follow("containergroup/group")];
  await expect.poll(output).toBe(before);
  await stack.slipway("restart", "containergroup/group");
  await expect.poll(() => output().match(/started/g).length).toBe(2);
  expect(await stack.slipway("logs", "--previous", "containergroup/group")).toBe(before);
});

describe("a job", () => {
  async function job(name, container, configuration = {}) {
    const id = at(`App/jobs/${name}`);
    const properties = {
      environmentId: apps.environment,
      configuration: { triggerType: "Manual", replicaTimeout: 60, ...configuration },
      template: { containers: [container] },
    };
    await apps.finished(await stack.arm("PUT", id, { location: "westeurope", properties }));
    const statuses = async () =>
      (await stack.arm("GET", `${id}/executions`)).body.value.map(({ properties }) => properties.status);
    return { id, statuses, start: async (body) => (await stack.arm("POST", `${id}/start`, body)).body };
  }

  test.concurrent("runs its replicas, and keeps each execution's logs", async ({ expect }) => {
    const secrets = [{ name: "word", value: "hidden" }];
    const container = shell("echo $CONTAINER_APP_JOB_EXECUTION_NAME $WORD", {
      env: [{ name: "WORD", secretRef: "word" }],
    });
    const it = await job("manual", container, {
      secrets,
      manualTriggerConfig: { parallelism: 2, replicaCompletionCount: 2 },
    });
    const { name } = await it.start();
    await expect.poll(it.statuses).toEqual(["Succeeded"]);
    await it.start({ containers: [shell("echo other")] });
    await expect.poll(it.statuses).toEqual(["Succeeded", "Succeeded"]);
    await expect.poll(() => stack.pods("jobs/manual")).toEqual([]);
    expect(await stack.slipway("logs", "job/manual")).toMatch(/^(\[\S+\] other\n){2}$/);
    expect(
      (await stack.slipway("logs", "job/manual", "--execution", name)).match(new RegExp(`${name} hidden`, "g")),
    ).toHaveLength(2);
  });

  test.concurrent("fails after its retries, and says why", async ({ expect }) => {
    const it = await job("failing", shell("echo attempt; exit 3"), { replicaRetryLimit: 1 });
    await stack.slipway("restart", "job/failing");
    await expect.poll(it.statuses).toEqual(["Failed"]);
    expect((await stack.slipway("logs", "job/failing")).match(/attempt/g)).toHaveLength(2);
    expect((await stack.status("failing")).warnings).toEqual([expect.stringContaining("main exited with code 3")]);
  });

  test.concurrent("ends at its timeout, when it is stopped, or if its image is missing", async ({ expect }) => {
    const it = await job("slow", shell("echo waiting; sleep 1000"), { replicaTimeout: 8 });
    await it.start({ containers: [shell("true", { image: "slipway.local/absent" })] });
    await stack.arm("POST", `${(await it.start()).id}/stop`);
    await it.start();
    await expect.poll(it.statuses).toEqual(["Failed", "Stopped", "Failed"]);
    await expect.poll(() => stack.pods("jobs/slow")).toEqual([]);
    expect([await stack.slipway("logs", "job/slow"), (await stack.status("slow")).warnings]).toEqual([
      "waiting\n",
      [expect.stringContaining("replicaTimeout")],
    ]);
  });

  test("is neither lost nor run twice when the local Azure is killed, and leaves nothing when it is deleted", async () => {
    const it = await job("once", shell("echo ran; sleep 2"));
    await it.start();
    await stack.kill("local-azure");
    await expect.poll(() => it.statuses().catch(String)).toEqual(["Succeeded"]);
    expect(await stack.slipway("logs", "job/once")).toBe("ran\n");
    await it.start({ containers: [shell("sleep 1000")] });
    await stack.arm("DELETE", it.id);
    await expect.poll(async () => (await stack.arm("GET", it.id)).status).toBe(404);
    expect(await stack.kubectl("get", "jobs,pods,secrets", "-n", "slipway-azure", "-o", "name")).not.toContain("once");
  });

  test("with a bad schedule is refused", async () => {
    const configuration = { triggerType: "Schedule", scheduleTriggerConfig: { cronExpression: "61 * * * *" } };
    await expect(job("never", shell("true"), configuration)).rejects.toThrow("InvalidCronExpression");
  });
});
