import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { validateCluster } from "../../src/apis/ray/kinds/cluster.ts";
import { validateService } from "../../src/apis/ray/kinds/service.ts";
import { clusterSpec, podOf, rayCluster, rayService, workers } from "../support/ray.ts";
import { CLI, exec, scratch } from "../support/stack.ts";

const token = { mode: "token" };
const withMode = (value) => [workers("g", 1, { template: podOf({ env: [{ name: "RAY_AUTH_MODE", value }] }) })];

test.for([
  [{ tlsOptions: { enabled: "true" } }, "tlsOptions.enabled: Invalid input"],
  [{ tlsOptions: { enable: true } }, "tlsOptions.enable is not a known field"],
  [{ networkPolicy: { mode: "denyall" } }, "networkPolicy.mode: Invalid option"],
  [
    { networkPolicy: { head: { ingressRules: [{ form: [{ podSelector: {} }] }] } } },
    "networkPolicy.head.ingressRules[0].form is not a known field",
  ],
  [
    { networkPolicy: { worker: { egressRules: [{ to: [{ podSelector: { matchLabel: { a: "b" } } }] }] } } },
    "networkPolicy.worker.egressRules[0].to[0].podSelector.matchLabel is not a known field",
  ],
  [{ authOptions: { secretName: "token" } }, "authOptions does not have mode token"],
  [{ authOptions: { mode: "disabled", enableK8sTokenAuth: true } }, "authOptions does not have mode token"],
  [
    { authOptions: { ...token, secretName: "token", enableK8sTokenAuth: true } },
    "authOptions.secretName has no effect",
  ],
  [{ authOptions: token, rayVersion: "2.51.1" }, "authOptions.mode needs Ray 2.52"],
  [
    { authOptions: { ...token, enableK8sTokenAuth: true }, rayVersion: "2.54.0" },
    "authOptions.enableK8sTokenAuth needs Ray 2.55",
  ],
  [{ authOptions: token, workerGroupSpecs: withMode("disabled") }, "authOptions.mode is token, and a pod template"],
])("a cluster with %j would be less protected than it asks, and is refused", ([spec, message]) => {
  expect(() => validateCluster(rayCluster("c", clusterSpec(spec)))).toThrow(`spec.${message}`);
});

test.for([
  { tlsOptions: {} },
  { tlsOptions: { enabled: false } },
  { tlsOptions: { enabled: true } },
  { networkPolicy: {} },
  { networkPolicy: { head: { ingressRules: [{ from: [{ podSelector: { matchLabels: { any: "label" } } }] }] } } },
  { authOptions: { mode: "disabled", secretName: "token" } },
  { authOptions: token, rayVersion: "2.52.0", workerGroupSpecs: withMode("token") },
  { authOptions: token, rayVersion: "nightly" },
])("a cluster with %j gets what it asks for", (spec) => {
  expect(validateCluster(rayCluster("c", clusterSpec(spec))).head.type).toBe("head");
});

test("a service names the field under its own path", () => {
  const service = rayService("s", { rayClusterConfig: clusterSpec({ networkPolicy: { mod: "DenyAll" } }) });
  expect(() => validateService(service, (text) => text)).toThrow("spec.rayClusterConfig.networkPolicy.mod is not");
});

test("check reports it as an error, at the field", async () => {
  const folder = scratch();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const text = stringify(rayCluster("c", clusterSpec({ rayVersion: "2.52.0", tlsOptions: { enable: true } })));
  writeFileSync(join(folder, "ray.yaml"), text);
  const { code, stdout, stderr } = await exec(process.execPath, [CLI, "check", folder]);
  const line = text.split("\n").indexOf("    enable: true") + 1;
  expect([code, stdout + stderr]).toEqual([
    1,
    expect.stringMatching(`ray.yaml:${line}:5: spec.tlsOptions.enable is not a known field`),
  ]);
});
