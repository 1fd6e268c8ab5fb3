import { describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { asoAgentPool, asoManagedCluster } from "../../src/apis/aso/kinds/container-service.ts";
import { asoSubnet, asoVirtualNetwork } from "../../src/apis/aso/kinds/network.ts";
import { asoWorkspace } from "../../src/apis/aso/kinds/workspace.ts";
import { withTraitsOf } from "../../src/apis/aso/table/arm-shape.ts";
import { KIND_ENTRIES, versionOf } from "../../src/apis/aso/table/table.ts";
import { defaultKinds } from "../../src/apis/families.ts";
import { SentFields } from "../../src/arm/fields.ts";
import { threeWayMerge } from "../../src/arm/merge.ts";
import { resolveJson } from "../../src/kind/lookup.ts";
import { LAST_APPLIED_ANNOTATION } from "../../src/kind/object.ts";
import { decide, desiredStateOf } from "../../src/lifecycle/decide.ts";
import { keyedHasher } from "../../src/lifecycle/hasher.ts";
import { explanation } from "../../src/manifests/explain.ts";
import { recorded, upstreamCrd } from "../support/reference.ts";
import { schemaOf } from "../support/schemas.ts";

const READY = {
  metadata: {},
  data: { k: "from-object" },
  status: { id: "/referenced", conditions: [{ type: "Ready", status: "True" }] },
};
const objectOf = (spec, metadata = {}) => ({ metadata: { name: "x", namespace: "n", ...metadata }, spec });
const bodyOf = (kind, spec, { actual = undefined, found = READY } = {}) =>
  resolveJson(kind.body(objectOf(spec), { id: "/id", actual }), { object: async () => found });

function decision(kind, body, actual, before = body) {
  const hash = keyedHasher("key");
  const [wanted, { written }] = [body, before].map((each) => desiredStateOf(kind.type, each, hash, "id"));
  return decide({
    type: kind.type,
    policy: { update: true },
    desired: wanted,
    actual,
    stored: { applied: written },
    hash,
  });
}

/** A value with every field of a schema set. Of `x` and `xFromConfig`, which exclude each other, it has the second. */
function everything(schema) {
  const names = Object.keys(schema.properties ?? {})
    .sort()
    .join();
  if (names === "armId,group,kind,name") return { group: "network.azure.com", kind: "Kind", name: "n" };
  if (names === "key,name") return { name: "n", key: "k" };
  if (schema.items) return [everything(schema.items)];
  if (schema.additionalProperties) return { entry: everything(schema.additionalProperties) };
  if (schema.properties)
    return Object.fromEntries(
      Object.entries(schema.properties)
        .filter(([name]) => !schema.properties[`${name}FromConfig`])
        .map(([name, member]) => [name, everything(member)]),
    );
  return schema.enum?.[0] ?? { string: "text", boolean: false }[schema.type] ?? 1;
}

function leaves(value, path = []) {
  const members = typeof value === "object" ? Object.entries(value) : [];
  return members.length > 0 ? members.flatMap(([key, member]) => leaves(member, [...path, key])) : [path];
}

describe.for([
  ["managedclusters", asoManagedCluster, ["servicePrincipalProfile.secret", "windowsProfile.adminPassword"]],
  ["managedclustersagentpools", asoAgentPool, []],
])("%s", ([plural, kind, secrets]) => {
  let crd;
  // Upstream's status is generated from ARM's own schema, so it tells ARM's name for each field.
  test.for(["v1api20250801", "v1api20240901", "v1api20231001"])(
    "every spec field of %s reaches ARM under its right name",
    async (version, context) => {
      crd ??= parseAllDocuments(upstreamCrd(context, `aso/crds/${plural}.containerservice.azure.com.yaml.gz`))
        .map((document) => document.toJS())
        .find(Boolean);
      const { spec: specSchema, status } = crd.spec.versions.find(({ name }) => name === version).schema.openAPIV3Schema
        .properties;
      const { azureName, owner, operatorSpec, ...spec } = everything(specSchema);
      const ours = schemaOf(kind).properties.spec.properties;
      expect(Object.keys(specSchema.properties).filter((name) => !ours[name])).toEqual([]);
      const exports = (schema) => leaves(everything(schema.operatorSpec)).map(String);
      expect(exports(ours)).toEqual(expect.arrayContaining(exports(specSchema.properties)));

      const { name, properties, ...envelope } = await bodyOf(kind, spec);
      const sent = leaves({ ...envelope, ...properties });
      const isKnown = (path) =>
        path.reduce(
          (schema, key) => schema?.items ?? schema?.additionalProperties ?? schema?.properties?.[key],
          status,
        );
      expect(sent.filter((path) => !isKnown(path)).map((path) => path.join("."))).toEqual(secrets);
      // A reference or a key is one value in ARM.
      const values = leaves(spec).filter(
        (path) => !/(eferences?(\.0)?\.(group|kind)|(secret|Password|FromConfig)\.key)$/.test(path.join(".")),
      );
      expect(sent).toHaveLength(values.length);
      expect(
        Object.keys(envelope).filter(
          (key) => !["location", "tags", "sku", "identity", "extendedLocation", "kind"].includes(key),
        ),
      ).toEqual([]);
      for (const path of secrets)
        expect(path.split(".").reduce((value, key) => value[key], properties)).toBe("from-object");
    },
  );
});

test("the replies of real AKS show no drift, and give ASO's status", async (context) => {
  const replies = recorded(context, "managed-cluster")
    .filter(({ method, status }) => method === "GET" && status === 200)
    .map(({ body }) => body);
  const [cluster, pool] = ["managedClusters", "agentPools"].map((end) =>
    replies.find(({ type }) => type?.toLowerCase().endsWith(end.toLowerCase())),
  );
  const nodes = { count: 1, mode: "System", osType: "Linux", vmSize: "Standard_DS2_v2" };
  const spec = { azureName: cluster.name, location: "westus3", dnsPrefix: "aso", identity: { type: "SystemAssigned" } };
  const first = await bodyOf(asoManagedCluster, { ...spec, agentPoolProfiles: [{ name: "ap1", ...nodes }] });
  expect(decision(asoManagedCluster, first, cluster)).toEqual({ action: "none" });
  // Cluster API takes the pools out once the cluster has them.
  expect(decision(asoManagedCluster, await bodyOf(asoManagedCluster, spec), cluster, first)).toEqual({
    action: "none",
  });
  expect(decision(asoAgentPool, await bodyOf(asoAgentPool, { azureName: pool.name, ...nodes }), pool)).toEqual({
    action: "none",
  });
  expect(asoManagedCluster.status(cluster)).toMatchObject({
    fqdn: expect.any(String),
    agentPoolProfiles: [{ name: "ap1" }],
  });
  expect(asoAgentPool.status(pool)).toMatchObject({ count: 1, properties_type: "VirtualMachineScaleSets" });
});

test("a pool waits for its subnet to be Ready", async () => {
  const vnetSubnetReference = { group: "network.azure.com", kind: "VirtualNetworksSubnet", name: "nodes" };
  const begun = { metadata: {}, status: { id: "/subnet" } };
  await expect(bodyOf(asoAgentPool, { vnetSubnetReference }, { found: begun })).rejects.toThrow(
    "n/nodes is not Ready yet",
  );
});

test("a network's write carries its subnets, and a delegation has properties of its own", async () => {
  const subnets = [{ name: "kept" }];
  const inputs = { wanted: await bodyOf(asoVirtualNetwork, {}), actual: { properties: { subnets } } };
  expect(threeWayMerge(asoVirtualNetwork.type, { ...inputs, sent: new SentFields() }).body.properties).toEqual({
    subnets,
  });
  const spec = {
    delegations: [{ name: "d", serviceName: "s" }],
    routeTable: { reference: { armId: "/subscriptions/s" } },
  };
  expect((await bodyOf(asoSubnet, spec)).properties).toEqual({
    delegations: [{ name: "d", properties: { serviceName: "s" } }],
    routeTable: { id: "/subscriptions/s" },
  });
});

test("ARM's api-version follows the version that was applied", () => {
  const apiVersion = "containerservice.azure.com/v1api20231001";
  const entry = { apiVersion, fieldsV1: { "f:spec": {} } };
  const versions = [
    { annotations: { "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify({ apiVersion }) } },
    { managedFields: [{ ...entry, operation: "Apply" }] },
    { managedFields: [{ ...entry, operation: "Update" }] },
  ].map((metadata) => asoManagedCluster.forObject(objectOf({}, metadata)).apiVersion);
  expect(versions).toEqual(["2023-10-01", "2023-10-01", "2025-08-01"]);
});

test("the preview is used if it was applied, or if nothing tells and only it has a field that is set", () => {
  const applied = (version) => ({ annotations: { [LAST_APPLIED_ANNOTATION]: `{"apiVersion":"group/${version}"}` } });
  const inPreview = { networkProfile: { kubeProxyConfig: { enabled: true } } };
  const objects = [
    objectOf({}, applied("v20251002preview")),
    objectOf(inPreview),
    objectOf(inPreview, applied("v1api20240901")),
    objectOf({ networkProfile: { novel: true } }),
  ];
  expect(objects.map((object) => asoManagedCluster.forObject(object).apiVersion)).toEqual([
    "2025-10-02-preview",
    "2025-10-02-preview",
    "2024-09-01",
    "2025-08-01",
  ]);
});

// The rules are those of "Fields that are passed on" in the docs of release 0.1.0.
test("a field that the table lacks is passed on by its name", async () => {
  const [target, key] = [{ armId: "/subscriptions/s" }, { name: "n", key: "k" }];
  const spec = {
    locationFromConfig: key,
    zones: ["1"],
    tags: { myReference: "text" },
    novel: { list: [1, { poolReference: target }], ruleReferences: [target], textFromConfig: key },
    dhcpOptions: { dnsServers: "not a list" },
    ddosProtectionPlan: { id: "/plan" },
  };
  expect(await bodyOf(asoVirtualNetwork, spec)).toEqual({
    name: "x",
    location: "from-object",
    zones: ["1"],
    tags: spec.tags,
    properties: {
      novel: { list: [1, { poolId: target.armId }], ruleIds: [target.armId], text: "from-object" },
      dhcpOptions: spec.dhcpOptions,
      ddosProtectionPlan: spec.ddosProtectionPlan,
    },
  });
  expect((await bodyOf(asoAgentPool, { podSubnetID: "/subnet" })).properties).toEqual({ podSubnetID: "/subnet" });
  // Only a later version than the default has an identity.
  const identity = { userAssignedIdentities: [{ reference: target }] };
  expect((await bodyOf(asoWorkspace, { identity })).identity).toEqual({
    userAssignedIdentities: { [target.armId]: {} },
  });
});

test("a field that ASO has made a secret takes a Secret's key, and text as before", async () => {
  const sent = async (serverAppSecret) =>
    (await bodyOf(asoManagedCluster, { aadProfile: { serverAppSecret } })).properties.aadProfile.serverAppSecret;
  expect([await sent({ name: "n", key: "k" }), await sent("text")]).toEqual(["from-object", "text"]);
});

describe.for(defaultKinds.filter(({ api }) => api === "aso").map((kind) => [kind.definition.kind, kind]))(
  "%s",
  ([name, kind]) => {
    const entry = KIND_ENTRIES.find((each) => each.kind === name && each.group === kind.definition.group);
    const specs = () => entry.versions.map((version) => versionOf(entry, version).spec);

    test("has a CRD that takes every field and enum value of the table", () => {
      const refused = (type, schema, path) => {
        if (!schema) return [path];
        if (!schema.type || typeof type === "string") return [];
        if (type.items) return refused(type.items, schema.items, path);
        if (type.enum) return type.enum.filter((value) => schema.enum?.includes(value) === false);
        const others = schema["x-kubernetes-preserve-unknown-fields"] && {};
        return Object.entries(type.fields ?? {}).flatMap(([field, inner]) =>
          refused(inner, schema.properties?.[field] ?? others, `${path}.${field}`),
        );
      };
      const schema = schemaOf(kind).properties.spec;
      expect(specs().flatMap((spec) => refused(spec, schema, "spec"))).toEqual([]);
    });

    test("hides every field that the table calls a secret", () => {
      const secrets = ({ traits, items, properties = {} }, path) =>
        traits?.writeOnly
          ? [path]
          : [
              ...(items ? secrets(items, path) : []),
              ...Object.entries(properties).flatMap(([key, member]) => secrets(member, `${path}.${key}`)),
            ];
      const wanted = specs().flatMap((spec) => secrets(withTraitsOf(spec, {}), ""));
      expect(secrets(kind.type.shape, "")).toEqual(expect.arrayContaining(wanted));
    });
  },
);

test("explain gives the fields that are passed on, beside those that the CRD describes", () => {
  const explain = (version, path) => explanation(asoManagedCluster.definition, version, path.split("."));
  expect(explain("v1api20240901", "spec.networkProfile")).toContain("  networkPlugin <string>\n    enum: azure,");
  expect(explain("v1api20231001", "spec.agentPoolProfiles")).toMatch(/How many nodes[^]*kubeletConfig <Object>/);
  expect(explain("v20251002preview", "spec.networkProfile")).toContain("kubeProxyConfig");
});
