import { expect, test } from "vitest";
import { runs, settingsOf } from "../../src/take-over/deployments.ts";
import { inVersion, prunedFields } from "../../src/take-over/schemas.ts";
import { upstreamsFor } from "../../src/take-over/upstreams.ts";

const PROVIDERS_CRDS = [
  "resourcegroups.azure.upbound.io",
  "providerconfigusages.azure.upbound.io",
  "accounts.storage.azure.m.upbound.io",
  "hpccaches.storagecache.azure.upbound.io",
  "buckets.s3.aws.upbound.io",
];
const UPSTREAMS = upstreamsFor(PROVIDERS_CRDS);

const deployment = (name, container) => ({
  metadata: { name, namespace: "n" },
  spec: { template: { spec: { containers: [container] } } },
});

test.for([
  ["mcr.microsoft.com/k8s/azureserviceoperator:v2.16.0", ["aso"]],
  ["quay.io/kuberay/operator:v1.4.2", ["ray"]],
  ["registry.k8s.io/cluster-api-azure/cluster-api-azure-controller:v1.21.0", ["capz"]],
  ["registry.k8s.io/cluster-api/cluster-api-controller:v1.11.0", []],
  ["quay.io/kuberay/apiserver:v1.4.2", []],
  ["xpkg.upbound.io/upbound/provider-family-azure:v2.0.0", ["provider-family-azure"]],
  ["xpkg.crossplane.io/crossplane-contrib/provider-azure-storage:v2.0.0", ["provider-azure-storage"]],
  ["xpkg.upbound.io/upbound/provider-azure-storagecache@sha256:0", ["provider-azure-storagecache"]],
  ["xpkg.crossplane.io/crossplane/crossplane:v2.0.0", []],
])("a Deployment of %s is the operator of %j", ([image, apis]) => {
  expect(UPSTREAMS.filter((upstream) => runs(upstream, deployment("manager", { image }))).map(({ id }) => id)).toEqual(
    apis,
  );
});

test("a Deployment's settings come from its flags, and from its variables in Kubernetes' order", async () => {
  const container = {
    args: ["-batch-scheduler", "volcano", "--leader-elect", "--gates=A=true"],
    envFrom: [{ secretRef: { name: "all" } }],
    env: [
      { name: "A", value: "given" },
      { name: "B", valueFrom: { secretKeyRef: { name: "absent", key: "B" } } },
      { name: "C", valueFrom: { secretKeyRef: { name: "all", key: "A" } } },
    ],
  };
  const read = async ({ name }) => (name === "all" ? { data: { A: "a", B: "b" } } : undefined);
  expect(Object.fromEntries(await settingsOf(deployment("manager", container), read))).toEqual({
    A: "given",
    B: "b",
    C: "a",
    "--batch-scheduler": "volcano",
    "--leader-elect": "true",
    "--gates": "A=true",
  });
});

test("the fields that a schema would drop are named once, and those that it keeps are not", () => {
  const schema = {
    properties: {
      list: { items: { properties: { known: {} } } },
      map: { additionalProperties: { properties: {} } },
      open: { "x-kubernetes-preserve-unknown-fields": true },
    },
  };
  const value = {
    list: [{ known: 1, new: 1 }, { new: 2 }],
    map: { a: { b: 1 } },
    open: { any: { thing: 1 } },
    constructor: 1,
  };
  expect(prunedFields(schema, value, "spec")).toEqual(["spec.list[].new", "spec.map.a.b", "spec.constructor"]);
});

test("each of Crossplane's Azure CRDs has one provider, but for that of the usages", () => {
  expect(PROVIDERS_CRDS.map((name) => UPSTREAMS.filter(({ crds }) => crds.test(name)).map(({ id }) => id))).toEqual([
    ["provider-family-azure"],
    [],
    ["provider-azure-storage"],
    ["provider-azure-storagecache"],
    [],
  ]);
});

test("blocks in either form take that of the version, at any depth", () => {
  const object = (properties) => ({ type: "object", properties });
  const list = (items) => ({ type: "array", items });
  const version = (name, block) => {
    const spec = object({
      ingress: block(object({ cors: block(object({})), weights: list(object({})) })),
      dapr: block(object({})),
    });
    return { name, schema: { openAPIV3Schema: object({ spec }) } };
  };
  const crd = { spec: { group: "g", versions: [version("v1", list), version("v2", (schema) => schema)] } };
  const mixed = { spec: { ingress: [{ cors: { age: 1 }, weights: [{ a: 1 }] }], dapr: [], tags: { a: "b" } } };
  expect(inVersion(crd, "v1", mixed)).toEqual({
    apiVersion: "g/v1",
    spec: { ingress: [{ cors: [{ age: 1 }], weights: [{ a: 1 }] }], dapr: [], tags: { a: "b" } },
  });
  expect(inVersion(crd, "v2", mixed)).toEqual({
    apiVersion: "g/v2",
    spec: { ingress: { cors: { age: 1 }, weights: [{ a: 1 }] }, tags: { a: "b" } },
  });
});

test("a RayService is in the way only while its pods are about to be replaced", () => {
  const config = (image) => ({ headGroupSpec: { template: { spec: { containers: [{ name: "ray", image }] } } } });
  const cluster = { kind: "RayCluster", metadata: { name: "c" }, spec: config("old") };
  const why = (image, status) => {
    const service = {
      kind: "RayService",
      metadata: { generation: 2 },
      spec: { rayClusterConfig: config(image) },
      status: { activeServiceStatus: { rayClusterName: "c" }, ...status },
    };
    return UPSTREAMS.find(({ api }) => api === "ray").unsettled(service, [cluster]);
  };
  expect([why("new", { observedGeneration: 2 }), why("old", { observedGeneration: 1 })]).toEqual([
    undefined,
    undefined,
  ]);
  expect(why("new", { observedGeneration: 1 })).toContain("pods of c would be replaced");
  expect(why("old", { pendingServiceStatus: { rayClusterName: "d" } })).toContain("new cluster");
});
