import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { deployments } from "../../../src/kube/api/deployment.ts";
import { leases } from "../../../src/kube/api/object.ts";
import { ignoreNotFound } from "../../../src/kube/client.ts";
import { connectionFromKubeconfig } from "../../../src/kube/connection.ts";
import { withLock } from "../../../src/take-over/lock.ts";
import { FORMAT, Records } from "../../../src/take-over/record.ts";
import { rendered } from "../../support/chart.ts";
import { byHand, envtest } from "../../support/envtest.ts";
import { container, containerGroup, resourceGroup, secret } from "../../support/manifests.ts";
import { needs, REFERENCE } from "../../support/prerequisites.ts";
import { succeeds } from "../../support/stack.ts";
import { create } from "../../support/upstream-operators.ts";

// test/long/take-over.test.ts runs the command beside real operators. No pod runs here.
const SYSTEM = "slipway-system";
const { stack, operator, environment } = envtest({ operator: false, namespaces: [SYSTEM] });
const run = async (...args) => stack.cli(args, { env: await stack.env() });

/** Gives each Deployment the status that it would have once its pods had started or gone. */
function standInForPods() {
  const { admin } = environment();
  const update = async () => {
    for (const deployment of await admin.list(deployments)) {
      const { replicas } = deployment.spec;
      const counts = { replicas, readyReplicas: replicas, availableReplicas: replicas };
      const status = { observedGeneration: deployment.metadata.generation, ...counts };
      // The test may have deleted the Deployment since it was listed.
      await ignoreNotFound(admin.replaceStatus(deployments, deployment, status));
    }
  };
  let finished = false;
  const updating = (async () => {
    while (!finished) await update().then(() => sleep(300));
  })();
  onTestFinished(() => {
    finished = true;
    return updating;
  });
}

test("plan --cluster shows a rotated Secret and a removed field as the operator would write them, and no value", async () => {
  const environmentVariables = [{ name: "PASSWORD", secureValue: { name: "password", key: "value" } }];
  const web = containerGroup("web", "live", { containers: [container("main", { environmentVariables })] });
  await operator.start(byHand(stack));
  await stack.apply(
    secret("password", { value: "first-sesame" }),
    resourceGroup("live", {}, { tags: { a: "1" } }),
    web,
  );
  await expect.poll(() => stack.condition(web, "Ready")).toMatchObject({ status: "True" });
  await operator.stop();
  expect((await run("plan", "--cluster", "--detailed-exitcode")).code).toBe(0);

  await stack.apply(secret("password", { value: "second-sesame" }), resourceGroup("live"));
  const { length } = await stack.requests();
  const output = await succeeds(run("plan", "--cluster", "--json"));
  expect(JSON.parse(output)).toMatchObject([
    { name: "live", namespace: "default", action: "update", changes: [{ path: "tags.a", to: null }] },
    { name: "web", action: "update", changes: [{ path: expect.stringContaining("PASSWORD") }] },
  ]);
  expect(output).not.toContain("sesame");
  expect(new Set((await stack.requests()).slice(length).map(({ method }) => method))).toEqual(new Set(["GET"]));
  expect([(await run("plan")).code, (await run("plan", "--cluster", "examples/aks")).code]).toEqual([2, 2]);
});

test("a record that is too large for one Secret is kept whole, and leaves no part behind", async () => {
  const records = new Records(environment().admin, SYSTEM);
  const count = async () =>
    (await stack.kubectl("get", "secrets", "-n", SYSTEM, "-l", "slipway.dev/take-over", "-o", "name")).match(/\n/g)
      ?.length ?? 0;
  const record = { format: FORMAT, id: "aso", objects: { a: [randomBytes(2_000_000).toString("base64")] } };
  await records.write(record);
  expect([(await records.read("aso")).objects.a[0] === record.objects.a[0], await count()]).toEqual([true, 4]);
  await records.write({ ...record, format: FORMAT + 1, objects: {} });
  expect(await count()).toBe(2);
  await expect(records.read("aso")).rejects.toThrow("Upgrade Slipway");
  await records.delete("aso");
  expect(await count()).toBe(0);
});

test("a second run is refused while the first lives, and waits for the Lease of one that was killed", async () => {
  const chart = await rendered({ installCrds: false, replicas: 0, apis: ["aso", "capz"] });
  await stack.apply(chart.find(({ kind }) => kind === "Deployment"));
  const connection = await connectionFromKubeconfig(stack.kubeconfig);
  const name = { namespace: SYSTEM, name: "slipway-take-over" };
  const holdBy = (holderIdentity) => environment().admin.patch(leases, name, { spec: { holderIdentity } });
  await withLock({ connection, namespace: SYSTEM, note: () => {} }, async (kube) => {
    const [second, dry] = await Promise.all([
      run("take-over", "--undo", "--yes"),
      run("take-over", "--undo", "--dry-run"),
    ]);
    expect([second.code, dry.code]).toEqual([1, 0]);
    expect(second.stderr).toContain("Another take-over is running");

    const write = () => kube.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: name });
    await write();
    await holdBy("a-run-that-is-then-killed");
    await expect.poll(() => write().catch(String)).toContain("could not be renewed");
  });
  const next = await run("take-over", "--undo", "--yes");
  expect(next).toMatchObject({ code: 0, stderr: expect.stringContaining("Waiting for Lease") });
  expect((await run("take-over", "--undo", "--yes")).stderr).not.toContain("Waiting");
}, 120_000);

test(
  "CAPZ's objects change hands whole, and its CRDs keep clusterctl's label and lose their owner",
  needs("reference"),
  async () => {
    standInForPods();
    const folder = join(REFERENCE, "capz/crds");
    const crds = readdirSync(folder)
      .filter((file) => file.startsWith("infra"))
      .map((file) => parse(readFileSync(join(folder, file), "utf8")));
    const names = crds.map(({ metadata }) => metadata.name);
    const { uid } = JSON.parse(await stack.kubectl("get", "namespace", SYSTEM, "-o", "json")).metadata;
    const labels = { "clusterctl.cluster.x-k8s.io/move": "", "app.kubernetes.io/managed-by": "Helm" };
    for (const { metadata } of crds)
      Object.assign(metadata, {
        labels,
        ownerReferences: [{ apiVersion: "v1", kind: "Namespace", name: SYSTEM, uid }],
      });
    await stack.kubectl("delete", "crd", "--ignore-not-found", ...names);
    await create(stack, ...crds);
    await stack.kubectl("wait", "--for=condition=Established", "crd", ...names);
    await stack.kubectl("create", "deployment", "capz-controller-manager", "--image=capz:v1.26.0");
    const chart = await rendered({ installCrds: false, replicas: 0, apis: ["aso", "capz"] });
    await stack.apply(chart.find(({ kind }) => kind === "Deployment"));
    const objects = parseAllDocuments(readFileSync("examples/aks/cluster.yaml", "utf8")).map((it) => it.toJS());
    await stack.apply(...objects);

    const stored = async () =>
      (await Promise.all(objects.map((object) => stack.get(object)))).map(({ metadata: { uid, generation }, spec }) => [
        uid,
        generation,
        spec,
      ]);
    const replicas = () => stack.kubectl("get", "deployments", "-A", "-o", "jsonpath={.items[*].spec.replicas}");
    const installed = async () => JSON.parse(await stack.kubectl("get", "crd", names[0], "-o", "json"));
    const before = await stored();
    expect(await succeeds(run("take-over", "--yes"))).toMatch(
      /^Cluster API Azure v1.26.0\n.*move +AzureASOManagedControlPlane\/demo/s,
    );
    const { metadata, spec } = await installed();
    expect([await stored(), await replicas(), metadata.ownerReferences]).toEqual([before, "0 2", undefined]);
    expect(spec.versions[0].schema.openAPIV3Schema.title).toBe("Served by Slipway");
    expect(Object.keys(labels).filter((label) => label in metadata.labels)).toEqual([
      "clusterctl.cluster.x-k8s.io/move",
    ]);

    await succeeds(run("take-over", "--undo", "--yes"));
    expect([await stored(), await replicas()]).toEqual([before, "1 0"]);
    expect(await installed()).toMatchObject({ metadata: { labels }, spec: crds[0].spec });

    await stack.kubectl("delete", "deployment", "capz-controller-manager");
    expect((await run("take-over", "--yes")).stderr).toContain("give --already-stopped");
    await succeeds(run("take-over", "--yes", "--already-stopped"));
    expect([await stored(), await replicas()]).toEqual([before, "2"]);
    for (const args of [
      ["delete", "crd", names[0]],
      ["patch", "crd", names[0], "--type=merge", "-p", JSON.stringify({ spec: crds[0].spec })],
      ["create", "deployment", "renamed", "--image=example.org/cluster-api-azure-controller:v2"],
    ])
      expect((await stack.tryKubectl(args)).stderr).toContain("take-over --undo");
    await stack.kubectl("create", "deployment", "unrelated", "--image=example.org/unrelated");
    await succeeds(run("crds", "--install", "--apis", "capz"));
  },
);
