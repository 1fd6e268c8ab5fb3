import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { RAY_IMAGE } from "../../src/local-cluster/conda-image.ts";
import { buildCondaImage } from "../support/conda.ts";
import { KUBERAY_IMAGE, kuberayCrds, kuberayDeployment } from "../support/kuberay.ts";
import { BUSYBOX, container, containerGroup, resourceGroup, secret } from "../support/manifests.ts";
import { asoCrdNames } from "../support/peer-manifests.ts";
import { needs } from "../support/prerequisites.ts";
import { Stack, succeeds } from "../support/stack.ts";
import { callsTo, identityOf, SLOWLY, takeOverOn } from "../support/take-over.ts";
import { ASO_DEPLOYMENT, ASO_NAMESPACE, create, installAso, loadManager } from "../support/upstream-operators.ts";

// The real operators make running workloads, and each test goes on from where the last one ended.
const stack = new Stack();
const CRDS = asoCrdNames(`resourcegroups.resources containergroups.containerinstance
  userassignedidentities.managedidentity virtualnetworks.network virtualnetworkssubnets.network storageaccounts.storage`);
const { up, chart, run, writes, allPods, runningOperators, killedAtEachStep, leftBehind } = takeOverOn(
  stack,
  "kuberay|azureserviceoperator",
  ["aso", "storageaccounts.storage.azure.com", "ray"],
);

const aso = (type, name, spec) => {
  const [group, version, kind] = type.split("/");
  return {
    apiVersion: `${group}.azure.com/${version}`,
    kind,
    metadata: { name },
    spec: { owner: { name: "shop" }, ...spec },
  };
};
const location = "westeurope";
const password = { name: "PASSWORD", secureValue: { name: "password", key: "value" } };
const web = containerGroup("web", "shop", {
  containers: [container("main", { environmentVariables: [password] })],
  operatorSpec: { configMapExpressions: [{ name: "web", key: "id", value: "self.status.id" }] },
});
const network = aso("network/v1api20201101/VirtualNetwork", "net", {
  location,
  addressSpace: { addressPrefixes: ["10.0.0.0/16"] },
});
const OBJECTS = [
  resourceGroup("shop", {}, { tags: { team: "blue" } }),
  web,
  network,
  aso("network/v1api20201101/VirtualNetworksSubnet", "inner", { owner: { name: "net" }, addressPrefix: "10.0.0.0/24" }),
  aso("managedidentity/v1api20181130/UserAssignedIdentity", "mine", { location }),
  aso("storage/v1api20210401/StorageAccount", "shopfiles", {
    location,
    kind: "StorageV2",
    sku: { name: "Standard_LRS" },
    operatorSpec: { secrets: { key1: { name: "files", key: "key" } } },
  }),
];
const greeter = { apiVersion: "ray.io/v1", kind: "RayService", metadata: { name: "greeter" } };

const isReady = async (object) => (await stack.condition(object, "Ready"))?.status === "True";
const allReady = () => vi.waitUntil(async () => (await Promise.all(OBJECTS.map(isReady))).every(Boolean), SLOWLY);
const answers = async () => (await stack.kubectl("logs", "client")).trim().split("\n");

/** Returns all that must be the same whoever serves the objects. */
async function state() {
  const objects = await Promise.all([...OBJECTS, greeter].map((object) => stack.get(object)));
  const exported = [await stack.api("/api/v1/namespaces/default/configmaps/web"), await stack.get(secret("files", {}))];
  const pods = (await allPods()).filter(
    ({ metadata: { name, namespace } }) => name.startsWith("greeter") || namespace === "slipway-azure",
  );
  return {
    objects: objects.map(({ metadata, spec }) => ({ uid: metadata.uid, spec })),
    exported: exported.map(({ metadata, data }) => ({ uid: metadata.uid, data })),
    ray: pods.filter(({ metadata }) => metadata.namespace === "default").map(identityOf),
    azure: pods.filter(({ metadata }) => metadata.namespace !== "default").map(identityOf),
  };
}

async function slipwayServes(before, written) {
  const adopted = async (object) => (await stack.get(object)).status.slipway !== undefined;
  await expect.poll(() => Promise.all([...OBJECTS, greeter].map(adopted)), SLOWLY).not.toContain(false);
  await allReady();
  await expect.poll(() => stack.condition(greeter, "Healthy"), SLOWLY).toMatchObject({ status: "True" });
  // Slipway compares each resource with Azure again in this time.
  await sleep(12_000);
  expect([await runningOperators(), await state(), (await writes()).slice(written)]).toEqual([["slipway"], before, []]);
  expect(await answers()).not.toContain("dropped");
}

async function upstreamServes({ azure, ...before }) {
  const version = async (object) =>
    (await stack.get(object)).metadata.annotations["serviceoperator.azure.com/operator-namespace"];
  await expect.poll(() => Promise.all(OBJECTS.map(version)), SLOWLY).toEqual(OBJECTS.map(() => ASO_NAMESPACE));
  await sleep(12_000);
  await allReady();
  expect([await runningOperators(), await state()]).toMatchObject([["azureserviceoperator", "kuberay"], before]);
  expect(await leftBehind()).toBeNull();
  expect(await answers()).not.toContain("dropped");
}

describe("beside the real ASO and KubeRay", needs("root", "aso", "kuberayManager"), () => {
  beforeAll(async () => {
    await up();
    await stack.slipway("image", "load", await buildCondaImage(RAY_IMAGE));
    await loadManager(stack, "kuberay/manager", KUBERAY_IMAGE);
    await create(stack, ...kuberayCrds(), ...kuberayDeployment(1));
    await installAso(stack, CRDS);
    await stack.kubectl("apply", "-f", "examples/ray");
    await stack.apply(secret("password", { value: "open-sesame" }), ...OBJECTS);
    await allReady();
    await stack.kubectl("wait", "--for=condition=Ready", "rayservice/greeter", "--timeout=300s");
    await stack.kubectl(
      "run",
      "client",
      `--image=${BUSYBOX}`,
      "--command",
      "--",
      "sh",
      "-c",
      callsTo("http://greeter-serve-svc:8000/"),
    );
  }, 1_200_000);
  afterAll(() => stack.destroy());

  test("plan --cluster finds that Azure has what ASO's objects say, and a change that someone made there", async () => {
    const { length } = await writes();
    const changes = async () =>
      JSON.parse(await succeeds(run("plan", "--cluster", "--json"))).map(({ name, changes }) => [
        name,
        changes.map(({ path }) => path),
      ]);
    expect(Object.fromEntries(await changes())).toEqual(
      Object.fromEntries(OBJECTS.map(({ metadata }) => [metadata.name, []])),
    );
    expect(await writes()).toHaveLength(length);
    await stack.arm("PATCH", stack.idOf("shop"), { tags: { team: "red" } });
    expect(await changes()).toContainEqual(["shop", ["tags.team"]]);
  });

  test("take-over names each thing that is in its way, and changes nothing", async () => {
    const refusal = async (...flags) => {
      const { code, stderr } = await run("take-over", ...flags);
      expect(code, stderr).toBe(1);
      return stderr;
    };
    expect(await refusal("--yes")).toContain("Install its chart first");
    await chart({ apis: ["aso", "ray"], env: { DEFAULT_RECONCILE_POLICY: "skip" } });
    expect(await refusal("--yes")).toMatch(
      /StorageAccount\/shopfiles in default: .* chart's apis.*DEFAULT_RECONCILE_POLICY "manage"/s,
    );
    await chart();
    expect(await refusal("--yes")).toContain("ResourceGroup/shop in default: Slipway would update its resource");
    await stack.arm("PATCH", stack.idOf("shop"), { tags: { team: "blue" } });
    expect(await refusal("--yes", "--apis", "aso")).toContain("these stay another's: rayservices.ray.io");
    expect(await refusal()).toContain("Give --yes");
    expect(await succeeds(run("take-over", "--dry-run"))).toMatch(
      /no change ContainerGroup\/web.*move +RayService\/greeter/s,
    );
    expect(await runningOperators()).toEqual(["azureserviceoperator", "kuberay"]);
    expect(await leftBehind()).toBeNull();
  });

  test("it moves the objects with no write to Azure, no restart and no dropped request", async () => {
    const [before, { length }] = [await state(), await writes()];
    await succeeds(run("take-over", "--yes"));
    await slipwayServes(before, length);
    expect((await answers()).length).toBeGreaterThan(30);
    const scaled = await stack.tryKubectl([
      "scale",
      "-n",
      ASO_NAMESPACE,
      `deployment/${ASO_DEPLOYMENT}`,
      "--replicas=1",
    ]);
    expect(scaled.stderr).toContain("take-over --undo");
    expect((await stack.tryKubectl(["delete", "crd", CRDS[0]])).stderr).toContain("Slipway has taken over this CRD");
    expect((await run("plan", "--cluster", "--detailed-exitcode")).code).toBe(0);
  });

  test("--undo refuses to lose what only Slipway has, and otherwise hands back the objects as they are now", async () => {
    const newer = { ...network, apiVersion: "network.azure.com/v1api20240301", metadata: { name: "newer" } };
    const workspace = aso("operationalinsights/v1api20210601/Workspace", "logs", { location });
    await stack.apply(workspace, newer);
    expect((await run("take-over", "--undo", "--yes")).stderr).toContain(
      "Workspace/logs in default: Azure Service Operator had no CRD",
    );
    await stack.kubectl("delete", "workspace/logs");
    OBJECTS.push(newer);
    await allReady();
    const before = await state();
    await succeeds(run("take-over", "--undo", "--yes"));
    await upstreamServes(before);
    const stored = await stack.kubectl(
      "get",
      "virtualnetworks.v20250301storage.network.azure.com",
      "-o",
      "jsonpath={.items[*].spec.originalVersion}",
    );
    expect(stored).toBe("v1api20201101 v1api20240301");
    expect((await stack.tryApply({ ...web, spec: { ...web.spec, azureName: "other" } })).stderr).toContain(
      "admission webhook",
    );
  });

  test("both do the same when they are killed at each step", async () => {
    const [before, { length }] = [await state(), await writes()];
    expect(await killedAtEachStep([])).toBeGreaterThan(12);
    await slipwayServes(before, length);
    expect(await killedAtEachStep(["--undo"])).toBeGreaterThan(12);
    await upstreamServes(before);
  }, 900_000);

  test("a take-over that was stopped half-way can be undone", async () => {
    const before = await state();
    await killedAtEachStep([], /Swapping the CRD storageaccounts/);
    expect((await stack.tryKubectl(["delete", "resourcegroup/shop"])).stderr).toContain("run it again");
    await succeeds(run("take-over", "--undo", "--yes"));
    await upstreamServes(before);
  });
});
