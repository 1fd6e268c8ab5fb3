import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, onTestFailed, onTestFinished, test } from "vitest";
import {
  capzTemplateKinds,
  controlPlaneKind,
  infrastructureKind,
  poolKind,
} from "../../src/apis/capz/kinds/definitions.ts";
import { crdName } from "../../src/kind/crd.ts";
import { crds } from "../../src/kube/api/object.ts";
import { ADMINISTRATOR } from "../../src/local-cluster/pki.ts";
import { aksExample, inV1Beta2 } from "../support/aks-example.ts";
import { filledTemplate } from "../support/capz-templates.ts";
import { AS_UNDER_UP, envtest } from "../support/envtest.ts";
import { clusterctl, startClusterApi, startKubeadm } from "../support/peer-processes.ts";
import { CAPZ_TEMPLATES, needs, PEERS } from "../support/prerequisites.ts";
import { succeeds } from "../support/stack.ts";
import { azureWithKubeconfig, joinNode } from "../support/workload-cluster.ts";

/**
 * Core Cluster API's own manager and clusterctl judge Slipway's kinds. The first API server also stands for each AKS
 * cluster's, and the tests register its Nodes.
 */
describe("beside core Cluster API", needs("peers"), () => {
  const { stack, operator, environment } = envtest({ operator: false });
  let azure, manager, operatorOptions;

  beforeAll(async () => {
    manager = await startClusterApi(environment());
    azure = await azureWithKubeconfig(stack, await environment().pki.credentials(ADMINISTRATOR));
    const subscription = { AZURE_SUBSCRIPTION_ID: stack.settings.directory.subscription };
    operatorOptions = { ...AS_UNDER_UP, env: { ...AS_UNDER_UP.env, ...azure.env, ...subscription } };
    await operator.start(operatorOptions);
  });
  afterAll(() => azure?.close());

  /** Reads an object, and a Cluster or MachinePool in v1beta2 whichever version it was written in. */
  const read = (object, from = stack) => from.get(inV1Beta2(object));
  const conditions = (object) => async () =>
    Object.fromEntries((await read(object)).status?.conditions?.map(({ type, status }) => [type, status]) ?? []);
  const writes = async () => (await stack.requests()).filter(({ method }) => !["GET", "POST"].includes(method));

  /** Takes one contract's label off Slipway's CRDs for the rest of the test, so that only the other can be used. */
  async function withoutContract(contract) {
    const [{ admin }, label] = [environment(), `cluster.x-k8s.io/${contract}`];
    for (const { definition } of [infrastructureKind, controlPlaneKind, poolKind, ...capzTemplateKinds]) {
      const setLabel = (value) =>
        admin.patch(crds, { name: crdName(definition) }, { metadata: { labels: { [label]: value } } });
      await setLabel(null);
      onTestFinished(async () => void (await setLabel(definition.labels[label])));
    }
  }

  async function provision(objects) {
    const [cluster, machinePool] = ["Cluster", "MachinePool"].map((kind) => objects.find((one) => one.kind === kind));
    const { name } = cluster.metadata;
    onTestFailed(() => console.error(readFileSync(`${stack.home}/logs/cluster-api.log`, "utf8").slice(-6000)));
    await stack.apply(...objects);
    const providerID = await joinNode(stack, name, `${name}-0`);
    await expect
      .poll(() => read(cluster))
      .toMatchObject({
        spec: { controlPlaneEndpoint: { host: expect.stringContaining(name), port: 443 } },
        status: {
          phase: "Provisioned",
          initialization: { infrastructureProvisioned: true, controlPlaneInitialized: true },
        },
      });
    await expect
      .poll(() => read(machinePool), { timeout: 120_000 })
      .toMatchObject({
        spec: { providerIDList: [providerID] },
        status: {
          phase: "Running",
          initialization: { infrastructureProvisioned: true },
          nodeRefs: [{ name: `${name}-0` }],
          replicas: 1,
        },
      });
    return providerID;
  }

  async function expectDeletion(name, from = stack) {
    await from.kubectl("delete", "cluster", name, "--timeout=3m");
    const kinds = "cluster-api,azure,secrets";
    const left = async () => (await from.kubectl("get", kinds, "-o", "name")).split("\n");
    await expect.poll(async () => (await left()).filter((line) => line.includes(`/${name}`))).toEqual([]);
    expect((await stack.arm("GET", stack.idOf(name))).status).toBe(404);
  }

  test("the manager's network has only loopback", () => {
    const lines = readFileSync(`/proc/${manager.pid}/net/dev`, "utf8").trim().split("\n").slice(2);
    expect(lines.map((line) => line.split(":")[0].trim())).toEqual(["lo"]);
  });

  test("under the v1beta2 contract alone, a cluster is provisioned, scaled, paused and deleted", async () => {
    await withoutContract("v1beta1");
    const objects = aksExample("modern").map(inV1Beta2);
    const [cluster, infrastructure, controlPlane, machinePool, pool] = objects;
    const first = await provision(objects);
    await expect.poll(conditions(cluster), { timeout: 120_000 }).toMatchObject({
      Available: "True",
      InfrastructureReady: "True",
      ControlPlaneInitialized: "True",
      ControlPlaneAvailable: "True",
      RemoteConnectionProbe: "True",
    });
    expect((await read(cluster)).status.controlPlane.versions).toEqual([{ version: "v1.34.3" }]);
    expect((await read(controlPlane)).spec.controlPlaneEndpoint).toEqual(
      (await read(cluster)).spec.controlPlaneEndpoint,
    );

    await stack.kubectl("scale", "machinepool", machinePool.metadata.name, "--replicas=2");
    const second = await joinNode(stack, "modern", "modern-1");
    await expect
      .poll(() => read(machinePool), { timeout: 120_000 })
      .toMatchObject({ spec: { providerIDList: [first, second] }, status: { phase: "Running", replicas: 2 } });

    for (const paused of [true, false]) {
      await stack.kubectl("patch", "cluster", "modern", "--type=merge", "-p", JSON.stringify({ spec: { paused } }));
      for (const object of [infrastructure, controlPlane, pool])
        await expect.poll(conditions(object)).toMatchObject({ Paused: paused ? "True" : "False" });
    }
    await expectDeletion("modern");
  });

  test("under the v1beta1 contract alone, manifests in v1beta1 are provisioned and deleted", async () => {
    await withoutContract("v1beta2");
    await provision(aksExample("older"));
    await expectDeletion("older");
  });

  test("a ClusterClass makes a cluster from the templates, under the v1beta2 contract alone", async () => {
    await withoutContract("v1beta1");
    const [{ apiVersion, kind, metadata }, infrastructure, controlPlane, ...pool] = aksExample("classy").map(inV1Beta2);
    const templates = [infrastructure, controlPlane].map((object) => ({
      apiVersion: object.apiVersion,
      kind: `${object.kind}Template`,
      metadata: { name: "aks" },
      spec: { template: { spec: { resources: object.spec.resources } } },
    }));
    const [ofInfrastructure, ofControlPlane] = templates.map((one) => ({
      templateRef: { apiVersion: one.apiVersion, kind: one.kind, name: "aks" },
    }));
    const spec = { infrastructure: ofInfrastructure, controlPlane: ofControlPlane };
    await stack.apply(...templates, { apiVersion, kind: "ClusterClass", metadata: { name: "aks" }, spec });
    const cluster = {
      apiVersion,
      kind,
      metadata,
      spec: { topology: { classRef: { name: "aks" }, version: "v1.34.3" } },
    };
    await provision([cluster, ...pool]);
    await expect.poll(conditions(cluster)).toMatchObject({ TopologyReconciled: "True", ControlPlaneAvailable: "True" });
    await expectDeletion("classy");
    await stack.kubectl("delete", "clusterclass", "aks");
  });

  // The local Azure's nodes all have one version, and Cluster API waits for theirs to change, so Node objects stand in.
  test(
    "an upgrade through the topology of CAPZ's class reaches the control plane, and then one pool at a time",
    needs("capz", "kubeadm"),
    async () => {
      await startKubeadm(environment());
      for (const name of ["clusterclass", "topology"]) {
        const text = readFileSync(`${PEERS}/${CAPZ_TEMPLATES}/cluster-template-aks-aso-${name}.yaml`, "utf8");
        await succeeds(stack.tryKubectl(["apply", "-f", "-"], filledTemplate(text)));
      }
      const pools = ["pool0", "pool1"];
      const setNode = (pool, version) => {
        const patch = JSON.stringify({ status: { nodeInfo: { kubeletVersion: `v${version}` } } });
        return stack.kubectl("patch", "node", pool, "--subresource=status", "--type=merge", "-p", patch);
      };
      for (const pool of pools) {
        await joinNode(stack, "capz", pool, pool);
        await setNode(pool, "1.33.2");
      }
      const phases = () => stack.kubectl("get", "machinepools", "-o", "jsonpath={.items[*].status.phase}");
      await expect.poll(phases, { timeout: 120_000 }).toBe("Running Running");

      const id = `${stack.idOf("capz")}/providers/Microsoft.ContainerService/managedClusters/capz`;
      const versions = async () => {
        const { currentKubernetesVersion, agentPoolProfiles } = (await stack.arm("GET", id)).body.properties;
        return [currentKubernetesVersion, ...agentPoolProfiles.map((pool) => pool.currentOrchestratorVersion)];
      };
      const { length } = await writes();
      await stack.kubectl(
        "patch",
        "cluster",
        "capz",
        "--type=merge",
        "-p",
        '{"spec":{"topology":{"version":"v1.34.3"}}}',
      );
      await expect.poll(versions, { timeout: 120_000 }).toEqual(["1.34.3", "1.34.3", "1.33.2"]);
      await setNode("pool0", "1.34.3");
      await expect.poll(versions, { timeout: 120_000 }).toEqual(["1.34.3", "1.34.3", "1.34.3"]);
      await setNode("pool1", "1.34.3");
      const cluster = { apiVersion: "cluster.x-k8s.io/v1beta2", kind: "Cluster", metadata: { name: "capz" } };
      await expect.poll(conditions(cluster), { timeout: 120_000 }).toMatchObject({ TopologyReconciled: "True" });
      expect((await writes()).slice(length).map(({ path }) => path.split("/").at(-1))).toEqual(["capz", ...pools]);
      await stack.kubectl("delete", "cluster", "capz", "--timeout=3m");
      await stack.kubectl("delete", "clusterclass", "aks");
    },
  );

  describe("and a second management cluster", () => {
    const target = envtest({ operator: false, azure: false });

    test("clusterctl move carries a cluster there with no write to Azure, and it is deleted from there", async () => {
      await startClusterApi(target.environment());
      await target.operator.start(operatorOptions);
      const objects = aksExample("moved").map(inV1Beta2);
      const embedded = objects.flatMap(({ spec }) => spec.resources ?? []);
      await provision(objects);
      const before = await writes();

      const kubeconfigs = [`--kubeconfig=${stack.kubeconfig}`, `--to-kubeconfig=${target.stack.kubeconfig}`];
      await succeeds(clusterctl(stack.home, "move", "--namespace=default", ...kubeconfigs));
      for (const object of [...objects, ...embedded]) await expect.poll(() => read(object)).toBeUndefined();
      await expect.poll(async () => (await read(objects[0], target.stack)).status?.phase).toBe("Provisioned");
      for (const object of embedded) {
        const annotations = async () => (await read(object, target.stack)).metadata.annotations;
        await expect.poll(annotations).not.toHaveProperty(["serviceoperator.azure.com/reconcile-policy"]);
        await expect.poll(() => target.stack.condition(object, "Ready")).toMatchObject({ status: "True" });
      }
      expect(await writes()).toEqual(before);
      await expectDeletion("moved", target.stack);
    });
  });
});
