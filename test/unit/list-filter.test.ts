import { beforeAll, expect, test } from "vitest";
import { localAzure, outcome } from "../support/local-azure.ts";

const azure = await localAzure();
const IDENTITY = "Microsoft.ManagedIdentity/userAssignedIdentities";
const list = (path: string, filter: string) =>
  azure.arm("GET", `/subscriptions/s/${path}?api-version=2021-04-01&$filter=${encodeURIComponent(filter)}`);

beforeAll(async () => {
  const put = (group: string, name: string, body: object) =>
    azure.put(`${group}/providers/${IDENTITY}/${name}?api-version=2023-01-31`, body);
  const [first, second] = [await azure.group("First"), await azure.group("second")];
  await put(first, "alpha", { location: "westeurope", tags: { Team: "this and that's", tier: "web" } });
  await put(first, "beta", { location: "East US" });
  await put(second, "gamma", { location: "westeurope", tags: { team: "web" } });
});

test.for([
  ["", "alpha beta gamma"],
  ["resourceGroup eq 'first'", "alpha beta"],
  [`resourceType eq '${IDENTITY}' and location eq 'West Europe'`, "alpha gamma"],
  ["resourceType eq 'Microsoft.App/containerApps'", ""],
  ["name eq 'beta' or name ne 'alpha' and substringof('mm', name)", "beta gamma"],
  ["startswith(tagname, 'ti')", "alpha"],
  ["tagName eq 'team' and tagValue eq 'web'", "gamma"],
  ["tagValue eq 'this and that''s'", "alpha"],
])("resources with %j are %j", async ([filter, names]) => {
  const { body } = await list("resources", filter);
  expect(body.value.map(({ name }) => name).join(" ")).toBe(names);
});

test("groups are filtered too", async () => {
  expect((await list("resourcegroups", "name eq 'FIRST'")).body.value).toMatchObject([{ name: "First" }]);
});

test.for(["plan eq 'x'", "name eq 'open", "name eq 'a' and"])("%j is refused", async (filter) => {
  expect(outcome(await list("resources", filter))).toBe("400 InvalidFilterInQueryString");
});
