import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { defaultKinds } from "../../src/apis/families.ts";
import { CostBudget } from "../../src/cel/cost-budget.ts";
import { celInput, evaluate } from "../../src/cel/evaluate.ts";
import { installLua } from "../support/client-tools.ts";
import { app, environment, group, template } from "../support/crossplane.ts";
import { container, containerGroup, PUBLIC_WEB, resourceGroup, shell } from "../support/manifests.ts";
import { ownStack } from "../support/own-stack.ts";
import { clusterSpec, podOf, rayCluster, rayService } from "../support/ray.ts";
import { rayCronJob, rayJob } from "../support/ray-job.ts";
import { exec, succeeds } from "../support/stack.ts";

const stack = ownStack();
const ARGO_FILE = "examples/gitops/argocd-cm.yaml";
const { healthCheckExprs } = parse(readFileSync("examples/gitops/flux-kustomization.yaml", "utf8")).spec;
const keyOf = ({ apiVersion, kind }) => `resource.customizations.health.${apiVersion.split("/")[0]}_${kind}`;
let lua, argoSettings;

beforeAll(async () => {
  lua = join((await installLua()).bin, "lua");
  await stack.kubectl("create", "configmap", "argocd-cm", "--from-literal=url=kept");
  await stack.kubectl("patch", "configmap", "argocd-cm", "--patch-file", ARGO_FILE);
  argoSettings = (await stack.api("/api/v1/namespaces/default/configmaps/argocd-cm")).data;
  const inGroup = { resourceGroupNameRef: { name: "apps" } };
  await stack.apply(resourceGroup("groups"), group("apps"), environment("apps", inGroup));
});

function luaValue(value) {
  if (typeof value === "string") return `"${[...Buffer.from(value)].map((byte) => `\\${byte}`).join("")}"`;
  if (value === null || value === undefined) return "nil";
  if (typeof value !== "object") return String(value);
  const keyed = Object.entries(value).map(([key, member]) => [Array.isArray(value) ? Number(key) + 1 : key, member]);
  return `{${keyed.map(([key, member]) => `[${luaValue(key)}]=${luaValue(member)}`).join(",")}}`;
}

/** As Argo CD runs a script: in Lua 5.1, with the object in `obj` and without the string library. */
async function argo(object) {
  const input = `obj = ${luaValue(object)}
    string, math, io, getmetatable("").__index = nil
    local health = assert(loadstring(${luaValue(argoSettings[keyOf(object)])}))()
    print(health.status .. ": " .. health.message)`;
  const { stdout, stderr } = await exec(lua, ["-"], { input });
  return stderr || stdout;
}

/** As Flux does: the object's members are the variables, and the first expression that holds decides. */
function flux(object) {
  const rule = healthCheckExprs.find((candidate) => keyOf(candidate) === keyOf(object));
  const variables = Object.fromEntries(celInput({}, object));
  const holds = (name) => evaluate(`string(${rule[name]})`, variables, new CostBudget(10_000)) === "true";
  return ["inProgress", "failed", "current"].find(holds) ?? "inProgress";
}

const IN_FLUX = { Healthy: "current", Suspended: "current", Progressing: "inProgress", Degraded: "failed" };

/** Waits until Argo CD would say `verdict`, and checks that Flux agrees about that same object. */
async function judged(expect, manifest, verdict) {
  let object;
  const ask = async () => {
    object = await stack.get(manifest);
    return argo(object);
  };
  await expect.poll(ask, { timeout: 90_000, interval: 500 }).toMatch(verdict);
  expect(flux(object)).toBe(IN_FLUX[/\w+/.exec(verdict.source)[0]]);
  return object;
}

const anApp = (name, parameters = {}, more = {}) =>
  app(name, { resourceGroupName: "apps", containerAppEnvironmentIdRef: { name: "apps" }, ...parameters }, more);
const unchanged = { labels: { "slipway.dev/keep-scheduling": "true" } };
const nowhere = { template: { metadata: unchanged, ...podOf({}, { nodeSelector: { node: "none" } }) } };

test("there is a rule for each kind that has Ready, but for core Cluster API's", () => {
  const judgedKinds = defaultKinds
    .map(({ definition }) => ({ apiVersion: definition.group, kind: definition.kind }))
    .filter(({ apiVersion, kind }) => apiVersion !== "cluster.x-k8s.io" && !/ProviderConfig$|Template$/.test(kind));
  const keys = judgedKinds.map(keyOf).sort();
  expect([Object.keys(argoSettings).sort(), healthCheckExprs.map(keyOf).sort()]).toEqual([[...keys, "url"], keys]);
});

describe.concurrent("Argo CD and Flux agree", () => {
  const crashing = { containers: [container("main", shell("exit 3"))] };
  const unclaimed = {
    apiVersion: "infrastructure.cluster.x-k8s.io/v1beta1",
    kind: "AzureASOManagedCluster",
    metadata: { name: "unclaimed" },
    spec: { resources: [] },
  };
  const misplaced = {
    apiVersion: "azure.slipway.dev/v1alpha1",
    kind: "ArmResource",
    metadata: { name: "misplaced" },
    spec: { type: "Microsoft.KeyVault/vaults/secrets@2023-07-01" },
  };

  test.for(
    [
      [resourceGroup("plain"), /Healthy: Succeeded/],
      [containerGroup("running", "groups"), /Healthy: The containers are running/],
      [containerGroup("waiting", "nobody"), /Progressing: The owner/],
      [containerGroup("crashing", "groups", crashing), /Degraded: Container main .*code 3/],
      [containerGroup("refused", "groups", PUBLIC_WEB), /Degraded: .*port.*80/i],
      [misplaced, /Degraded: The parent of/],
      [anApp("unresolved", { containerAppEnvironmentIdRef: { name: "nothing" } }), /Progressing: ReferenceNotFound/],
      [anApp("oversized", { template: template({ cpu: 0.3 }) }), /Degraded: \w+: /],
      [group("paused", {}, { metadata: { annotations: { "crossplane.io/paused": "true" } } }), /Suspended: .*paused/],
      [unclaimed, /Progressing: No Cluster names/],
      [rayCluster("unplaced", clusterSpec({}, nowhere)), /Progressing: PodsNotReady/],
      [rayCluster("resting", clusterSpec({ suspend: true })), /Suspended: /],
      [rayService("unreadable", { serveConfigV2: "applications: 1" }), /Degraded: .*serveConfigV2/],
      [rayJob("homeless", { clusterSelector: { "ray.io/cluster": "none" } }), /Progressing: RayClusterNotFound/],
      [rayCronJob("yearly", "@yearly"), /Healthy: /],
    ].map(([manifest, verdict]) => ({ ...manifest.metadata, manifest, verdict })),
  )("on the object $name", async ({ manifest, verdict }, { expect }) => {
    await stack.apply(manifest);
    await judged(expect, manifest, verdict);
  });

  test("that an app is not healthy until Azure has carried out its latest spec", async ({ expect }) => {
    const manifest = anApp("edited");
    await stack.apply(manifest);
    const settled = await judged(expect, manifest, /Healthy: Revision/);
    const ahead = { ...settled, metadata: { ...settled.metadata, generation: settled.metadata.generation + 1 } };
    expect([await argo(ahead), flux(ahead)]).toEqual([expect.stringMatching(/^Progressing/), "inProgress"]);
    expect(await argo({ ...settled, status: undefined })).toMatch(/^Progressing/);

    await succeeds(stack.cli(["azure", "fault", "add", "--path", "*/containerApps/edited", "--stuck-operation"]));
    await stack.apply(anApp("edited", { tags: { a: "b" } }));
    await judged(expect, manifest, /Progressing: Azure is working/);
  });
});
