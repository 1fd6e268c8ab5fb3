import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { filledTemplate } from "../support/capz-templates.ts";
import { GuestCluster } from "../support/guest-cluster.ts";
import { CAPZ_TEMPLATES, needs, PEERS } from "../support/prerequisites.ts";
import { Stack, succeeds } from "../support/stack.ts";
import { SLOWLY } from "../support/take-over.ts";
import { installClusterApi } from "../support/upstream-operators.ts";

const stack = new Stack();
const guest = new GuestCluster(stack, "capz", "capz");
const CLASS = ["cluster-template-aks-aso-clusterclass.yaml", "cluster-template-aks-aso-topology.yaml"];
const PLAIN = [
  "cluster-template-aks-aso.yaml",
  "cluster-template-aks-aso-maintenance.yaml",
  "test/ci/cluster-template-prow-aks-aso.yaml",
  "test/ci/cluster-template-prow-aks-aso-kuberay.yaml",
];

const read = (name) => readFileSync(join(PEERS, CAPZ_TEMPLATES, name), "utf8");
const apply = (name) => succeeds(stack.tryKubectl(["apply", "-f", "-"], filledTemplate(read(name))));
const list = async (plural) => (await stack.api(`/apis/cluster.x-k8s.io/v1beta2/namespaces/default/${plural}`)).items;

/** The local Azure has no Windows nodes, and says so. One template has such a pool. */
async function windowsPools() {
  const rows = JSON.parse(await stack.slipway("status", "--json"));
  const warned = rows.filter(({ warnings }) => warnings.some((text) => text.includes("Windows")));
  return warned.filter(({ kind }) => kind === "ManagedClustersAgentPool").map(({ name }) => name);
}

async function running(without = []) {
  const pools = async () =>
    (await list("machinepools"))
      .filter(({ metadata }) => !without.includes(metadata.name))
      .map(({ spec, status }) => `${status?.phase} ${spec.replicas - status?.nodeRefs?.length}`);
  await expect.poll(async () => (await list("clusters"))[0].status?.phase, SLOWLY).toBe("Provisioned");
  await expect.poll(async () => [...new Set(await pools())], SLOWLY).toEqual(["Running 0"]);
  writeFileSync(guest.kubeconfig, await stack.slipway("kubeconfig", "capz"));
  await guest.kubectl("wait", "--for=condition=Ready", "nodes", "--all");
}

async function deleted() {
  await stack.kubectl("delete", "cluster", "capz", "--timeout=4m");
  await expect.poll(async () => JSON.parse(await stack.slipway("status", "--json"))).toEqual([]);
}

describe("CAPZ's templates under the real Cluster API, with real nodes", needs("capz", "peers", "kubeadm"), () => {
  beforeAll(async () => {
    await stack.slipway("up", "--offline", "--apis", "slipway");
    await installClusterApi(stack);
    await stack.slipway("down");
    await stack.slipway("up", "--offline", "--apis", "aso,capz,maintenanceconfigurations.containerservice.azure.com");
    const answers = async () =>
      (await stack.tryKubectl(["apply", "--dry-run=server", "-f", "-"], filledTemplate(read(CLASS[0])))).stderr;
    await vi.waitUntil(async () => !/error/i.test(await answers()), SLOWLY);
  });
  afterAll(() => stack.destroy());

  test("these are all the templates that use the AzureASOManaged kinds", () => {
    const names = readdirSync(join(PEERS, CAPZ_TEMPLATES), { recursive: true })
      .filter((name) => /^(test\/ci\/)?cluster-template[^/]*\.yaml$/.test(name))
      .filter((name) => read(name).includes("AzureASOManaged"));
    expect(names.sort()).toEqual([CLASS[0], ...PLAIN].sort());
  });

  test.for(PLAIN)("%s runs, and is deleted", async (name) => {
    await apply(name);
    const windows = read(name).includes("osType: Windows") ? ["capz-pool2"] : [];
    await running(windows);
    await expect.poll(windowsPools).toEqual(windows);
    await deleted();
  });

  test("the ClusterClass and its topology run, and are deleted", async () => {
    for (const name of CLASS) await apply(name);
    await running();
    expect((await guest.get("nodes")).items).toHaveLength(2);
    await deleted();
  });
});
