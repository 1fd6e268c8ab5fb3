import { once } from "node:events";
import { createServer } from "node:http";
import { ManagedIdentityCredential } from "@azure/identity";
import { getRequestListener } from "@hono/node-server";
import { decodeJwt } from "jose";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { presentIdentity } from "../../src/local-azure/arm/identities.ts";
import { requireToken } from "../../src/local-azure/arm/sign-in.ts";
import { IDENTITY_PATH, identityRoutes } from "../../src/local-azure/providers/managed-identity/endpoint.ts";

const directory = { tenant: "tenant", tokenKey: "k".repeat(32) };
const providers = "/subscriptions/s/resourceGroups/g/providers";
const assignedId = `${providers}/Microsoft.ManagedIdentity/userAssignedIdentities/Puller`;
const identity = { type: "SystemAssigned, UserAssigned", userAssignedIdentities: { [assignedId]: {} } };
const app = {
  id: `${providers}/Microsoft.App/containerApps/web`,
  body: { identity },
  state: { identityHeader: "proof" },
};
const shown = presentIdentity(identity, app.id, directory.tenant);
const assigned = shown.userAssignedIdentities[assignedId];
const server = createServer(getRequestListener(identityRoutes({ list: () => [app] }, directory).fetch));
const tokenOf = async (options) =>
  (await new ManagedIdentityCredential(options).getToken("https://vault.invalid/.default")).token;

// With both variables set, the library asks this endpoint and no other.
beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  vi.stubEnv("IDENTITY_ENDPOINT", `http://127.0.0.1:${server.address().port}${IDENTITY_PATH}`);
  vi.stubEnv("IDENTITY_HEADER", "proof");
});

afterAll(() => server.close().closeAllConnections());

test.each([
  ["the app's own identity", {}, shown.principalId],
  ["an identity named by its client id", { clientId: assigned.clientId }, assigned.principalId],
  ["an identity named by its ARM id", { resourceId: assignedId }, assigned.principalId],
  ["an identity named by its object id", { objectId: assigned.principalId }, assigned.principalId],
])("@azure/identity gets a token for %s", async (_name, options, oid) => {
  const token = await tokenOf(options);
  expect(decodeJwt(token)).toMatchObject({ oid, aud: "https://vault.invalid", tid: "tenant" });
  await requireToken(`Bearer ${token}`, directory);
});

test("there is no token for an identity that the app lacks, or without its header", async () => {
  await expect(tokenOf({ clientId: "someone-else" })).rejects.toThrow("no such identity");
  expect((await fetch(`${process.env.IDENTITY_ENDPOINT}?resource=r`)).status).toBe(401);
});
