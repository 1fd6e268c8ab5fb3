import { rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import * as crossplane from "../support/crossplane.ts";
import { nameArguments, resourceGroup } from "../support/manifests.ts";
import { needs, OLD_RELEASE } from "../support/prerequisites.ts";
import { buildRelease } from "../support/released.ts";
import { NAMESPACE, team } from "../support/soak-resources.ts";
import { exec, Stack, succeeds } from "../support/stack.ts";

/** The release kept these types as plain records, which the local Azure now knows more of. */
function plainRecords(group) {
  const location = "westeurope";
  const environment = `${group}/providers/Microsoft.App/managedEnvironments/records`;
  const routes = `${group}/providers/Microsoft.Network/routeTables/t`;
  const route = { properties: { addressPrefix: "10.0.0.0/8", nextHopType: "None" } };
  const job = {
    environmentId: environment,
    configuration: { triggerType: "Manual", replicaTimeout: 60 },
    template: { containers: [{ name: "main", image: "busybox", resources: { cpu: 1, memory: "2Gi" } }] },
  };
  return [
    [`${group}?api-version=2021-04-01`, { location }],
    [`${environment}?api-version=2024-03-01`, { location, properties: {} }],
    [`${environment}/daprComponents/d?api-version=2024-03-01`, { properties: { componentType: "state.redis" } }],
    [`${group}/providers/Microsoft.App/jobs/whole?api-version=2024-03-01`, { location, properties: job }],
    [
      `${group}/providers/Microsoft.App/jobs/odd?api-version=2024-03-01`,
      { location, properties: { size: 1, template: { containers: "x" } } },
    ],
    [`${routes}?api-version=2024-03-01`, { location, properties: { routes: [{ name: "inline", ...route }] } }],
    [`${routes}/routes/separate?api-version=2024-03-01`, route],
  ];
}

test(
  `the home, objects and status of ${OLD_RELEASE} open with no write to Azure, and can be deleted`,
  needs("history"),
  async () => {
    const stack = new Stack();
    const folder = dirname(stack.home);
    onTestFinished(async () => {
      await stack.cli(["down", "--purge"]);
      rmSync(folder, { recursive: true });
    });
    const released = await buildRelease(folder);
    const old = (...args) =>
      succeeds(
        exec(process.execPath, [released, ...args], {
          env: { ...process.env, SLIPWAY_HOME: stack.home },
        }),
      );
    const save = (name, objects) => {
      writeFileSync(join(folder, name), objects.map((object) => JSON.stringify(object)).join("\n"));
      return join(folder, name);
    };

    await old("up", "--offline");
    const { subscription } = stack.settings.directory;
    await old("image", "tag", "slipway.local/busybox", "slipway.local/busybox:0");
    // One container group and one app are enough, and each runs a pod.
    const members = team("old", { aso: subscription, crossplane: subscription }).filter(
      ({ name }) => !/(group|app)-[123]$/.test(name),
    );
    const twin = resourceGroup("twin", { namespace: NAMESPACE }, { azureName: "old-aso" });
    const objects = members.map(({ object }) => object);
    await old(
      "up",
      "--offline",
      "-f",
      save(
        "objects.json",
        members.flatMap(({ manifests }) => manifests),
      ),
    );
    await old("up", "--offline", "-f", save("twin.json", [twin]));
    const inGroup = { resourceGroupNameRef: { name: "deployed" } };
    const deployed = save("deployed.json", [crossplane.group("deployed"), crossplane.workspace("deployed", inGroup)]);
    await old("deploy", deployed);
    const records = plainRecords(`/subscriptions/${subscription}/resourceGroups/records`);
    for (const [path, body] of records) expect((await stack.arm("PUT", path, body)).body.error, path).toBeUndefined();
    await old("down");

    const upgradedAt = new Date().toISOString();
    await stack.slipway("up", "--offline");
    const writes = async () =>
      (await stack.requests())
        .filter(({ method, time }) => /PUT|PATCH|DELETE/.test(method) && time >= upgradedAt)
        .map(({ method, path }) => `${method} ${path}`);
    for (const object of [...objects, twin])
      await expect
        .poll(async () => (await stack.get(object)).status.slipway.claim?.held, { message: object.metadata.name })
        .toBe(true);
    // An annotation has each compared once more, now from the status that this version wrote.
    const reads = async () => (await stack.requests()).filter(({ method }) => method === "GET").length;
    const before = await reads();
    await stack.kubectl("annotate", "azure", "--all", "--namespace", NAMESPACE, "compared=again");
    await expect.poll(reads).toBeGreaterThanOrEqual(before + objects.length);
    for (const object of objects)
      await expect.poll(() => stack.condition(object, "Ready")).toMatchObject({ status: "True" });
    expect((await stack.cli(["plan", deployed, "--detailed-exitcode"])).code).toBe(0);
    await stack.kubectl("delete", ...nameArguments(twin));
    expect(await writes()).toEqual([]);

    for (const [path, { properties: { routes, ...properties } = {} }] of records) {
      const { status, body } = await stack.arm("GET", path);
      expect([status, body.properties], path).toMatchObject([200, properties]);
      if (routes) expect(body.properties.routes.map(({ name }) => name).sort()).toEqual(["inline", "separate"]);
    }
    await stack.arm("DELETE", records[0][0]);

    await stack.slipway("destroy", deployed, "--yes");
    await stack.kubectl("delete", "-f", save("objects.json", objects), "--timeout=180s");
    expect((await stack.arm("GET", `/subscriptions/${subscription}/resourceGroups`)).body.value).toEqual([]);
  },
);
