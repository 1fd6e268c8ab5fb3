import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { selectKinds } from "../../../src/apis/families.ts";
import { crdOf } from "../../../src/kind/crd.ts";
import { grant } from "../../../src/kube/api/rbac.ts";
import { clusterWideRules } from "../../../src/operator/rbac.ts";
import { aksExample } from "../../support/aks-example.ts";
import { AS_UNDER_UP, envtest } from "../../support/envtest.ts";

const { stack, operator, environment } = envtest({ operator: false });
const MORE = ["maintenanceconfigurations.containerservice.azure.com", "roleassignments.authorization.azure.com"];

/** Starts an operator that has only the rights which the chart gives for these kinds. */
async function serve(...apis) {
  const { admin, pki } = environment();
  const kubeconfig = join(dirname(stack.home), "limited.kubeconfig");
  const lease = { apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["*"] };
  for (const manifest of grant("limited", [...clusterWideRules(selectKinds(apis)), lease])) await admin.apply(manifest);
  await pki.writeKubeconfig(kubeconfig, { name: "limited" });
  await operator.start({
    flags: [...AS_UNDER_UP.flags, "--apis", apis.join()],
    env: { ...AS_UNDER_UP.env, KUBECONFIG: kubeconfig },
  });
}

// CAPZ's template aks-aso-maintenance embeds its windows beside the ManagedCluster in this way.
test("CAPZ's kinds say which embedded kind to turn on, and then create and delete its objects", async () => {
  const objects = aksExample("more");
  const [cluster, infrastructure, controlPlane] = objects;
  const window = {
    apiVersion: "containerservice.azure.com/v1api20240901",
    kind: "MaintenanceConfiguration",
    metadata: { name: "window" },
    spec: { owner: { name: "more" }, azureName: "default", timeInWeek: [{ day: "Monday", hourSlots: [4] }] },
  };
  const assignment = {
    apiVersion: "authorization.azure.com/v1api20220401",
    kind: "RoleAssignment",
    metadata: { name: "reader" },
    spec: {
      owner: { group: "resources.azure.com", kind: "ResourceGroup", name: "more" },
      principalId: "00000000-0000-4000-8000-000000000001",
      roleDefinitionReference: { wellKnownName: "Reader" },
    },
  };
  controlPlane.spec.resources.push(window);
  const ready = (object) => () => stack.condition(object, "Ready");
  const notServed = (text) => ({ reason: "KindNotServed", message: expect.stringMatching(text) });

  await serve("aso", "capz");
  await stack.apply(...objects);
  await expect.poll(ready(controlPlane)).toMatchObject(notServed(`Nothing in this cluster serves .* Add ${MORE[0]}`));
  for (const { definition } of selectKinds(MORE)) await environment().admin.apply(crdOf(definition));
  await expect.poll(ready(controlPlane)).toMatchObject(notServed(`window has no status.* Add ${MORE[0]}`));

  await serve("aso", "capz", ...MORE);
  infrastructure.spec.resources.push(assignment);
  await stack.apply(infrastructure);
  for (const object of [window, assignment]) await expect.poll(ready(object)).toMatchObject({ status: "True" });
  const { id } = (await stack.get(assignment)).status;
  infrastructure.spec.resources.pop();
  await stack.apply(infrastructure);
  await expect.poll(() => stack.get(assignment)).toBeUndefined();
  expect((await stack.arm("GET", id)).status).toBe(404);

  await stack.kubectl("delete", "cluster", cluster.metadata.name, "--timeout=90s");
  expect([await stack.get(window), (await stack.arm("GET", stack.idOf("more"))).status]).toEqual([undefined, 404]);
});
