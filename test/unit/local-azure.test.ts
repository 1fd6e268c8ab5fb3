import { rmSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { request } from "undici";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startLocalAzure } from "../../src/local-azure/local-azure.ts";
import { armGroup, container, PUBLIC_WEB, WEB_PORT } from "../support/manifests.ts";
import { readReference } from "../support/reference.ts";
import { freePort, testCertificate } from "../support/servers.ts";
import { armCaller, scratch } from "../support/stack.ts";

const folder = scratch();
const tls = await testCertificate(folder);
const port = await freePort();
const origin = `https://127.0.0.1:${port}`;
const directory = {
  tenant: "tenant",
  subscription: "listed",
  clientId: "client",
  clientSecret: "secret",
  tokenKey: "k".repeat(32),
};
const start = (limits = true) =>
  startLocalAzure({
    storeFolder: join(folder, "store"),
    directory,
    tls,
    port,
    domain: "localhost",
    limits,
    log: pino({ enabled: false }),
  });
const arm = armCaller(origin, tls.ca, directory);
const RG = "/subscriptions/s/resourceGroups/Main";
const GROUPS = `${RG}/providers/Microsoft.ContainerInstance/containerGroups`;
const outcome = ({ status, body }) => `${status} ${body?.error?.code ?? ""}`.trim();
let azure;

async function restart(limits) {
  await azure.close();
  azure = await start(limits);
  // The first request may find a connection to the old server.
  await expect.poll(async () => (await arm("GET", "/subscriptions")).status).toBe(200);
}

beforeAll(async () => {
  azure = await start();
  await arm("PUT", RG, { location: "West Europe" });
});

afterAll(async () => {
  await azure.close();
  rmSync(folder, { recursive: true });
});

describe("sign-in", () => {
  const signIn = async (more, tenant = "tenant") => {
    const body = String(
      new URLSearchParams({ grant_type: "client_credentials", client_id: "client", client_secret: "secret", ...more }),
    );
    const reply = await request(`${origin}/${tenant}/oauth2/v2.0/token`, {
      dispatcher: arm.dispatcher,
      method: "POST",
      body,
    });
    return { status: reply.statusCode, ...(await reply.body.json()) };
  };

  test("checks the tenant, the client and its secret", async () => {
    expect(await signIn({ client_secret: "wrong" })).toMatchObject({ status: 401, error: "invalid_client" });
    expect(await signIn({ client_id: "wrong" })).toMatchObject({ status: 400, error: "unauthorized_client" });
    expect(await signIn({}, "wrong")).toMatchObject({ status: 400 });
    expect(
      JSON.parse(atob((await signIn({}, "adfs")).access_token.split(".")[1].replace(/-/g, "+").replace(/_/g, "/"))),
    ).toMatchObject({ oid: "client" });
  });

  test("is needed by every other route", async () => {
    const [header, claims] = (await signIn({})).access_token.split(".");
    for (const path of [RG, "/slipway/requests", "/slipway/resources"]) {
      expect(outcome(await arm("GET", path, undefined, { authorization: "" }))).toBe("401 AuthenticationFailed");
      expect(outcome(await arm("GET", path, undefined, { authorization: `Bearer ${header}.${claims}.` }))).toBe(
        "401 InvalidAuthenticationToken",
      );
    }
  });

  test("is found by az and by Terraform, each in its own way", async () => {
    const login = async (version) =>
      (await arm("GET", `/metadata/endpoints?api-version=${version}`)).body.authentication.loginEndpoint;
    expect([await login("2015-01-01"), await login("2022-09-01")]).toEqual([`${origin}/adfs`, origin]);
  });
});

describe("ARM's verbs", () => {
  test("create, update, patch and delete, with ids in any case", async () => {
    const made = await arm(
      "PUT",
      `${GROUPS.toLowerCase()}/Verbs?api-version=2018-10-01`,
      armGroup(undefined, {}, { tags: { a: "1" } }),
    );
    expect([made.status, made.body.id]).toEqual([201, `${GROUPS}/Verbs`]);
    expect((await arm("PUT", `/${GROUPS.toUpperCase()}/verbs`, made.body)).status).toBe(200);
    expect((await arm("PATCH", `${GROUPS}/verbs`, { Tags: { b: "2" } })).body.tags).toEqual({ b: "2" });
    expect(
      (await arm("GET", GROUPS)).body.value.find(({ name }) => name === "Verbs").properties.instanceView,
    ).toBeUndefined();
    expect([outcome(await arm("DELETE", `${GROUPS}/verbs`)), outcome(await arm("DELETE", `${GROUPS}/verbs`))]).toEqual([
      "200",
      "204",
    ]);
  });

  test.each([
    ["GET", `${GROUPS}/absent`, "404 ResourceNotFound"],
    ["PATCH", `${GROUPS}/absent`, "404 ResourceNotFound"],
    ["POST", `${GROUPS}/absent/stop`, "404 ResourceNotFound"],
    ["DELETE", `${GROUPS.replace("Main", "absent")}/a`, "404 ResourceGroupNotFound"],
    ["DELETE", RG.replace("Main", "absent"), "404 ResourceGroupNotFound"],
    ["GET", GROUPS.replace("Main", "absent"), "404 ResourceGroupNotFound"],
    ["GET", `${RG}?x=1`, "400 MissingApiVersionParameter"],
    ["GET", `${GROUPS}/a?api-version=1999-01-01`, "400 NoRegisteredProviderFound"],
    ["GET", `${RG}/providers/Microsoft.Sql/servers/a`, "404 ResourceNotFound"],
    ["GET", `${GROUPS}/a%2Fb`, "400 InvalidRequestUri"],
    ["GET", `${GROUPS}/%zz`, "400 InvalidRequestUri"],
    ["GET", `${GROUPS}/${"a".repeat(3000)}`, "400 InvalidRequestUri"],
    ["HEAD", RG, "204"],
  ])("%s, case %#", async (method, path, expected) => {
    expect(outcome(await arm(method, path))).toBe(expected);
  });

  test("lists come in pages", async () => {
    for (const name of ["a", "b", "c"])
      await arm("PUT", `/subscriptions/paged/resourceGroups/${name}`, { location: "eastus" });
    const first = (await arm("GET", "/subscriptions/paged/resourcegroups?api-version=2021-04-01&$top=2")).body;
    const second = (await arm("GET", first.nextLink)).body;
    expect([first.value.map(({ name }) => name), second.value.map(({ name }) => name), second.nextLink]).toEqual([
      ["a", "b"],
      ["c"],
      undefined,
    ]);
  });

  test("the pages of a filtered list hold each match once, though the item that a token names has gone", async () => {
    const groups = "/subscriptions/filtered/resourceGroups";
    const networks = `${groups}/Mixed/providers/Microsoft.Network/routeTables`;
    await arm("PUT", `${groups}/Mixed`, { location: "eastus" });
    const names = ["a", "a-b", "a.b", "a0", "B", "c", "d", "e"];
    for (const name of names) await arm("PUT", `${networks}/${name}`, { location: name === "c" ? "westus" : "eastus" });
    const seen = [];
    for (let url = `${networks}?api-version=2024-03-01&$top=2&$filter=location eq 'eastus'`; url; ) {
      const { value, nextLink } = (await arm("GET", url)).body;
      seen.push(...value.map(({ name }) => name));
      await arm("DELETE", value.at(-1).id);
      url = nextLink;
    }
    expect(seen).toEqual(names.filter((name) => name !== "c"));
    for (const token of ["", "~", `${groups.toLowerCase()}/mixed/${"z".repeat(3000)}`]) {
      const query = `api-version=2024-03-01&$skiptoken=${Buffer.from(token).toString("base64url")}`;
      const { status, body } = await arm("GET", `${networks}?${query}`);
      expect([status, body.value.length > 0]).toEqual([200, token === ""]);
    }
  });

  test("deleting a resource group deletes what it holds, and not what a longer name holds", async () => {
    const member = (group) => `${GROUPS.replace("Main", group)}/member`;
    for (const group of ["gone", "gone-not"]) {
      await arm("PUT", RG.replace("Main", group), { location: "eastus" });
      await arm("PUT", member(group), armGroup());
    }
    const { status, headers } = await arm("DELETE", RG.replace("Main", "gone"));
    expect(status).toBe(202);
    await expect.poll(async () => (await arm("GET", headers.location)).status).toBe(200);
    await arm("PUT", RG.replace("Main", "gone"), { location: "eastus" });
    expect([outcome(await arm("GET", member("gone"))), outcome(await arm("GET", member("gone-not")))]).toEqual([
      "404 ResourceNotFound",
      "200",
    ]);
  });
});

describe("container groups", () => {
  const main = (more, properties = {}) => armGroup([container("main", more)], properties);
  const volume = (source) => armGroup(undefined, { volumes: [{ name: "v", ...source }] });

  test.each([
    ["InvalidRequestContent", "{not json"],
    ["InvalidRequestContent", `{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}`],
    ["InvalidRequestContent", armGroup(undefined, { osType: "Plan9" })],
    ["LocationRequired", { ...armGroup(), location: undefined }],
    ["LocationNotAvailableForResourceType", { ...armGroup(), location: "west\n10.0.0.1 bank" }],
    ["InvalidTagNameCharacters", { ...armGroup(), tags: { "a/b": "" } }],
    ["InvalidContainerName", armGroup([container("Main")])],
    ["DuplicateContainerNames", armGroup([container("a"), container("a")])],
    ["MemoryRequirementNotTimesOfOneTenthGB", main({ resources: { requests: { cpu: 1, memoryInGB: 0.25 } } })],
    ["MissingIpAddressPorts", main({}, { ipAddress: { type: "Public", ports: [] } })],
    ["UnusedIpAddressPorts", main({}, PUBLIC_WEB)],
    ["DuplicateContainerPorts", armGroup([container("a", WEB_PORT), container("b", WEB_PORT)])],
    ["ContainerVolumeNotFound", main({ volumeMounts: [{ name: "v", mountPath: "/v" }] })],
    ["InvalidVolume", volume({ secret: { "../f": "Zg==" } })],
    ["InvalidVolume", volume({ secret: { f: "not base64!" } })],
    ["InvalidVolume", volume({ azureFile: { storageAccountName: "abc", shareName: "../..", storageAccountKey: "k" } })],
    ["InvalidVolume", volume({ gitRepo: { repository: "r", directory: "../up" } })],
  ])("are refused with %s (case %#)", async (code, body) => {
    expect(outcome(await arm("PUT", `${GROUPS}/refused`, body))).toBe(`400 ${code}`);
  });

  test("are refused at once past 4 MB", async () => {
    expect((await arm("PUT", `${GROUPS}/large`, "x".repeat(5 << 20)).catch(() => ({ status: 413 }))).status).toBe(413);
    expect((await arm("GET", `${GROUPS}/large`)).status).toBe(404);
  });

  test("refuse the changes that Azure refuses, naming the field", async () => {
    const original = armGroup(undefined, { restartPolicy: "Never" });
    await arm("PUT", `${GROUPS}/fixed`, `\uFEFF${JSON.stringify(original)}`);
    const change = async (body) => (await arm("PUT", `${GROUPS}/fixed`, body)).body.error;
    expect(await change(armGroup())).toMatchObject({ code: "InvalidContainerGroupUpdate", target: "restartPolicy" });
    expect(await change({ ...original, zones: ["1"] })).toMatchObject({ target: "zones" });
    expect(await change({ ...original, location: "eastus" })).toMatchObject({ code: "InvalidResourceLocation" });
    expect(await change(main({ image: "other" }, { restartPolicy: "never" }))).toBeUndefined();
  });

  test("take what Terraform sends, return none of its secrets, and report what is not acted on", async (context) => {
    const sent = JSON.parse(readReference(context, "terraform/aci-rich.put.json"));
    const { status, body } = await arm("PUT", `${GROUPS}/aci-rich?api-version=2025-09-01`, sent);
    expect([status, body.properties.containers[1].properties.ports, body.identity.tenantId]).toEqual([
      201,
      [],
      "tenant",
    ]);
    expect(JSON.stringify(body)).not.toMatch(/not-a-real|aGVsbG8=|bm90LWEta2V5/);
    const report = (await arm("GET", "/slipway/resources")).body.find(({ id }) => id.endsWith("aci-rich"));
    expect(report.warnings.map((warning) => warning.split(" is ")[0])).toEqual([
      "It",
      "zones",
      "containers[web].resources.limits",
    ]);
    expect(report.health).toMatchObject({ healthy: false, message: expect.stringContaining("without a cluster") });
  });
});

describe("across a restart", () => {
  const burst = (subscription) =>
    Promise.all(
      Array.from({ length: 150 }, () =>
        arm(
          "DELETE",
          `/subscriptions/${subscription}/resourceGroups/g/providers/Microsoft.ContainerInstance/containerGroups/c`,
        ),
      ),
    );

  test("records, tokens and the journal are kept", async () => {
    const before = (await arm("GET", "/slipway/requests")).body;
    await restart();
    expect((await arm("GET", RG)).body.location).toBe("westeurope");
    const after = (await arm("GET", "/slipway/requests")).body;
    expect(after.slice(0, before.length)).toEqual(before);
    expect(after.at(-1)).toEqual({ time: expect.any(String), method: "GET", path: RG, status: 200, remaining: 249 });
  });

  test("Azure's limits apply to each subscription, unless they are lifted", async () => {
    const throttled = (await burst("busy")).find(({ status }) => status === 429);
    expect(throttled.headers).toMatchObject({
      "retry-after": expect.stringMatching(/^[1-9]/),
      "x-ms-ratelimit-remaining-subscription-resource-requests-pt5m": "0",
    });
    expect(
      (await arm("GET", "/subscriptions/calm/resourceGroups")).headers["x-ms-ratelimit-remaining-subscription-reads"],
    ).toBe("249");
    await restart(false);
    expect(new Set((await burst("busy")).map(({ status }) => status))).toEqual(new Set([404]));
  });
});
