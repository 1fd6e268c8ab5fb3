import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { aksExample } from "../support/aks-example.ts";
import { ownStack } from "../support/own-stack.ts";

const stack = ownStack();

// CAPZ's template aks-aso-maintenance embeds its windows beside the ManagedCluster in this way.
test("up -f turns on a kind that its files only embed, and waits for its object", async () => {
  const objects = aksExample("windows");
  const window = {
    apiVersion: "containerservice.azure.com/v1api20240901",
    kind: "MaintenanceConfiguration",
    metadata: { name: "window" },
    spec: { owner: { name: "windows" }, azureName: "default", timeInWeek: [{ day: "Monday", hourSlots: [4] }] },
  };
  objects.find(({ kind }) => kind === "AzureASOManagedControlPlane").spec.resources.push(window);
  const file = join(dirname(stack.home), "cluster.json");
  writeFileSync(file, JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }));

  await stack.slipway("up", "--offline", "-f", file, "--timeout", "5m");
  expect(JSON.parse(await stack.slipway("status", "--json"))).toEqual(
    expect.arrayContaining(
      ["Cluster", "MaintenanceConfiguration"].map((kind) => expect.objectContaining({ kind, ready: true })),
    ),
  );
  await stack.kubectl("delete", "cluster", "windows", "--timeout=3m");
  expect(await stack.get(window)).toBeUndefined();
});
