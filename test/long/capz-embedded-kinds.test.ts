import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { aksExample } from "../support/aks-example.ts";
import { filledTemplate } from "../support/capz-templates.ts";
import { ownStack } from "../support/own-stack.ts";
import { CAPZ_TEMPLATES, needs, PEERS } from "../support/prerequisites.ts";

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

test(
  "each aks-aso template that CAPZ publishes, and that uses no ClusterClass, is provisioned",
  needs("capz"),
  async () => {
    const folder = join(PEERS, CAPZ_TEMPLATES);
    const names = readdirSync(folder).filter((name) =>
      /^cluster-template-aks-aso(?!-clusterclass|-topology)/.test(name),
    );
    expect(names).toEqual(
      expect.arrayContaining(["cluster-template-aks-aso.yaml", "cluster-template-aks-aso-maintenance.yaml"]),
    );
    for (const name of names) {
      const file = join(dirname(stack.home), name);
      writeFileSync(file, filledTemplate(readFileSync(join(folder, name), "utf8")));
      await stack.slipway("up", "--offline", "-f", file, "--timeout", "3m");
      expect(await stack.kubectl("get", "cluster", "capz", "-o", "jsonpath={.status.phase}"), name).toBe("Provisioned");
      await stack.kubectl("delete", "cluster", "capz", "--timeout=3m");
      await expect.poll(async () => JSON.parse(await stack.slipway("status", "--json"))).toEqual([]);
    }
  },
);
