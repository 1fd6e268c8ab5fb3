import { expect, test } from "vitest";
import { selectKinds } from "../../src/apis/families.ts";
import { clusterWideRules } from "../../src/operator/rbac.ts";
import { helm, rendered } from "../support/chart.ts";
import { succeeds } from "../support/stack.ts";

/** What Helm makes of the chart. No cluster is needed. */
const lasting = (objects, kind) =>
  objects.filter((one) => one.kind === kind && !one.metadata.annotations?.["helm.sh/hook"]);
const rights = (rules) => {
  const each = ({ apiGroups, resources, verbs }) =>
    apiGroups.flatMap((group) => resources.flatMap((resource) => verbs.map((verb) => `${verb} ${resource}.${group}`)));
  return [...new Set(rules.flatMap(each))].sort();
};
const isForCrossplane = ({ metadata }) => metadata.labels["rbac.crossplane.io/aggregate-to-crossplane"] === "true";
const operatorOf = (objects) => lasting(objects, "Deployment").find(({ metadata }) => metadata.name === "slipway");

test("it passes Helm's lint", async () => {
  for (const values of [{}, { localAzure: { enabled: true }, serviceMonitor: { enabled: true } }])
    expect(await succeeds(helm(["lint", "--strict", "chart"], values))).toContain("0 chart(s) failed");
});

test.for([
  [undefined],
  [["ray"]],
  [["containerGroup", "resourcegroups.azure.upbound.io"]],
  [["capz", "slipway"]],
  [["keyvault.azure.com/*", "network.azure.com/Virtual*", "Redis.cache.azure.com"]],
  [["*"]],
  [["crossplane", "containerapp.*.upbound.io/*"]],
  [["crossplane"]],
  [
    [
      "crossplane",
      "kubernetesclusters.containerservice.azure.upbound.io",
      "Registry.containerregistry.azure.m.upbound.io",
    ],
  ],
])("the roles for %j are what those kinds need, and a Lease", async ([apis]) => {
  const objects = await rendered({ apis });
  const roles = [...lasting(objects, "ClusterRole"), ...lasting(objects, "Role")];
  const granted = roles.filter((role) => !isForCrossplane(role)).flatMap(({ rules }) => rules);
  const lease = { apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["create", "get", "patch"] };
  expect(rights(granted)).toEqual(rights([...clusterWideRules(selectKinds(apis)), lease]));
  expect(rights(granted).filter((right) => /^\*|\.\*$|^(?!get).* customresource/.test(right))).toEqual([]);
});

// The label, the verbs and the subresource are from crossplane/crossplane, internal/controller/rbac/provider/roles/roles.go.
test.for([
  [undefined, "crossplane"],
  [["aso", "containerapps.containerapp.azure.upbound.io"], "containerapps.containerapp.azure.upbound.io"],
  [["keyvault.azure.com/*", "*.upbound.io/Registry"], "*.upbound.io/Registry"],
  [["aso", "ray"], undefined],
])("with %j, a role that nothing binds gives Crossplane every verb on %s", async ([apis, chosen]) => {
  const objects = await rendered({ apis });
  const roles = lasting(objects, "ClusterRole").filter(isForCrossplane);
  const wanted = (chosen ? selectKinds([chosen]) : []).flatMap(({ definition: { group, plural } }) => [
    `* ${plural}.${group}`,
    `* ${plural}/status.${group}`,
  ]);
  expect(roles.map(({ rules }) => rights(rules))).toEqual(chosen ? [wanted.sort()] : []);
  const bound = lasting(objects, "ClusterRoleBinding").map(({ roleRef }) => roleRef.name);
  expect(roles.filter(({ metadata }) => bound.includes(metadata.name))).toEqual([]);
});

test("with namespaces, Ray's operator may do nothing in the cluster at large but read its own CRDs", async () => {
  const objects = await rendered({ apis: ["ray"], namespaces: ["a", "b"] });
  const [{ rules }] = lasting(objects, "ClusterRole");
  expect(rights(rules)).toEqual(["get customresourcedefinitions.apiextensions.k8s.io"]);
  expect(rules.flatMap(({ resourceNames }) => resourceNames).sort()).toEqual([
    "rayclusters.ray.io",
    "raycronjobs.ray.io",
    "rayjobs.ray.io",
    "rayservices.ray.io",
  ]);
  const roles = Object.fromEntries(
    lasting(objects, "Role").map((role) => [role.metadata.namespace, rights(role.rules)]),
  );
  expect(Object.keys(roles).sort()).toEqual(["a", "b", "slipway-system"]);
  expect(roles.a).toContain("create pods.");
  expect(roles["slipway-system"].every((right) => right.includes("leases"))).toBe(true);
});

test("values stay text, and the ServiceMonitor finds the metrics", async () => {
  const env = { AZURE_USER_AGENT_SUFFIX: 'a: "b"\n- {{ c }}', ALLOW_MULTI_ENV_MANAGEMENT: true };
  const objects = await rendered({ env, serviceMonitor: { enabled: true, labels: { release: "prometheus" } } });
  expect(operatorOf(objects).spec.template.spec.containers[0].env).toEqual(
    expect.arrayContaining(Object.entries(env).map(([name, value]) => ({ name, value: String(value) }))),
  );
  const [[monitor], [service]] = [lasting(objects, "ServiceMonitor"), lasting(objects, "Service")];
  expect(monitor.metadata.labels.release).toBe("prometheus");
  expect(service.metadata.labels).toMatchObject(monitor.spec.selector.matchLabels);
  expect(service.spec.ports.map(({ name }) => name)).toEqual([monitor.spec.endpoints[0].port]);
  expect(lasting(await rendered({}), "ServiceMonitor")).toEqual([]);
});

test.for([
  [{ apis: ["RayWidget"] }, /"RayWidget" is not a dialect or kind/],
  [{ namespace: ["a"] }, /additional properties 'namespace' not allowed/],
  [{ azure: { clientId: "c" } }, /no way to sign in/],
  [{ azure: { existingSecret: "real" }, localAzure: { enabled: true } }, /Take out the values under azure/],
])("%j is refused", async ([values, message]) => {
  expect(await helm(["template", "chart"], values)).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});
