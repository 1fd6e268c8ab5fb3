import { expect, test } from "vitest";
import { defineArmResource } from "../../src/apis/slipway/kinds/arm-resource.ts";
import { splitSecrets } from "../../src/arm/secrets.ts";
import { idWithin } from "../../src/kind/id-within.ts";
import { resolveJson } from "../../src/kind/lookup.ts";
import { chooseCredential } from "../../src/lifecycle/credential-and-id.ts";

const kind = defineArmResource([]);
const GROUP = "/subscriptions/s/resourceGroups/g";
const VAULT = `${GROUP}/providers/Microsoft.KeyVault/vaults/v`;
const objectOf = (spec) => ({
  metadata: { name: "x", namespace: "team" },
  spec: { type: "Microsoft.KeyVault/vaults@2023-07-01", ...spec },
});

test.for([
  ["/subscriptions/s", "Microsoft.Resources/resourceGroups", "/subscriptions/s/resourceGroups/n"],
  [
    "/subscriptions/s",
    "Microsoft.Authorization/policyDefinitions",
    "/subscriptions/s/providers/Microsoft.Authorization/policyDefinitions/n",
  ],
  [`${GROUP}/`, "Microsoft.KeyVault/vaults", `${GROUP}/providers/Microsoft.KeyVault/vaults/n`],
  [VAULT, "Microsoft.KeyVault/vaults/secrets", `${VAULT}/secrets/n`],
  [VAULT, "Microsoft.Authorization/roleAssignments", `${VAULT}/providers/Microsoft.Authorization/roleAssignments/n`],
])("in %s, a %s has its id", ([parent, type, id]) => {
  expect(idWithin(parent, type, "n")).toBe(id);
});

test.for([
  [GROUP, "Microsoft.KeyVault/vaults/secrets", "n", "must be a Microsoft.KeyVault/vaults"],
  [
    `${GROUP}/providers/Microsoft.Authorization`,
    "Allowed.Provider/things/roleAssignments",
    "n",
    "must be a Allowed.Provider/things",
  ],
  [`${GROUP}/../..`, "Microsoft.KeyVault/vaults", "n", "is not the id of a subscription"],
  [GROUP, "Microsoft.KeyVault/vaults", "v/secrets/n", "cannot be a name"],
])("no parent or name makes an id of another type (%#)", ([parent, type, name, message]) => {
  expect(() => idWithin(parent, type, name)).toThrow(message);
});

test("a value from a Secret is sent, and is kept out of what is shown and compared", async () => {
  const secretKeyRef = { name: "s", key: "k" };
  const object = objectOf({
    body: { properties: { plain: "shown", users: [{ name: "a", password: { secretKeyRef } }] } },
  });
  const body = await resolveJson(kind.body(object), {
    object: async ({ namespace }) => ({ data: { k: `of ${namespace}` } }),
  });
  const { visible, secrets } = splitSecrets(kind.forObject(object).type.shape, body);
  expect([visible, [...secrets]]).toEqual([
    { properties: { plain: "shown", users: [{ name: "a" }] } },
    [["users[a].password", "of team"]],
  ]);
});

test.for([
  ["no credential of its own", undefined, {}, false],
  ["an allowed type", undefined, { armResourceTypes: ["microsoft.keyvault/*"] }, true],
  ["another type allowed", undefined, { armResourceTypes: ["Microsoft.KeyVault/vault"] }, false],
  ["a client secret of its own", { AZURE_CLIENT_SECRET: "s" }, {}, true],
  ["a credential that leans on the operator's pod", {}, {}, false],
  ["the override", { AZURE_CLIENT_SECRET: "s" }, { credentialOverride: true }, false],
])("with %s, it may sign in or not", async ([, keys, settings, allowed]) => {
  const data = { AZURE_SUBSCRIPTION_ID: "s", AZURE_TENANT_ID: "t", AZURE_CLIENT_ID: "c", ...keys };
  const sources = { object: async ({ name }) => (keys && name === "aso-credential" ? { data } : undefined) };
  const chosen = chooseCredential(
    { kind, object: objectOf({}), sources },
    { credential: { clientId: "operator" }, ...settings },
  );
  expect(
    await chosen.then(
      () => "signs in",
      ({ reason }) => reason,
    ),
  ).toBe(allowed ? "signs in" : "TypeNotAllowed");
});
