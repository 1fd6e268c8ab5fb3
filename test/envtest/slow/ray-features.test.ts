import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { rsaCertificate } from "../../support/cert-manager.ts";
import { envtest, SERVICE_ACCOUNTS } from "../../support/envtest.ts";
import { clusterSpec, podOf, rayCluster, rayPods, workers } from "../../support/ray.ts";

/** No pod runs here, and the operator has only the rights that the chart gives it. */
const { stack, operator } = envtest({
  controllers: [SERVICE_ACCOUNTS],
  azure: false,
  operator: { flags: ["--apis=ray"] },
});

const clusterWith = (name, spec) => rayCluster(name, clusterSpec({ workerGroupSpecs: [workers("g", 1)], ...spec }));
const named = (apiVersion, kind) => (name) => ({ apiVersion, kind, metadata: { name } });
const [secret, claim] = [named("v1", "Secret"), named("v1", "PersistentVolumeClaim")];
const policy = named("networking.k8s.io/v1", "NetworkPolicy");
const patch = ({ kind, metadata }, change, ...flags) =>
  stack.kubectl("patch", kind, metadata.name, "--type=merge", "-p", JSON.stringify(change), ...flags);
const setStatus = (pod, status) => patch({ ...pod, kind: "Pod" }, { status }, "--subresource=status");
const count = (object) => async () => (await rayPods(stack, object)).length;
const health = (object) => () => stack.condition(object, "Healthy");
const files = async (name) =>
  Object.fromEntries(Object.entries((await stack.get(secret(name))).data).map(([key, value]) => [key, atob(value)]));
const certificate = async (name) => new X509Certificate((await files(name))["tls.crt"]);
const version = ({ metadata }) => Number(metadata.resourceVersion);
const tlsOptions = { enabled: true };

test("a cluster that uses no optional feature causes no request about them", async () => {
  const requests = async () =>
    (await stack.kubectl("get", "--raw", "/metrics"))
      .split("\n")
      .filter((line) => /^apiserver_(request_total|longrunning)/.test(line))
      .filter((line) => /resource="(networkpolicies|persistentvolumeclaims|secrets)"/.test(line));
  const [before, object] = [await requests(), clusterWith("plain", {})];
  await stack.apply(object);
  await expect.poll(count(object)).toBe(2);
  expect(await requests()).toEqual(before);
});

describe.concurrent("a RayCluster", () => {
  test("with TLS gets its Secrets before its pods, and each pod's address in its certificate", async ({ expect }) => {
    const object = clusterWith("tls", { tlsOptions });
    await stack.apply(object);
    await expect.poll(count(object)).toBe(2);
    const [worker] = await rayPods(stack, object, "worker");
    expect(version(await stack.get(secret("ray-worker-secret-tls")))).toBeLessThan(version(worker));
    await setStatus(worker, { podIP: "10.1.2.3" });
    const annotations = async () => (await rayPods(stack, object, "worker"))[0].metadata.annotations;
    await expect.poll(annotations).toHaveProperty(["slipway.dev/certificate-expires"]);

    const { uid } = (await stack.get(object)).metadata;
    const names = [`tls-ca-secret-${uid.slice(0, 8)}`, "ray-head-secret-tls", "ray-worker-secret-tls"];
    const [authority, ofHead, ofWorker] = await Promise.all(names.map(certificate));
    expect([ofWorker.checkIP("10.1.2.3"), ofHead.checkIP("10.1.2.3")]).toEqual(["10.1.2.3", undefined]);
    expect([ofHead, ofWorker].map((one) => one.verify(authority.publicKey))).toEqual([true, true]);
    const said = JSON.stringify([await stack.get(object), await stack.events(object)]);
    const log = readFileSync(join(stack.home, "logs/operator.log"), "utf8");
    for (const name of names) {
      const { metadata, data } = await stack.get(secret(name));
      expect([metadata.ownerReferences[0].uid, atob(data["ca.crt"])]).toEqual([uid, authority.toString()]);
      for (const form of [data["tls.key"], atob(data["tls.key"]).split("\n")[2]])
        expect(said + log).not.toContain(form);
    }

    await stack.kubectl("delete", "secret", names[0]);
    await patch(object, { spec: { rayVersion: "2.52.1" } });
    await expect.poll(() => stack.events(object)).toContainEqual(expect.stringMatching(/^MTLSAuthorityReplaced/));
    await expect.poll(async () => (await certificate(names[2])).verify(authority.publicKey)).toBe(false);
  });

  test("keeps the authority and the keys that cert-manager made for it under KubeRay", async ({ expect }) => {
    const object = clusterWith("taken", { suspend: true });
    await stack.apply(object);
    const { uid } = (await stack.get(object)).metadata;
    const issuer = rsaCertificate({ name: "ray-ca-taken", days: 3650 });
    const ofHead = rsaCertificate({ name: "head", days: 10, issuer, address: "127.0.0.1" });
    const made = (name, certificateName, { cert, key }) => ({
      ...secret(name),
      metadata: { name, annotations: { "cert-manager.io/certificate-name": certificateName } },
      type: "kubernetes.io/tls",
      stringData: { "tls.crt": cert, "tls.key": key, "ca.crt": issuer.cert },
    });
    await stack.apply(
      made(`taken-ca-secret-${uid.slice(0, 8)}`, "ray-ca-certificate-taken", issuer),
      made("ray-head-secret-taken", "ray-head-cert-taken", ofHead),
    );
    await patch(object, { spec: { suspend: false, tlsOptions } });
    await expect.poll(count(object)).toBe(2);
    expect(await files("ray-head-secret-taken")).toMatchObject({ "tls.key": ofHead.key, "ca.crt": issuer.cert });
    for (const type of ["head", "worker"]) {
      const renewed = await certificate(`ray-${type}-secret-taken`);
      expect(renewed.checkIssued(new X509Certificate(issuer.cert))).toBe(true);
      expect(Date.parse(renewed.validTo)).toBeGreaterThan(Date.now() + 365 * 86_400_000);
    }
    expect((await stack.get(secret("ray-head-secret-taken"))).metadata.ownerReferences).toMatchObject([{ uid }]);
    await expect
      .poll(() => stack.events(object))
      .toContainEqual(expect.stringContaining("Delete the Certificate ray-head-cert-taken"));
  });

  test.for([
    ["secret", { tlsOptions }, { ...secret("ray-head-secret-secret"), stringData: { a: "b" } }],
    ["policy", { networkPolicy: {} }, { ...policy("policy-head"), spec: { podSelector: {} } }],
  ])("gets no pod while its %s's name is someone else's", async ([name, spec, other], { expect }) => {
    const object = clusterWith(name, spec);
    await stack.apply(other);
    const before = await stack.get(other);
    await stack.apply(object);
    await expect.poll(health(object)).toMatchObject({ message: expect.stringContaining("was left alone") });
    expect([await count(object)(), await stack.get(other)]).toEqual([0, before]);
    await stack.kubectl("delete", other.kind, other.metadata.name);
    await expect.poll(count(object)).toBe(2);
  });

  test("is not healthy while pods from before TLS run", async ({ expect }) => {
    const object = clusterWith("late", {});
    await stack.apply(object);
    await expect.poll(count(object)).toBe(2);
    const containerStatuses = [{ name: "ray", image: "x", imageID: "", ready: true, restartCount: 0 }];
    await setStatus((await rayPods(stack, object, "head"))[0], { phase: "Running", containerStatuses });
    await patch(object, { spec: { tlsOptions } });
    await expect.poll(health(object)).toMatchObject({ status: "False", reason: "PodsWithoutTLS" });
    await patch(object, { spec: { upgradeStrategy: { type: "Recreate" } } });
    const secured = async () =>
      (await rayPods(stack, object)).map((pod) => JSON.stringify(pod).includes("RAY_USE_TLS"));
    await expect.poll(secured).toEqual([true, true]);
  });

  test("with rocksdb gets a claim, whose owner follows deletionPolicy", async ({ expect }) => {
    const object = clusterWith("rocks", { gcsFaultToleranceOptions: { backend: "rocksdb" } });
    await stack.apply(object);
    await expect.poll(count(object)).toBe(2);
    expect(await stack.get(claim("rocks-gcs-pvc"))).toMatchObject({
      metadata: { ownerReferences: [{ kind: "RayCluster", name: "rocks" }] },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    });
    const owners = async () => (await stack.get(claim("rocks-gcs-pvc"))).metadata.ownerReferences?.length ?? 0;
    const store = (storage) => patch(object, { spec: { gcsFaultToleranceOptions: { storage } } });
    await store({ deletionPolicy: "Retain", size: "2Gi" });
    await expect.poll(owners).toBe(0);
    await expect.poll(() => stack.events(object)).toContainEqual(expect.stringContaining("keeps its own size"));
    await store({ deletionPolicy: "DeleteWithCluster" });
    await expect.poll(owners).toBe(1);
    await expect(patch(object, { spec: { gcsFaultToleranceOptions: { backend: "redis" } } })).rejects.toThrow(
      "immutable",
    );
  });

  test("with rocksdb leaves a claim of the user's without an owner, whoever made it", async ({ expect }) => {
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    const [given, made] = ["given", "made"].map((name) =>
      clusterWith(name, { gcsFaultToleranceOptions: { backend: "rocksdb" } }),
    );
    const owners = (name) => async () => (await stack.get(claim(name))).metadata.ownerReferences?.length ?? 0;
    await stack.apply({ ...claim("given-gcs-pvc"), spec }, given, made);
    for (const object of [given, made]) await expect.poll(count(object)).toBe(2);
    expect([await owners("given-gcs-pvc")(), await owners("made-gcs-pvc")()]).toEqual([0, 1]);
    await patch(made, { spec: { gcsFaultToleranceOptions: { storage: { claimName: "made-gcs-pvc" } } } });
    await expect.poll(owners("made-gcs-pvc")).toBe(0);
  });

  test("has a misspelt security field kept by a client that does not validate, and gets no pod", async ({ expect }) => {
    const object = clusterWith("typo", { networkPolicy: { head: { ingressRules: [{ form: [] }] } } });
    await stack.tryKubectl(["apply", "--validate=false", "-f", "-"], JSON.stringify(object));
    await expect.poll(health(object)).toMatchObject({ message: expect.stringContaining("ingressRules[0].form") });
    expect(await count(object)()).toBe(0);
  });

  /** The steps are those of Kueue's pkg/controller/jobs/raycluster: Suspend, RunWithPodSetsInfo and RestorePodSetsInfo. */
  test("is admitted, evicted and admitted again as Kueue does it", async ({ expect }) => {
    const object = clusterWith("queued", { suspend: true });
    const admit = (flavor) => {
      const template = podOf({}, { nodeSelector: { flavor }, schedulingGates: [{ name: "kueue.x-k8s.io/topology" }] });
      const groups = { headGroupSpec: { template }, workerGroupSpecs: [workers("g", 1, { template })] };
      return patch(object, { spec: { suspend: false, ...groups } });
    };
    const placed = async () =>
      (await rayPods(stack, object)).map(({ spec }) => [spec.nodeSelector.flavor, spec.schedulingGates.length]);
    await stack.apply(object);
    await expect.poll(async () => (await stack.get(object)).status?.state).toBe("suspended");
    expect(await count(object)()).toBe(0);
    await admit("spot");
    await expect.poll(placed).toEqual([
      ["spot", 1],
      ["spot", 1],
    ]);
    await expect.poll(health(object)).toMatchObject({ reason: "SchedulingGated" });

    const head = { ...(await rayPods(stack, object, "head"))[0], kind: "Pod" };
    await patch(head, { metadata: { finalizers: ["example.com/slow"] } });
    await patch(object, { spec: { suspend: true } });
    await expect.poll(() => stack.condition(object, "RayClusterSuspending")).toMatchObject({ status: "True" });
    await admit("reserved");
    await expect.poll(() => stack.condition(object, "RayClusterSuspending")).toMatchObject({ status: "True" });
    expect(await count(object)()).toBe(0);
    await patch(head, { metadata: { finalizers: null } });
    await expect.poll(placed).toEqual([
      ["reserved", 1],
      ["reserved", 1],
    ]);
  });
});

test("policies come before the pods, are put back, and go with the field even while the operator is down", async () => {
  const object = clusterWith("fenced", { networkPolicy: { worker: { egressRules: [{ ports: [{ port: 53 }] }] } } });
  await stack.apply(object);
  await expect.poll(count(object)).toBe(2);
  const policies = () => Promise.all(["fenced-head", "fenced-workers-g"].map((name) => stack.get(policy(name))));
  const made = await policies();
  expect(Math.max(...made.map(version))).toBeLessThan(Math.min(...(await rayPods(stack, object)).map(version)));

  await patch(policy("fenced-head"), { spec: { ingress: [{}] } });
  await stack.kubectl("delete", "networkpolicy", "fenced-workers-g");
  await expect.poll(async () => (await policies()).map((one) => one?.spec)).toEqual(made.map(({ spec }) => spec));

  await operator.stop();
  await stack.kubectl("delete", "raycluster", "policy");
  await patch(object, { spec: { networkPolicy: null } });
  await operator.start();
  await expect.poll(policies).toEqual([undefined, undefined]);
  await expect.poll(async () => JSON.stringify((await stack.get(object)).status)).not.toContain("NetworkPolic");
});
