import { inject, test } from "vitest";
import { resourceGroup, secret } from "../support/manifests.ts";
import { Stack, succeeds } from "../support/stack.ts";

const stack = new Stack(inject("home"));
const armResource = (name, spec) => ({
  apiVersion: "azure.slipway.dev/v1alpha1",
  kind: "ArmResource",
  metadata: { name },
  spec,
});

test.concurrent("an ArmResource manages any type, with values from Secrets and other objects, and exports from its reply", async ({
  expect,
}) => {
  const identity = {
    apiVersion: "managedidentity.azure.com/v1api20230131",
    kind: "UserAssignedIdentity",
    metadata: { name: "anything" },
    spec: {
      owner: { name: "anything" },
      location: "westeurope",
      operatorSpec: { configMaps: { clientId: { name: "identity", key: "id" } } },
    },
  };
  const properties = {
    password: { secretKeyRef: { name: "vault", key: "password" } },
    user: { armIdRef: { kind: identity.kind, name: "anything" } },
    size: 1,
  };
  const vault = armResource("vault", {
    type: "Microsoft.KeyVault/vaults@2023-07-01",
    parentRef: { kind: "ResourceGroup", name: "anything" },
    location: "westeurope",
    body: { properties },
    operatorSpec: {
      configMapExpressions: [{ name: "vault", key: "user", value: "self.status.output.properties.user" }],
    },
  });
  const child = armResource("vault-key", {
    type: "Microsoft.KeyVault/vaults/keys@2023-07-01",
    parentRef: { name: "vault" },
    body: { properties: { kty: "RSA" } },
  });
  await succeeds(
    stack.up([secret("vault", { password: "first-hunter2" }), resourceGroup("anything"), identity, vault, child]),
  );

  const configMap = async (name) => (await stack.api(`/api/v1/namespaces/default/configmaps/${name}`)).data;
  const { id, clientId } = (await stack.get(identity)).status;
  expect([await configMap("identity"), await configMap("vault")]).toEqual([{ id: clientId }, { user: id }]);
  expect((await stack.status("vault")).warnings).toEqual([
    expect.stringContaining('has no field "size"'),
    ...["password", "size", "user"].map((field) => `${field} is not acted on: it is only recorded.`),
  ]);
  await stack.apply(secret("vault", { password: "second-hunter2" }));
  await expect.poll(() => stack.writes("vault")).toEqual(["PUT", "PUT"]);
  expect(JSON.stringify((await stack.get(vault)).status)).not.toContain("hunter2");
  expect(await stack.tryApply({ ...vault, spec: { ...vault.spec, name: "other" } })).toMatchObject({
    stderr: expect.stringContaining("spec.name cannot change"),
  });
  await stack.kubectl("delete", "armresource", "vault");
  await expect.poll(() => stack.get(child)).toBeUndefined();
});
