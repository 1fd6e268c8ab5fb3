import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { withoutFields } from "../../src/local-azure/providers/shared/reply-fields.ts";
import { Store } from "../../src/local-azure/store/store.ts";
import { freePorts } from "../../src/supervisor/home.ts";
import { Stack } from "../support/stack.ts";

/**
 * A home as commit 886fb29 left it. Users have such homes, so these files are never made again: a new format gets a
 * folder of its own beside this one, and both must open.
 *
 * That commit's `up --offline` was given, through ARM, a resource of every type that it served, a plain record, a
 * deployment that finished, and one that was waiting for a container group's init container when `down` came.
 * The secrets in slipway.json were set before it started, and the keys that the store made up were overwritten in
 * data.mdb with text of the same length. answers.jsonl is what its `up --no-cluster` then answered from that file.
 */
const fixture = (name) => readFileSync(join("test/fixtures/format-1", name));
const UNFINISHED_OPERATION = "4b7f4b75-6d44-46da-8a73-ff6bb51f7264";
const JOURNAL_LENGTH = 61;

/** That commit made these fields up as it answered, and the recordings of Azure lack them or have other values. */
const UNLIKE_AZURE = {
  userAssignedIdentities: "systemData properties.provisioningState properties.isolationScope",
  roleAssignments: "properties.provisioningState",
  storageAccounts: "systemData",
  shares: "properties.provisioningState properties.enabledProtocols properties.shareQuota",
  managedEnvironments: "location",
  containerApps: "location",
  ManagedClusters: "systemData",
  agentPools: "systemData",
};

function asAzureShowsIt(body) {
  const paths = UNLIKE_AZURE[body.type?.split("/").at(-1)];
  // An etag is worked out from a record, and promises nothing from one version to the next.
  const anyEtag = (key, value) => (key === "etag" ? expect.any(String) : value);
  return JSON.parse(JSON.stringify(paths ? withoutFields(body, paths) : body), anyEtag);
}

async function homeAtFormat1(changes = {}) {
  const stack = new Stack();
  const store = join(stack.home, "azure/store");
  mkdirSync(store, { recursive: true });
  writeFileSync(join(store, "data.mdb"), gunzipSync(fixture("data.mdb.gz")));
  // The ports that it kept may be taken on this machine.
  const settings = JSON.parse(fixture("slipway.json"));
  const first = await freePorts(4);
  const ports = Object.fromEntries(Object.keys(settings.ports).map((name, index) => [name, first + index]));
  writeFileSync(join(stack.home, "slipway.json"), JSON.stringify({ ...settings, ports, ...changes }));
  onTestFinished(async () => {
    await stack.cli(["down"]);
    rmSync(dirname(stack.home), { recursive: true });
  });
  return { stack, store };
}

test("a home at format 1 opens whole, and what it left unfinished goes on", async () => {
  const { stack } = await homeAtFormat1();
  await stack.slipway("up", "--no-cluster");
  const journal = (await stack.requests()).filter(({ path }) => !path.endsWith("/afterwards"));
  expect([journal.length, journal[0]]).toMatchObject([
    JOURNAL_LENGTH,
    { method: "PUT", path: stack.idOf("kept"), status: 201 },
  ]);

  // A vault and a storage account now have addresses that answer.
  const lines = String(fixture("answers.jsonl"))
    .replace(
      /(core\.localhost|vault\.invalid)\/(?=")/g,
      (_, zone) => `${zone.replace("invalid", "localhost")}:${stack.settings.ports.ingress}/`,
    )
    .trim()
    .split("\n");
  const answers = lines.map((line) => JSON.parse(line));
  expect(answers).toHaveLength(27);
  for (const { method, path, body } of answers)
    expect(await stack.arm(method, path), path).toMatchObject({ status: 200, body: asAzureShowsIt(body) });

  const stateOf = async (path) =>
    (await stack.arm("GET", `${stack.idOf("kept")}/providers/Microsoft.${path}`)).body.properties?.provisioningState;
  await expect.poll(() => stateOf("Resources/deployments/unfinished"), { timeout: 10_000 }).toBe("Succeeded");
  const afterwards = `${stack.idOf("kept")}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/afterwards`;
  expect((await stack.arm("GET", afterwards)).status).toBe(200);
  const operations = `/subscriptions/${stack.settings.directory.subscription}/providers/Microsoft.ContainerInstance/locations/westeurope/operations`;
  expect((await stack.arm("GET", `${operations}/${UNFINISHED_OPERATION}`)).body.status).toBe("Succeeded");
});

test("a store of a later format is refused, and left as it is", async () => {
  const { stack, store } = await homeAtFormat1();
  const later = new Store(store);
  later.table("meta").putSync("format", 2);
  await later.close();
  const bytes = readFileSync(join(store, "data.mdb"));
  expect(await stack.cli(["azure", "serve"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/store in .* has format 2, and this Slipway reads format 1\. Upgrade Slipway/),
  });
  expect(readFileSync(join(store, "data.mdb")).equals(bytes)).toBe(true);
});

test.for([
  [{ format: 2, ports: "of another shape" }, "has format 2, and this Slipway reads format 1. Upgrade Slipway"],
  [{ directory: null }, "is damaged"],
])("a slipway.json with %j is refused, and not even purged", async ([changes, message]) => {
  const { stack, store } = await homeAtFormat1(changes);
  const files = () =>
    [join(stack.home, "slipway.json"), join(store, "data.mdb")].map((file) => readFileSync(file, "latin1"));
  const before = files();
  for (const command of [
    ["up", "--no-cluster"],
    ["down", "--purge"],
  ])
    expect(await stack.cli(command)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(files()).toEqual(before);
});
