import { expect, test } from "vitest";
import { check } from "../../src/manifests/check.ts";
import { createRequest } from "../../src/manifests/desired.ts";
import { applyWithAzurerm, hcl, meaning, putsIn } from "../support/azurerm.ts";
import { infrastructure, managed } from "../support/crossplane-infrastructure.ts";
import { needs } from "../support/prerequisites.ts";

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

const rowsFor = (subscription) => infrastructure(`/subscriptions/${subscription}/resourceGroups/shop`);

function configuration(subscription) {
  const rows = rowsFor(subscription);
  const all = [
    ["resource_group", "shop", { location: "westeurope" }],
    ...rows.map(([kind, ...rest]) => [TYPES[kind], ...rest]),
  ];
  const resources = all.map(([type, name, parameters], index) => {
    const after = index > 0 ? `depends_on = [azurerm_${all[index - 1].slice(0, 2).join(".")}]` : "";
    return `resource "azurerm_${type}" "${name}" {\n${hcl({ name, ...parameters })}\n${after}\n}`;
  });
  return ['provider "azurerm" {\n  features {}\n}', ...resources].join("\n");
}

test(
  "Crossplane's kinds send the bodies that azurerm sends for the same parameters",
  needs("root", "x64"),
  async () => {
    const { subscription, log } = await applyWithAzurerm(configuration);
    const theirs = putsIn(log)
      .reverse()
      .map(([id, body]) => [id.toLowerCase(), comparable(id, body)]);
    expect(await ourBodies(rowsFor(subscription), subscription)).toEqual(Object.fromEntries(theirs));
  },
  900_000,
);
