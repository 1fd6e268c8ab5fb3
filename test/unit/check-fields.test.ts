import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { check } from "../../src/manifests/check.ts";
import { kindFor } from "../../src/manifests/entries.ts";
import { passedOnFindings } from "../../src/manifests/passed-on-fields.ts";
import { reference, upstreamCrd } from "../support/reference.ts";

const AKS = "containerservice.azure.com/v1api20240901";
const NETWORK = "network.azure.com/v1api20240301";

function unknown(object) {
  const kind = kindFor(object.apiVersion.split("/")[0], object.kind);
  const manifest = { object, locate: () => ({}) };
  return kind ? passedOnFindings({ kind, manifest }).map(({ severity, message }) => `${severity}: ${message}`) : [];
}

test.each([
  [
    AKS,
    "ManagedCluster",
    { networkProfile: { networkPlugn: "azure" } },
    /^error: spec.networkProfile .*networkPlugin\?/,
  ],
  [AKS, "ManagedCluster", { apiServerAccessProfile: { authorizedIpRanges: [] } }, /^error: .*authorizedIPRanges\?/],
  [AKS, "ManagedCluster", { apiServerAccessProfile: { private: true } }, /^error: .*no field "private"\.$/],
  [AKS, "ManagedCluster", { addonProfiles: { any: { enable: true } } }, /^error: spec.addonProfiles.any .*enabled\?/],
  [AKS, "ManagedCluster", { agentPoolProfiles: [{ name: "a", vmSise: "b" }] }, /^error: .*Profiles\[0\] .*vmSize\?/],
  [AKS, "ManagedClustersAgentPool", { upgradeSettings: { maxSurg: "1" } }, /^error: .*maxSurge\?/],
  [AKS, "ManagedCluster", { networkProfile: { kubeProxyConfig: {} } }, /^error: .*no field "kubeProxyConfig"/],
  [AKS, "ManagedCluster", { networkProfile: { networkPlugin: "azur" } }, /^warning: .*Did you mean azure\?/],
  [AKS, "ManagedCluster", { networkProfile: { podCidrs: "10.0.0.0/8" } }, /^warning: .*podCidrs must be a list/],
  [NETWORK, "VirtualNetworksSubnet", { networkSecurityGrup: {} }, /^error: .*networkSecurityGroup\?/],
  [NETWORK, "VirtualNetwork", { somethingNew: true }, /^warning: .*passed on/],
  ["managedidentity.azure.com/v1api20230131", "UserAssignedIdentity", { tag: {} }, /^error: .*tags\?/],
  ["operationalinsights.azure.com/v1api20210601", "Workspace", { sku: { nme: "Free" } }, /^error: .*name\?/],
])("%s %s %j", (apiVersion, kind, spec, finding) => {
  expect(unknown({ apiVersion, kind, spec })).toEqual([expect.stringMatching(finding)]);
});

test("a user's own keys, ARM's name for a reference, and a value from a ConfigMap are known", () => {
  const spec = {
    tags: { tag: "a" },
    agentPoolProfiles: [{ name: "a", nodeLabels: { cont: "b" }, vnetSubnetID: "/subscriptions/a" }],
    servicePrincipalProfile: { clientIdFromConfig: { name: "a", key: "b" } },
  };
  expect(unknown({ apiVersion: AKS, kind: "ManagedCluster", spec })).toEqual([]);
});

test("another api-version may have fields that no served version has", () => {
  const metadata = { annotations: { "slipway.dev/api-version": "2025-10-02-preview" } };
  const spec = { networkProfile: { kubeProxyConfig: {} } };
  expect(unknown({ apiVersion: AKS, kind: "ManagedCluster", metadata, spec })).toEqual([
    expect.stringMatching(/^warning/),
  ]);
});

test.each(["upgradeSettings: { maxSurg: '1' }", "upgradeSetings: {}"])(
  "%s in an embedded pool is found once, at its line",
  async (field) => {
    const text = readFileSync("examples/aks/cluster.yaml", "utf8").replace(/^( +)mode: .*/m, `$&\n$1${field}`);
    const line = text.split("\n").findIndex((each) => each.endsWith(field)) + 1;
    expect((await check([{ file: "a", bytes: Buffer.from(text) }])).findings).toMatchObject([
      { line, severity: "error", message: expect.stringContaining("Did you mean") },
    ]);
  },
);

function everything(schema) {
  if (schema.items) return [everything(schema.items)];
  if (schema.type !== "object") return schema.enum?.[0] ?? 1;
  const members = Object.entries(
    schema.additionalProperties ? { entry: schema.additionalProperties } : (schema.properties ?? {}),
  );
  return Object.fromEntries(members.map(([name, member]) => [name, everything(member)]));
}

test.for(["managedclusters", "managedclustersagentpools"])(
  "every field of upstream's %s is known",
  (plural, context) => {
    const [crd] = parseAllDocuments(upstreamCrd(context, `aso/crds/${plural}.containerservice.azure.com.yaml.gz`));
    const { group, names, versions } = crd.toJS().spec;
    const found = ["v1api20250801", "v1api20240901", "v1api20231001"].map((version) => {
      const { spec } = versions.find(({ name }) => name === version).schema.openAPIV3Schema.properties;
      return unknown({ apiVersion: `${group}/${version}`, kind: names.kind, spec: everything(spec) });
    });
    expect(found).toEqual([[], [], []]);
  },
);

test("every field of the manifests that ASO sent to Azure is known", (context) => {
  const folder = reference(context, "aso/recorded");
  const objects = readdirSync(folder).flatMap(
    (file) => JSON.parse(String(gunzipSync(readFileSync(join(folder, file))))).manifests,
  );
  expect(objects.filter(({ kind }) => kind === "VirtualNetworksSubnet").length).toBeGreaterThan(5);
  expect(objects.flatMap(unknown)).toEqual([]);
});
