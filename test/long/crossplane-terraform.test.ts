import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { check } from "../../src/manifests/check.ts";
import { createRequest } from "../../src/manifests/desired.ts";
import { hcl, meaning, putsIn } from "../support/azurerm.ts";
import { installTerraform } from "../support/client-tools.ts";
import { infrastructure, managed } from "../support/crossplane-infrastructure.ts";
import { needs } from "../support/prerequisites.ts";
import { sealedShell } from "../support/sealed-shell.ts";

// Crossplane's provider hands its parameters to Terraform's azurerm, so the bodies that azurerm sends are the reference.

const TYPES = {
  Registry: "container_registry",
  UserAssignedIdentity: "user_assigned_identity",
  FederatedIdentityCredential: "federated_identity_credential",
  RoleAssignment: "role_assignment",
  VirtualNetwork: "virtual_network",
  Subnet: "subnet",
  KubernetesCluster: "kubernetes_cluster",
  KubernetesClusterNodePool: "kubernetes_cluster_node_pool",
};

/** ARM ignores the name in a body, and the tier of a registry's sku is read-only. */
function comparable(id, { name, ...body }) {
  return meaning(/registries\/\w+$/i.test(id) ? { ...body, sku: { name: body.sku.name } } : body);
}

async function ourBodies(rows, subscription) {
  const text = rows.map(([kind, name, parameters]) => JSON.stringify(managed(kind, name, parameters))).join("\n");
  const { resources, findings } = await check([{ file: "objects.yaml", bytes: Buffer.from(text) }]);
  expect(findings).toEqual([]);
  const bodies = {};
  for (const desired of resources) {
    const id = desired.id.replace(/^\/subscriptions\/[^/]+/, `/subscriptions/${subscription}`);
    bodies[id.toLowerCase()] = comparable(id, await createRequest(desired, undefined));
    const { collection, wanted = [] } = desired.kind.separateChildren(desired.object) ?? {};
    for (const { name, body } of wanted) bodies[`${id}/${collection}/${name}`.toLowerCase()] = meaning(body);
  }
  return bodies;
}

test(
  "Crossplane's kinds send the bodies that azurerm sends for the same parameters",
  needs("root", "x64"),
  async () => {
    const shell = await sealedShell([await installTerraform()]);
    onTestFinished(shell.close);
    await shell.up("--no-cluster");
    const subscription = (await shell.run("echo $ARM_SUBSCRIPTION_ID")).trim();
    const rows = infrastructure(`/subscriptions/${subscription}/resourceGroups/shop`);
    const all = [
      ["resource_group", "shop", { location: "westeurope" }],
      ...rows.map(([kind, ...rest]) => [TYPES[kind], ...rest]),
    ];
    const resources = all.map(([type, name, parameters], index) => {
      const after = index > 0 ? `depends_on = [azurerm_${all[index - 1].slice(0, 2).join(".")}]` : "";
      return `resource "azurerm_${type}" "${name}" {\n${hcl({ name, ...parameters })}\n${after}\n}`;
    });
    writeFileSync(join(shell.folder, "main.tf"), ['provider "azurerm" {\n  features {}\n}', ...resources].join("\n"));
    await shell.run(
      "terraform init -no-color && TF_LOG_PROVIDER=DEBUG TF_LOG_PATH=log terraform apply -auto-approve -no-color",
    );

    const log = readFileSync(join(shell.folder, "log"), "utf8");
    const theirs = putsIn(log)
      .reverse()
      .map(([id, body]) => [id.toLowerCase(), comparable(id, body)]);
    expect(await ourBodies(rows, subscription)).toEqual(Object.fromEntries(theirs));
  },
  900_000,
);
