import { Agent } from "node:https";
import { SecretClient } from "@azure/keyvault-secrets";
import { ProxyAgent, request } from "undici";
import { afterAll, beforeAll, expect, test } from "vitest";
import { issueToken } from "../../src/local-azure/arm/sign-in.ts";
import { updatePolicies } from "../../src/local-azure/providers/key-vault/access-policies.ts";
import { outcome } from "../support/local-azure.ts";
import { Stack } from "../support/stack.ts";
import { template } from "../support/templates.ts";

const stack = new Stack();
beforeAll(async () => {
  await stack.slipway("up", "--no-cluster", "--no-limits");
  await stack.arm("PUT", stack.idOf("vaults"), { location: "westeurope" });
});
afterAll(() => stack.destroy());

const ROLES = {
  user: "4633458b-17de-408a-b874-0445c86b69e6",
  officer: "b86a8fe4-44ce-4948-aee5-eccb2c155cd7",
  owner: "8e3af657-a8ff-443c-a75c-2fe8c4bcb635",
};

async function vault(name, properties = { enableRbacAuthorization: true }) {
  const id = `${stack.idOf("vaults")}/providers/Microsoft.KeyVault/vaults/${name}`;
  return (await stack.arm("PUT", id, { location: "westeurope", properties })).body;
}

async function assign(scope, principalId, roleDefinitionId) {
  const id = `${scope}/providers/Microsoft.Authorization/roleAssignments/${crypto.randomUUID()}`;
  return (await stack.arm("PUT", id, { properties: { principalId, roleDefinitionId } })).body.id;
}

/** Returns Azure's own client for a vault, signed in as a new principal. */
function clientOf({ properties }, audience = undefined) {
  const principalId = crypto.randomUUID();
  const getToken = async ([scope]) => ({
    token: await issueToken(stack.settings.directory, { principalId, clientId: principalId }, audience ?? scope),
    expiresOnTimestamp: Date.now() + 3_600_000,
  });
  const lookup = (_host, { all }, found) => found(null, all ? [{ address: "127.0.0.1", family: 4 }] : "127.0.0.1", 4);
  const agent = new Agent({ ca: stack.ca, lookup });
  return Object.assign(
    new SecretClient(properties.vaultUri, { getToken }, { agent, retryOptions: { maxRetries: 0 } }),
    { principalId },
  );
}

async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

test("Azure's SDK sets, reads, lists, disables, deletes, recovers and purges secrets", async () => {
  const safe = await vault("lifecycle");
  const client = clientOf(safe);
  await assign(safe.id, client.principalId, ROLES.officer);
  const first = await client.setSecret("key", "één\n", { contentType: "text/plain", tags: { a: "1" } });
  await client.setSecret("KEY", "two");
  expect((await client.getSecret("key")).value).toBe("two");
  expect(await client.getSecret("key", first.properties)).toMatchObject({
    value: "één\n",
    properties: { tags: { a: "1" } },
  });
  expect(await all(client.listPropertiesOfSecrets())).toMatchObject([{ name: "key", enabled: true }]);
  expect(await all(client.listPropertiesOfSecretVersions("key"))).toHaveLength(2);

  await client.updateSecretProperties("key", first.properties.version, { enabled: false });
  await client.updateSecretProperties("key", first.properties.version, { expiresOn: new Date("2040-01-01") });
  await expect(client.getSecret("key", first.properties)).rejects.toMatchObject({ statusCode: 403 });

  await client.beginDeleteSecret("key");
  await expect(client.getSecret("key")).rejects.toMatchObject({ code: "SecretNotFound" });
  await expect(client.setSecret("key", "three")).rejects.toMatchObject({ statusCode: 409 });
  await client.beginRecoverDeletedSecret("key");
  expect((await client.getSecret("key")).value).toBe("two");
  await client.beginDeleteSecret("key");
  await client.purgeDeletedSecret("key");
  expect(await all(client.listDeletedSecrets())).toEqual([]);
  await expect(client.setSecret("no_good", "x")).rejects.toMatchObject({ code: "BadParameter" });
  await expect(client.setSecret("large", "x".repeat(26_000))).rejects.toMatchObject({ code: "BadParameter" });
});

test("ARM and the data plane see the same secrets, and ARM shows no value", async () => {
  const safe = await vault("shared");
  const client = clientOf(safe);
  await assign(safe.id, client.principalId, ROLES.officer);
  const put = () => stack.arm("PUT", `${safe.id}/secrets/key`, { properties: { value: "open-sesame" } });
  const [{ body }, again] = [await put(), await put()];
  expect(again.body.properties.secretUriWithVersion).toBe(body.properties.secretUriWithVersion);
  expect(await client.getSecret("key")).toMatchObject({
    value: "open-sesame",
    properties: { id: body.properties.secretUriWithVersion },
  });

  await client.setSecret("key", "rotated-sesame");
  await stack.arm("PATCH", body.id, { tags: { a: "1" } });
  expect(await client.getSecret("key")).toMatchObject({ value: "rotated-sesame", properties: { tags: { a: "1" } } });
  await client.beginDeleteSecret("key");
  const shown = [
    await stack.arm("GET", safe.id),
    await stack.arm("GET", `${safe.id}/secrets`),
    await stack.status("shared"),
  ];
  expect(JSON.stringify([body, shown])).not.toContain("sesame");
});

test("a read needs a role that allows it, at the secret or above", async () => {
  const [safe, other] = [await vault("roles"), await vault("other")];
  for (const name of ["one", "two"])
    await stack.arm("PUT", `${safe.id}/secrets/${name}`, { properties: { value: name } });
  const readsWith = async (scope, role) => {
    const client = clientOf(safe);
    await assign(scope, client.principalId, role);
    return Promise.all(
      ["one", "two"].map((name) =>
        client.getSecret(name).then(
          ({ value }) => value,
          ({ statusCode }) => statusCode,
        ),
      ),
    );
  };
  expect(await readsWith(stack.idOf("vaults"), ROLES.user)).toEqual(["one", "two"]);
  expect(await readsWith(`${safe.id}/secrets/one`, ROLES.user)).toEqual(["one", 403]);
  expect(await readsWith(other.id, ROLES.user)).toEqual([403, 403]);
  expect(await readsWith(safe.id, ROLES.owner)).toEqual([403, 403]);

  const custom = async (permission) => {
    const id = `${stack.idOf("vaults")}/providers/Microsoft.Authorization/roleDefinitions/${crypto.randomUUID()}`;
    await stack.arm("PUT", id, { properties: { permissions: [permission] } });
    return readsWith(safe.id, id);
  };
  expect(await custom({ dataActions: ["Microsoft.KeyVault/vaults/*"] })).toEqual(["one", "two"]);
  expect(await custom({ dataActions: ["*"], notDataActions: ["*/getSecret/action"] })).toEqual([403, 403]);
  expect(await custom({ actions: ["*"] })).toEqual([403, 403]);

  const client = clientOf(safe);
  const assignment = await assign(safe.id, client.principalId, ROLES.user);
  await expect(client.setSecret("one", "x")).rejects.toThrow("Assign it the role Key Vault Secrets Officer");
  await stack.arm("DELETE", assignment);
  await expect(client.getSecret("one")).rejects.toThrow("Assign it the role Key Vault Secrets User");
  await expect(clientOf(safe, "https://management.azure.com").getSecret("one")).rejects.toMatchObject({
    statusCode: 401,
  });
});

test("a vault with access policies takes no role, and follows their updates", async () => {
  const safe = await vault("policies", { accessPolicies: [] });
  await stack.arm("PUT", `${safe.id}/secrets/key`, { properties: { value: "v" } });
  const client = clientOf(safe);
  await assign(safe.id, client.principalId, ROLES.user);
  await expect(client.getSecret("key")).rejects.toThrow("Give it an access policy");
  const body = {
    properties: { accessPolicies: [{ objectId: client.principalId, permissions: { secrets: ["Get"] } }] },
  };
  await stack.arm("PUT", `${safe.id}/accessPolicies/add`, body);
  expect((await client.getSecret("key")).value).toBe("v");
  await stack.arm("PUT", `${safe.id}/accessPolicies/remove`, body);
  await expect(client.getSecret("key")).rejects.toMatchObject({ statusCode: 403 });
});

test("an update of policies touches only the principal that it names", () => {
  const policy = (objectId, ...secrets) => ({
    objectId,
    permissions: { certificates: [], keys: [], secrets, storage: [] },
  });
  const before = [policy("a", "get"), policy("b", "list")];
  expect(updatePolicies(before, "add", [policy("A", "set")])).toEqual([policy("A", "get", "set"), before[1]]);
  expect(updatePolicies(before, "replace", [policy("a", "set")])).toEqual([policy("a", "set"), before[1]]);
  expect(updatePolicies(before, "remove", [policy("a", "GET")])).toEqual([before[1]]);
});

test("a template's parameter can refer to a secret, in a vault that is open to templates", async () => {
  const deploy = async (safe) => {
    await stack.arm("PUT", `${safe.id}/secrets/key`, { properties: { value: "four" } });
    const id = `${stack.idOf("vaults")}/providers/Microsoft.Resources/deployments/${safe.name}`;
    const measuring = template({
      parameters: { key: { type: "securestring" } },
      outputs: { length: { type: "int", value: "[length(parameters('key'))]" } },
    });
    const parameters = { key: { reference: { keyVault: { id: safe.id }, secretName: "key" } } };
    return [
      outcome(await stack.arm("PUT", id, { properties: { mode: "Incremental", template: measuring, parameters } })),
      id,
    ];
  };
  expect((await deploy(await vault("closed")))[0]).toBe("400 KeyVaultParameterReferenceSecretRetrieveFailed");
  const [, id] = await deploy(await vault("open", { enabledForTemplateDeployment: true }));
  await expect.poll(async () => (await stack.arm("GET", id)).body.properties.outputs?.length.value).toBe(4);
});

test("a name must be one that a host can have, and be free", async () => {
  expect((await vault("a%20b")).error.code).toBe("VaultNameNotValid");
  await vault("taken");
  await stack.arm("PUT", stack.idOf("elsewhere"), { location: "westeurope" });
  const twin = await stack.arm("PUT", `${stack.idOf("elsewhere")}/providers/Microsoft.KeyVault/vaults/TAKEN`, {
    location: "westeurope",
  });
  expect(outcome(twin)).toBe("409 VaultAlreadyExists");
});

test("the proxy of `env --proxy` leads to a vault's name without its port, and nowhere else", async () => {
  await vault("proxied");
  const { HTTPS_PROXY } = JSON.parse(await stack.slipway("env", "--proxy", "--json"));
  const dispatcher = new ProxyAgent({ uri: HTTPS_PROXY, requestTls: { ca: stack.ca } });
  const { statusCode, headers } = await request("https://proxied.vault.localhost/secrets/key", { dispatcher });
  expect([statusCode, headers["www-authenticate"]]).toEqual([
    401,
    expect.stringContaining('resource="https://vault.localhost"'),
  ]);
  await expect(request(`https://127.0.0.1:${stack.settings.ports.arm}/`, { dispatcher })).rejects.toThrow("403");
});
