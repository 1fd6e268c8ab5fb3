import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, test } from "vitest";
import { configMaps, crds, secrets } from "../../../src/kube/api/object.ts";
import { ignoreNotFound, KubeClient } from "../../../src/kube/client.ts";
import { connectionFromKubeconfig } from "../../../src/kube/connection.ts";
import { aksExample } from "../../support/aks-example.ts";
import { byHand, envtest } from "../../support/envtest.ts";

/**
 * These tests replay `clusterctl move` step by step against the real API server. The steps are from
 * kubernetes-sigs/cluster-api, cmd/clusterctl/client/cluster/objectgraph.go and mover.go.
 */
const { stack, operator } = envtest({ operator: false });
const CLUSTERCTL = "clusterctl.cluster.x-k8s.io";
const POLICY = "serviceoperator.azure.com/reconcile-policy";
let kube;

beforeAll(async () => {
  kube = new KubeClient(await connectionFromKubeconfig(join(stack.home, "cluster/kubeconfig")));
});

const writes = async () =>
  (await stack.requests())
    .filter(({ method }) => !["GET", "POST"].includes(method))
    .map(({ method, path }) => `${method} ${path}`);
const read = ({ resource, object }) => kube.get(resource, object.metadata);
const setPaused = (name, paused) =>
  stack.kubectl("patch", "cluster", name, "--type=merge", "-p", JSON.stringify({ spec: { paused } }));

/** What clusterctl would move with a Cluster: the objects of labelled kinds below it, each after all of its owners. */
async function moveSequence(name) {
  const labelled = (await kube.list(crds, undefined, CLUSTERCTL)).map(({ spec: { group, names, versions } }) => ({
    apiVersion: `${group}/${versions.find(({ storage }) => storage).name}`,
    ...names,
    namespaced: true,
  }));
  const found = [];
  for (const resource of [...labelled, secrets, configMaps])
    for (const object of await kube.list(resource, "default")) found.push({ resource, object });
  const sequence = found.filter(({ object }) => object.kind === "Cluster" && object.metadata.name === name);
  const isPlaced = ({ uid }) => sequence.some(({ object }) => object.metadata.uid === uid);
  const isNext = ({ object: { metadata } }) => !isPlaced(metadata) && metadata.ownerReferences?.every(isPlaced);
  while (found.some(isNext)) sequence.push(...found.filter(isNext));
  return sequence;
}

async function pauseForMove(name) {
  await setPaused(name, true);
  const blocks = ({ object }) => object.metadata.annotations?.[`${CLUSTERCTL}/block-move`];
  await expect.poll(async () => (await moveSequence(name)).filter(blocks)).toEqual([]);
  return moveSequence(name);
}

/** Leaves the operator time to act before the finalizers go, and returns what it changed in that time. */
async function deleteForMove(node) {
  const { resource, object } = node;
  const annotations = { [`${CLUSTERCTL}/delete-for-move`]: "" };
  await ignoreNotFound(
    kube.patch(resource, object.metadata, [{ op: "add", path: "/metadata/annotations", value: annotations }]),
  );
  await kube.delete(resource, object.metadata);
  const before = await read(node);
  if (!before) return [];
  await sleep(400);
  const after = await read(node);
  await ignoreNotFound(kube.patch(resource, object.metadata, { metadata: { finalizers: [] } }));
  const marks = (one) => JSON.stringify([one?.metadata.annotations, one?.metadata.finalizers]);
  return resource.apiVersion.includes("cluster.x-k8s.io") && marks(before) !== marks(after) ? [resource.kind] : [];
}

async function provisioned(name) {
  const objects = aksExample(name);
  const embedded = objects.flatMap(({ spec }) => spec.resources ?? []);
  await stack.apply(...objects);
  await settled(embedded);
  return embedded;
}

async function settled(embedded) {
  await expect.poll(async () => (await stack.get(embedded[3]))?.status?.agentPoolProfiles).toBeDefined();
  await expect.poll(async () => (await stack.get(embedded[3])).spec.agentPoolProfiles).toBeUndefined();
  for (const object of embedded) {
    await expect.poll(async () => (await stack.get(object))?.metadata.annotations?.[POLICY]).toBeUndefined();
    await expect.poll(() => stack.condition(object, "Ready")).toMatchObject({ status: "True" });
  }
}

test("clusterctl move carries an AKS cluster's objects away and back with no write to Azure", async () => {
  await operator.start(byHand(stack));
  const embedded = await provisioned("moved");
  const before = await writes();
  const sequence = await pauseForMove("moved");
  const kinds = [...aksExample("moved"), ...embedded].map(({ kind }) => kind);
  expect(sequence.map(({ resource }) => resource.kind)).toEqual(expect.arrayContaining(kinds));

  const touched = [];
  for (const node of sequence.toReversed()) touched.push(...(await deleteForMove(node)));
  for (const node of sequence) await expect.poll(() => read(node)).toBeUndefined();
  expect([touched, await writes()]).toEqual([[], before]);

  // The same API server stands for the target, with an operator that remembers nothing.
  await operator.stop();
  await stack.kubectl("delete", "secret", "slipway-hash-key", "-n", "slipway-system");
  await operator.start(byHand(stack));
  const uids = new Map();
  for (const { resource, object } of sequence) {
    const { uid, resourceVersion, ownerReferences, ...rest } = object.metadata;
    const metadata = {
      ...rest,
      ownerReferences: ownerReferences?.map((owner) => ({ ...owner, uid: uids.get(owner.uid) })),
    };
    const copy = { ...object, apiVersion: resource.apiVersion, kind: resource.kind, metadata };
    const made = await kube
      .create(resource, copy)
      .catch((error) => (error.status === 409 ? read({ resource, object }) : Promise.reject(error)));
    await kube.patch(resource, metadata, { metadata: { managedFields: metadata.managedFields } });
    uids.set(uid, made.metadata.uid);
  }
  await setPaused("moved", false);
  await settled(embedded);
  expect(await writes()).toEqual(before);
});

test("what a move leaves behind is collected with its resources left in Azure", async () => {
  await operator.start(byHand(stack));
  const embedded = await provisioned("partly");
  const before = await writes();
  const sequence = await pauseForMove("partly");
  for (const node of sequence.filter(({ resource }) => resource.apiVersion.startsWith("cluster.x-k8s.io/")).reverse())
    await deleteForMove(node);
  for (const object of embedded) await expect.poll(() => stack.get(object)).toBeUndefined();
  expect(await writes()).toEqual(before);
});
