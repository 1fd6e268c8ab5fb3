import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { Apps, SMALL } from "../support/apps.ts";
import { installConda } from "../support/conda.ts";
import { REDIS } from "../support/event-sources.ts";
import { aksBody, GuestCluster, serviceOf, webPod } from "../support/guest-cluster.ts";
import { BUSYBOX } from "../support/manifests.ts";
import { ownStack } from "../support/own-stack.ts";
import { cachePrograms, installCrane, notesImage } from "../support/programs.ts";
import { pageArchive } from "../support/registry.ts";
import { exec, succeeds } from "../support/stack.ts";

const stack = ownStack("--no-limits");
const SLOWLY = { timeout: 120_000, interval: 1000 };
const WEST = { location: "westeurope" };
let apps: Apps;
let onHost: (program: string, ...args: string[]) => ReturnType<typeof exec>;

const at = (path) => `${apps.group}/providers/Microsoft.${path}`;
const post = async (path, body = undefined) => (await stack.arm("POST", at(path), body)).body;
async function create(path, body = {}) {
  await stack.arm("PUT", at(path), body);
  const read = async () => (await stack.arm("GET", at(path))).body.properties;
  await expect.poll(async () => (await read()).provisioningState ?? "Succeeded", SLOWLY).toBe("Succeeded");
  return read();
}

beforeAll(async () => {
  await cachePrograms("registry", "azurite", "redis");
  apps = new Apps(stack, "services");
  await apps.create();
  const env = {
    ...JSON.parse(await stack.slipway("env", "--json", "--proxy")),
    PATH: [(await installCrane()).bin, join(await installConda(REDIS), "bin"), process.env.PATH].join(":"),
    HOME: join(stack.home, ".."),
  };
  onHost = (program, ...args) => exec(program, args, { env });
});

describe("a registry", () => {
  let server, password;
  const push = async (word) => onHost("crane", "push", await pageArchive("page:1", word), `${server}/page:1`);
  const pulling = (value) => ({
    template: { containers: [{ name: "web", image: `${server}/page:1`, resources: SMALL }] },
    configuration: {
      secrets: [{ name: "password", value }],
      registries: [{ server, username: "images", passwordSecretRef: "password" }],
    },
  });

  test("takes a push only from who has signed in", async () => {
    const properties = { adminUserEnabled: true };
    server = (await create("ContainerRegistry/registries/images", { ...WEST, sku: { name: "Basic" }, properties }))
      .loginServer;
    password = (await post("ContainerRegistry/registries/images/listCredentials")).passwords[0].value;
    expect((await push("one")).stderr).toContain("UNAUTHORIZED");
    await succeeds(onHost("crane", "auth", "login", server, "-u", "images", "-p", password));
    await succeeds(push("one"));
    expect(await succeeds(onHost("crane", "ls", `${server}/page`))).toBe("1\n");
  });

  test("gives an app its image for the right password only, and after a restart the one that was pushed again", async () => {
    await apps.deploy("pulled", pulling(password));
    expect(await apps.ask("pulled")).toBe("200 one");
    expect(JSON.stringify(await apps.tryDeploy("refused", pulling("wrong")))).toMatch(/Failed.*page:1/);
    await succeeds(push("two"));
    await stack.slipway("restart", "containerapp/pulled");
    expect(await apps.ask("pulled")).toBe("200 two");
  });
});

test("a cache answers over TLS to its keys alone, and keeps its data when a key is made anew", async () => {
  const { hostName } = await create("Cache/redis/fast", { ...WEST, properties: { sku: { name: "Basic" } } });
  const { hostname, port } = new URL((await stack.status("fast")).urls[0]);
  const tls = ["--tls", "--sni", hostName, "--cacert", join(stack.home, "azure/ca-bundle.pem")];
  const redis = async (key, ...command) =>
    (await onHost("redis-cli", "-h", hostname, "-p", port, ...tls, "-a", key, ...command)).stdout.trim();
  const { primaryKey: old, secondaryKey } = await post("Cache/redis/fast/listKeys");
  expect([await redis(old, "set", "a", "kept"), await redis(secondaryKey, "get", "a")]).toEqual(["OK", "kept"]);
  const { primaryKey } = await post("Cache/redis/fast/regenerateKey", { keyType: "Primary" });
  await expect.poll(() => redis(primaryKey, "get", "a")).toBe("kept");
  expect(await redis(old, "get", "a")).toContain("NOAUTH");
});

test("a message that is put in a queue with an account's signature starts a job", async () => {
  const account = "Storage/storageAccounts/queues";
  const { primaryEndpoints } = await create(account, { ...WEST, kind: "StorageV2", sku: { name: "Standard_LRS" } });
  await create(`${account}/queueServices/default/queues/work`);
  const [{ value: key }] = (await post(`${account}/listKeys`)).keys;
  const connection = `DefaultEndpointsProtocol=https;AccountName=queues;AccountKey=${key};EndpointSuffix=core.windows.net`;
  const auth = [{ secretRef: "queue", triggerParameter: "connection" }];
  const rules = [{ name: "work", type: "azure-queue", metadata: { queueName: "work", queueLength: "1" }, auth }];
  await create("App/jobs/worker", {
    ...WEST,
    properties: {
      environmentId: apps.environment,
      configuration: {
        triggerType: "Event",
        replicaTimeout: 60,
        secrets: [{ name: "queue", value: connection }],
        eventTriggerConfig: { scale: { pollingInterval: 1, maxExecutions: 1, rules } },
      },
      template: { containers: [{ name: "main", image: BUSYBOX, resources: SMALL, command: ["echo", "at work"] }] },
    },
  });
  const send = async (signedPermission) => {
    const asked = { signedServices: "q", signedResourceTypes: "o", signedExpiry: "2100-01-01T00:00:00Z" };
    const { accountSasToken } = await post(`${account}/listAccountSas`, { ...asked, signedPermission });
    const message = "<QueueMessage><MessageText>hi</MessageText></QueueMessage>";
    const url = `${primaryEndpoints.queue}work/messages?${accountSasToken}`;
    return (await onHost("curl", "-so", "/dev/null", "-w", "%{http_code}", "--data", message, url)).stdout;
  };
  await expect.poll(() => send("r"), SLOWLY).toBe("403");
  expect((await stack.arm("GET", at("App/jobs/worker/executions"))).body.value).toEqual([]);
  expect(await send("a")).toBe("201");
  await expect.poll(() => stack.slipway("logs", "job/worker")).toBe("at work\n");
  await stack.arm("DELETE", at("App/jobs/worker"));
});

describe("a guest cluster", () => {
  const guest = new GuestCluster(stack, "services", "guest");
  beforeAll(() => guest.create(aksBody(2)));

  test("pulls from the registry, and its pods trust a vault, both under Azure's own names", async () => {
    const { loginServer } = (await stack.arm("GET", at("ContainerRegistry/registries/images"))).body.properties;
    await succeeds(onHost("crane", "push", await notesImage(), `${loginServer}/node:1`));
    await create("KeyVault/vaults/safe", { ...WEST, properties: { enableRbacAuthorization: true } });
    const [{ value }] = (await post("ContainerRegistry/registries/images/listCredentials")).passwords;
    const login = ["--docker-server=images.azurecr.io", "--docker-username=images", `--docker-password=${value}`];
    await guest.kubectl("create", "secret", "docker-registry", "images", ...login);
    const containers = [
      { name: "main", image: "images.azurecr.io/node:1", command: ["node", "-e", "setInterval(Date, 1e6)"] },
    ];
    await guest.run(webPod("client", { containers, imagePullSecrets: [{ name: "images" }] }));
    const script = 'fetch("https://safe.vault.azure.net/secrets/a").then((it) => console.log(`${it.status}`))';
    expect(await guest.kubectl("exec", "client", "--", "node", "-e", script)).toBe("401\n");
  });

  test("binds a claim that names no class, whose files follow a pod to another node", async () => {
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    await guest.apply({ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "data" }, spec });
    const nodes = await guest.nodes("system");
    for (const [index, { metadata }] of nodes.entries()) {
      const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
      const pod = webPod(`user-${index}`, { nodeName: metadata.name, volumes });
      pod.spec.containers[0].volumeMounts = [{ name: "data", mountPath: "/data" }];
      await guest.run(pod);
      await guest.kubectl("exec", `user-${index}`, "--", "sh", "-c", "hostname >>/data/users");
    }
    expect(await guest.kubectl("exec", "user-0", "--", "cat", "/data/users")).toBe("user-0\nuser-1\n");
    await guest.kubectl("delete", "pod/user-0", "pod/user-1", "pvc/data");
    await expect.poll(async () => (await guest.get("pv")).items).toEqual([]);
  });

  test("gives a LoadBalancer Service an address that the host reaches, until it is deleted", async () => {
    const service = serviceOf("web");
    Object.assign(service.spec, { type: "LoadBalancer", ports: [{ port: 8080, targetPort: 80 }] });
    await guest.run(webPod("web"), service);
    const { ip } = (await guest.get("service/web")).status.loadBalancer.ingress[0];
    const ask = async () => (await exec("curl", ["-s", "-m3", "--noproxy", "*", `http://${ip}:8080/name`])).stdout;
    await expect.poll(ask).toBe("web\n");
    await guest.kubectl("delete", "service/web");
    await expect.poll(ask).toBe("");
  });
});
