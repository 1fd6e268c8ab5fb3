import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { decodeJwt } from "jose";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { defaultKinds } from "../../src/apis/families.ts";
import { RAY_IMAGE } from "../../src/local-cluster/conda-image.ts";
import { NODE_VOLUMES } from "../../src/local-cluster/layout.ts";
import { buildOperatorImage, helm } from "../support/chart.ts";
import { buildCondaImage } from "../support/conda.ts";
import { app, template, WEB } from "../support/crossplane.ts";
import { container, containerGroup, resourceGroup, shell } from "../support/manifests.ts";
import { needs } from "../support/prerequisites.ts";
import { processTree } from "../support/processes.ts";
import { clusterSpec, podOf, rayCluster, rayPods, workers } from "../support/ray.ts";
import { freePort } from "../support/servers.ts";
import { CLI, curl, Stack, succeeds } from "../support/stack.ts";

/** The chart, in a cluster that has nothing else of Slipway's. Each test goes on from where the last one ended. */
const stack = new Stack();
const SYSTEM = "slipway-system";
const LOCAL = { localAzure: { enabled: true } };
const SLOW = { timeout: 180_000, interval: 500 };
const TRUE = { status: "True" };
const hello = containerGroup("hello", "quickstart");
const helloApp = app("hello-app");

const release = (verb, values = undefined, ...more) =>
  helm([...verb.split(" "), "--namespace", SYSTEM, ...more], values, join(stack.home, "cluster/kubeconfig"));
const install = (values) =>
  release("upgrade --install slipway chart", values, "--wait", "--timeout=4m", "--force-conflicts");
const inAzure = (...args) =>
  stack.kubectl("exec", "-n", "slipway-azure", "deploy/local-azure", "--", "slipway", ...args);
const requests = async () => JSON.parse(await inAzure("azure", "requests", "--json"));
const writes = async () => (await requests()).filter(({ method }) => ["PUT", "PATCH", "DELETE"].includes(method));
const leaseOf = () => stack.api(`/apis/coordination.k8s.io/v1/namespaces/${SYSTEM}/leases/slipway`);
const holder = async () => (await leaseOf())?.spec.holderIdentity;
const leader = async () => (await holder())?.split("_")[0];
const metricsOf = (pod) => stack.kubectl("get", "--raw", `/api/v1/namespaces/${SYSTEM}/pods/${pod}:8080/proxy/metrics`);
const becomes = (object, type) => expect.poll(() => stack.condition(object, type), SLOW).toMatchObject(TRUE);
const crdNames = async () => (await stack.kubectl("get", "crds", "-o", "name")).split("\n").filter(Boolean);
const may = async (...what) =>
  (await stack.tryKubectl(["auth", "can-i", ...what, `--as=system:serviceaccount:${SYSTEM}:slipway`])).code === 0;

async function operators() {
  const { items } = await stack.api(
    `/api/v1/namespaces/${SYSTEM}/pods?labelSelector=app.kubernetes.io/component=operator`,
  );
  return items.filter(({ metadata }) => !metadata.deletionTimestamp);
}

async function workloads(name) {
  const { items } = await stack.api("/api/v1/namespaces/slipway-azure/pods");
  return items.filter(({ metadata }) => metadata.annotations?.["slipway.dev/arm-id"]?.endsWith(`/${name}`));
}

/** The process of one of this stack's own pods. */
async function processOf(pod) {
  const isPods = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, "utf8").split("\0").includes(`HOSTNAME=${pod}`);
    } catch {
      return false;
    }
  };
  return processTree((await stack.supervisor()).pid).find(isPods);
}

/** Fetches a workload's URL as the chart's notes say to, through a forwarded port. */
async function fetched(name) {
  const port = await freePort();
  const args = ["port-forward", "-n", "slipway-azure", "service/local-azure", `${port}:8080`];
  const forward = spawn("kubectl", ["--cache-dir", join(stack.home, "cluster/kubectl-cache"), ...args], {
    env: await stack.env(),
  });
  onTestFinished(() => void forward.kill());
  await once(forward.stdout, "data");
  const [url] = JSON.parse(await inAzure("status", "--json")).find((entry) => entry.name === name).urls;
  return curl(url.replace(":8080/", `:${port}/`));
}

/** The embedded cluster has no storage class, so claims are met by volumes that are made beforehand. */
function volume(name) {
  const folder = join(stack.home, "azure/volumes", name);
  mkdirSync(folder, { recursive: true });
  chmodSync(folder, 0o777);
  const hostPath = { path: `${NODE_VOLUMES}/${name}` };
  const spec = { capacity: { storage: "1Gi" }, accessModes: ["ReadWriteOnce"], hostPath };
  return { apiVersion: "v1", kind: "PersistentVolume", metadata: { name }, spec };
}

describe("as root, which building the image takes", needs("root"), () => {
  beforeAll(async () => {
    await stack.slipway("up", "--offline", "--only-cluster", "--allow-privileged");
    const { version } = JSON.parse(readFileSync("package.json", "utf8"));
    await stack.slipway(
      "image",
      "load",
      await buildOperatorImage(dirname(stack.home), `slipway.local/slipway:${version}`),
    );
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    await stack.apply(
      { apiVersion: "v1", kind: "Namespace", metadata: { name: SYSTEM, labels } },
      volume("a"),
      volume("b"),
    );
  }, 900_000);

  afterAll(() => stack.destroy());

  test("another operator's CRD stops the install, which names it and has changed nothing", async () => {
    const schema = { openAPIV3Schema: { type: "object", description: "Someone else's." } };
    const names = { kind: "RayCluster", plural: "rayclusters" };
    const spec = {
      group: "ray.io",
      names,
      scope: "Namespaced",
      versions: [{ name: "v1", served: true, storage: true, schema }],
    };
    const metadata = { name: "rayclusters.ray.io" };
    await stack.apply({ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata, spec });

    const { code, stdout, stderr } = await install(LOCAL);
    expect(code).toBe(1);
    expect(stdout + stderr).toMatch(/Another operator installed these CRDs:.*rayclusters\.ray\.io/s);
    expect(await crdNames()).toHaveLength(1);
    expect(JSON.parse(await stack.kubectl("get", "crd", metadata.name, "-o", "json")).spec).toMatchObject(spec);
    expect(await operators()).toEqual([]);
    await stack.kubectl("delete", "crd", metadata.name);
  });

  test("a local Azure can be served beside the bare cluster", async () => {
    const env = { ...process.env, SLIPWAY_HOME: stack.home };
    const azure = spawn(process.execPath, [CLI, "azure", "serve"], { env, stdio: ["ignore", "pipe", "inherit"] });
    const exited = once(azure, "exit");
    await Promise.race([once(azure.stdout, "data"), exited]);
    expect((await stack.arm("PUT", stack.idOf("beside"), { location: "westeurope" })).status).toBe(201);
    azure.kill();
    await exited;
  });

  test("it runs the quickstart, as no root and on a filesystem that it cannot write", async () => {
    await succeeds(install(LOCAL));
    await stack.kubectl("apply", "-f", "examples/quickstart");
    for (const object of [hello, helloApp]) await becomes(object, "Healthy");
    for (const name of ["hello", "hello-app"]) expect(await fetched(name)).toContain("Hello from a container");
    expect((await stack.get(hello)).status.ipAddress.ip).toBe((await workloads("hello"))[0].status.podIP);

    const [{ metadata, spec }] = await operators();
    expect(spec.serviceAccountName).toBe("slipway");
    const inside = (script) => stack.tryKubectl(["exec", "-n", SYSTEM, metadata.name, "--", "sh", "-c", script]);
    expect((await inside("test -s /opt/slipway/dist/cli.js.map")).code).toBe(0);
    expect((await inside("id -u")).stdout).toBe("65532\n");
    expect((await inside("touch /tmp/file")).stderr).toContain("Read-only file system");
    expect([await may("patch", "customresourcedefinitions"), await may("create", "pods")]).toEqual([false, true]);
  });

  test("the leader's metrics and logs tell what it has done, and the standby's that it waits", async () => {
    const lead = await leader();
    const metrics = await metricsOf(lead);
    const created = (await writes()).filter(({ method, status }) => method === "PUT" && status === 201);
    for (const line of [
      "slipway_leader 1",
      `slipway_arm_requests_total{method="PUT",status="201"} ${created.length}`,
      'slipway_resources{group="containerinstance.azure.com",kind="ContainerGroup",condition="Healthy",status="True"} 1',
      'slipway_queue_depth{controller="ray-services"} 0',
    ])
      expect(metrics.split("\n")).toContain(line);
    expect(metrics).toMatch(/^slipway_reconciles_total\{controller="azure",result="success"\} [1-9]/m);
    expect(metrics).toMatch(/^slipway_arm_budget_remaining\{subscription="[\w-]{36}",class="writes"\} [1-9]/m);
    const standby = (await operators()).find(({ metadata }) => metadata.name !== lead);
    expect(await metricsOf(standby.metadata.name)).toMatch(/^slipway_leader 0$/m);

    const lines = (await stack.kubectl("logs", "-n", SYSTEM, lead)).trim().split("\n");
    expect(lines.map((line) => JSON.parse(line))).toContainEqual(
      expect.objectContaining({ level: "info", msg: "Leading" }),
    );
  });

  test("killing the leader among its writes hands over, and none is made twice", async () => {
    const groups = Array.from({ length: 40 }, (_, index) => resourceGroup(`handed-${index}`));
    const containers = ["a", "b", "c"].map((name) => containerGroup(`handed-${name}`, "quickstart"));
    const handed = async () => (await writes()).map(({ path }) => path).filter((path) => path.includes("/handed-"));
    await inAzure("azure", "fault", "add", "--latency", "4s", "--method", "PUT");
    const [before, pid] = [await holder(), await processOf(await leader())];
    const applying = stack.apply(...containers, ...groups);
    const inFlight = async () => (await stack.get(containers[0]))?.status?.slipway?.intent;
    await expect.poll(inFlight, { interval: 50 }).toBeDefined();
    await sleep(500);
    process.kill(pid, "SIGKILL");
    await applying;
    // Azure carries out what was on its way, though nobody is left to hear the reply.
    await expect.poll(async () => (await handed()).length).toBeGreaterThan(0);
    await inAzure("azure", "fault", "clear");

    for (const object of [...containers, ...groups]) await becomes(object, "Ready");
    expect(await holder()).not.toBe(before);
    const paths = await handed();
    expect([paths.length, new Set(paths).size]).toEqual([43, 43]);
    await stack.kubectl("delete", "containergroups", ...containers.map(({ metadata }) => metadata.name));
  });

  test("a leader that cannot renew stops writing before its lease can lapse, and goes on once it can", async () => {
    const role = JSON.parse(await stack.kubectl("get", "role", "slipway", "-n", SYSTEM, "-o", "json"));
    const allow = (rules) =>
      stack.kubectl("patch", "role", "slipway", "-n", SYSTEM, "--type=merge", "-p", JSON.stringify({ rules }));
    const [before, lead] = [await holder(), await leader()];
    await allow(role.rules.filter(({ resources }) => !resources.includes("leases")));
    await expect.poll(() => metricsOf(lead)).toMatch(/^slipway_leader 0$/m);
    const { renewTime, leaseDurationSeconds } = (await leaseOf()).spec;
    const stoppedAfter = Date.now() - Date.parse(renewTime);

    const unseen = resourceGroup("unseen");
    await stack.apply(unseen);
    await expect.poll(() => stack.kubectl("logs", "-n", SYSTEM, lead)).toMatch(/unseen.*Nothing is written until/);
    expect((await stack.get(unseen)).metadata.finalizers).toBeUndefined();
    expect((await writes()).filter(({ path }) => path.endsWith("/unseen"))).toEqual([]);
    expect(stoppedAfter).toBeLessThan(leaseDurationSeconds * 1000);

    await stack.kubectl(
      "delete",
      "pod",
      "-n",
      SYSTEM,
      (await operators()).find(({ metadata }) => metadata.name !== lead).metadata.name,
    );
    await allow(role.rules);
    await becomes(unseen, "Ready");
    expect(await holder()).toBe(before);
  });

  test("a leader that is asked to stop records its write, and gives up the lease", async () => {
    const slow = containerGroup("slow", "quickstart");
    await inAzure("azure", "fault", "add", "--latency", "4s", "--method", "PUT", "--times", "1");
    const lead = await leader();
    const pid = await processOf(lead);
    await stack.apply(slow);
    await expect.poll(async () => (await stack.get(slow)).status?.slipway?.intent, { interval: 50 }).toBeDefined();
    const leases = spawn(
      "kubectl",
      ["get", "--raw", `/apis/coordination.k8s.io/v1/namespaces/${SYSTEM}/leases?watch=true`],
      { env: await stack.env() },
    );
    onTestFinished(() => void leases.kill());
    let seen = "";
    leases.stdout.on("data", (chunk) => (seen += chunk));
    process.kill(pid, "SIGTERM");

    const released = () =>
      seen
        .split("\n")
        .slice(0, -1)
        .some((line) => !JSON.parse(line).object.spec.holderIdentity);
    await expect.poll(released, { interval: 20 }).toBe(true);
    const { intent, applied, operation } = (await stack.get(slow)).status.slipway;
    expect([intent, applied ?? operation]).toEqual([undefined, expect.anything()]);
    await becomes(slow, "Healthy");
    expect((await writes()).filter(({ path }) => path.endsWith("/slow"))).toHaveLength(1);
    await stack.kubectl("delete", "containergroup", "slow");
  });

  test("workloads find each other by name and keep their files, through a restart of the local Azure", async () => {
    const place = { resourceGroupName: "quickstart-apps", containerAppEnvironmentIdRef: { name: "quickstart" } };
    const caller = app("caller", { ...place, ingress: WEB, template: template({}, { minReplicas: 1 }) });
    const azureFile = { shareName: "notes", storageAccountName: "account", storageAccountKey: "key" };
    const writer = containerGroup("writer", "quickstart", {
      volumes: [{ name: "notes", azureFile }],
      containers: [
        container("main", {
          ...shell("echo run >> /notes/runs; sleep 9999"),
          volumeMounts: [{ name: "notes", mountPath: "/notes" }],
        }),
      ],
    });
    await stack.apply(caller, writer);
    for (const object of [caller, writer]) await becomes(object, "Healthy");
    const within = async (name, ...command) =>
      (
        await stack.tryKubectl([
          "exec",
          "-n",
          "slipway-azure",
          (await workloads(name))[0].metadata.name,
          "--",
          ...command,
        ])
      ).stdout;
    const uids = async () =>
      [...(await workloads("caller")), ...(await workloads("hello"))].map(({ metadata }) => metadata.uid);
    const [running, written] = [await uids(), await writes()];

    await stack.kubectl("delete", "pod", "-n", "slipway-azure", "-l", "app.kubernetes.io/component=local-azure");
    for (const host of ["hello-app", "hello.westeurope.azurecontainer.localhost"])
      await expect
        .poll(() => within("caller", "wget", "-qO-", `http://${host}/`), SLOW)
        .toContain("Hello from a container");
    expect(await within("caller", "nslookup", "kubernetes.default.svc.cluster.local")).toContain("10.96.0.1");
    expect([await uids(), await writes()]).toEqual([running, written]);

    await stack.kubectl("delete", "pod", "-n", "slipway-azure", (await workloads("writer"))[0].metadata.name);
    await expect.poll(() => within("writer", "cat", "/notes/runs").catch(() => "")).toBe("run\nrun\n");
  });

  test("limited to a namespace and some kinds, it runs Ray and a container group there and can touch no other", async () => {
    const team = { namespace: "team" };
    const [group, own, outside] = [
      resourceGroup("team", team),
      containerGroup("own", "team", {}, team),
      resourceGroup("outside"),
    ];
    await stack.kubectl("create", "namespace", "team");
    const apis = ["ray", "ContainerGroup", "resourcegroups.resources.azure.com"];
    await succeeds(install({ ...LOCAL, apis, namespaces: ["team"], replicas: 1 }));
    await buildCondaImage(RAY_IMAGE);
    await stack.slipway("image", "ray");
    const small = { rayStartParams: { "num-cpus": "1", "object-store-memory": "100000000" }, template: podOf() };
    const ray = rayCluster("ray", clusterSpec({ workerGroupSpecs: [workers("small", 1, small)] }, small), team);
    await stack.apply(outside, group, own, ray);
    for (const object of [own, ray]) await becomes(object, "Healthy");
    const [head] = await rayPods(stack, ray, "head");
    const count = "import ray; ray.init('auto'); print(len([node for node in ray.nodes() if node['Alive']]))";
    const nodes = () => stack.kubectl("exec", "-n", "team", head.metadata.name, "--", "python", "-c", count);
    await expect.poll(nodes, SLOW).toBe("2\n");
    await stack.kubectl("delete", "raycluster", "ray", "-n", "team");

    expect((await stack.get(outside)).status).toBeUndefined();
    const asked = [
      ["list", "secrets", "-n", "team"],
      ["list", "secrets", "-n", "default"],
      ["create", "pods", "-n", "default"],
      ["patch", "containerapps.containerapp.azure.upbound.io"],
    ];
    expect(await Promise.all(asked.map((what) => may(...what)))).toEqual([true, false, false, false]);
    expect(await stack.kubectl("logs", "-n", SYSTEM, await leader())).not.toMatch(/forbidden|may not/);
    await stack.kubectl("delete", "resourcegroups.resources.azure.com", "outside");
  }, 900_000);

  test("uninstalling deletes no CRD and nothing in Azure, and a new install writes nothing", async () => {
    const [written, [pod]] = [await writes(), await workloads("hello")];
    await succeeds(release("uninstall slipway", undefined, "--wait"));
    expect(await crdNames()).toHaveLength(defaultKinds.length);
    expect(await operators()).toEqual([]);

    await succeeds(install({ ...LOCAL, replicas: 1 }));
    const read = async () => (await requests()).filter(({ path }) => path.endsWith("/hello")).length;
    const before = await read();
    await expect.poll(read, SLOW).toBeGreaterThan(before + 1);
    expect(await writes()).toEqual(written);
    expect((await workloads("hello"))[0].metadata.uid).toBe(pod.metadata.uid);
  });

  test("with workload identity, the pod has a token that names its ServiceAccount to Entra", async () => {
    const azure = { subscriptionId: "s", tenantId: "t", clientId: "c", workloadIdentity: true };
    await succeeds(install({ azure, apis: ["ray"], replicas: 1 }));
    const script = 'cat "$AZURE_FEDERATED_TOKEN_FILE"';
    const token = await stack.kubectl(
      "exec",
      "-n",
      SYSTEM,
      (await operators())[0].metadata.name,
      "--",
      "sh",
      "-c",
      script,
    );
    expect(decodeJwt(token)).toMatchObject({
      aud: ["api://AzureADTokenExchange"],
      sub: `system:serviceaccount:${SYSTEM}:slipway`,
    });
  });
});
