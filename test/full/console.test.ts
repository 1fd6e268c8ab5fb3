import { existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { request } from "undici";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { SECRETS_USER, SMALL, page as webPage } from "../support/apps.ts";
import { accessibilityFindings, consoleUrl, openPage, startBrowser, tableRows } from "../support/browser.ts";
import { deployScene, MARKUP, PASSWORD } from "../support/console-scene.ts";
import { BUSYBOX, resourceGroup, shell } from "../support/manifests.ts";
import { ownStack } from "../support/own-stack.ts";
import { succeeds } from "../support/stack.ts";

const stack = ownStack();
const GROUPS = "/objects/containergroup.containerinstance.azure.com/default";
const [BILLING, IMPORTER] = [`${GROUPS}/billing`, `${GROUPS}/importer`];
const SHOP = "/objects/containerapp.containerapp.azure.upbound.io/-/shop";
const inAzure = (path) => `/azure${stack.idOf("reports")}/providers/${path}`.toLowerCase();
let [browser, url, page, apps, errors] = [];

beforeAll(async () => {
  [browser, url] = await Promise.all([startBrowser(), consoleUrl(stack)]);
});
afterAll(() => browser?.close());

beforeEach(async () => {
  errors = [];
  page = await openPage(browser, url);
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("request", (sent) => sent.url().startsWith(new URL(url).origin) || errors.push(sent.url()));
});
afterEach(async () => {
  await page.close();
  expect(errors).toEqual([]);
});

const text = (selector = "main") => page.locator(selector).innerText();
const link = (name) => page.getByRole("link", { name, exact: true });
const button = (name) => page.getByRole("button", { name, exact: true });
const treeNames = () => page.getByRole("rowheader").getByRole("link").allInnerTexts();
const logLines = () => page.getByRole("region", { name: "Log", exact: true }).locator(".row").allTextContents();
const logSources = async () => new Set(await page.locator(".log .from").allTextContents());

test("an empty stack says what to do, and then shows what is deployed with no reload", async () => {
  await expect.poll(text).toContain("slipway up -f examples/quickstart");
  expect(await accessibilityFindings(page)).toEqual([]);
  apps = await deployScene(stack);
  await expect.poll(treeNames).toEqual(expect.arrayContaining(["hello", "shop", "importer", "viewer", "nightly"]));
  expect((await stack.cli(["up", "--offline"])).stderr).toContain("slipway console");
});

describe("the overview", () => {
  test("begins with what fails, its cause and its cure, and leads to its log", async () => {
    const problem = page.getByRole("article");
    await expect.poll(() => problem.innerText()).toMatch(/importer.*Cause.*code 3.*Cure.*Read its log/s);
    await problem.getByRole("link", { name: "Logs" }).click();
    await expect.poll(logLines).toContainEqual(expect.stringContaining("cannot open /data/prices.csv"));
  });

  test("has every row of `slipway status`", async () => {
    const { origin, search } = new URL(url);
    const served = await (await request(`${origin}/api/status${search}`)).body.json();
    const printed = JSON.parse(await stack.slipway("status", "--json"));
    const nameOf = ({ kind, name }) => `${kind}/${name}`;
    expect(served.map(nameOf)).toEqual(expect.arrayContaining(printed.map(nameOf)));
    await expect.poll(async () => (await treeNames()).sort()).toEqual(served.map(({ name }) => name).sort());
  });

  test("keeps a search and a filter through a reload, with the owners of what matches", async () => {
    await page.getByRole("searchbox").fill("bill");
    await expect.poll(treeNames).toEqual(["orders", "billing"]);
    await page.reload();
    await expect.poll(treeNames).toEqual(["orders", "billing"]);
    await page.getByLabel("Kind", { exact: true }).selectOption("Environment");
    await link("Clear the search and the filters").click();
    await page.getByTitle("Show only: Failing").click();
    await page.reload();
    await expect.poll(treeNames).toEqual(["orders", "importer"]);
  });

  test("draws owners and references as a graph", async () => {
    await page.goto("/?view=graph&q=blue-green");
    await expect.poll(() => page.locator(".graph strong").allInnerTexts()).toContain("blue-green");
    await page.goto("/?view=graph&namespace=reports");
    await expect.poll(() => page.locator(".graph path.owner").count()).toBe(4);
    // The app and the job refer to their environment, and the deployment to the job.
    expect(await page.locator(".graph path.reference").count()).toBe(3);
  });

  test("links to a running app", async () => {
    const opened = page.context().waitForEvent("page");
    await page.getByRole("link", { name: /^shop\.blue-green/ }).click();
    expect(await (await opened).locator("body").innerText()).toMatch(/^(blue|green)/);
  });

  test("works by keyboard", async () => {
    await expect.poll(treeNames).toContain("billing");
    await page.keyboard.press("Tab");
    expect(await text(":focus")).toBe("Skip to the content");
    const tabTo = async (name) => {
      for (let presses = 0; presses < 40 && (await text(":focus")) !== name; presses += 1)
        await page.keyboard.press("Tab");
    };
    await tabTo("orders");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await expect.poll(() => text("h1")).toBe("billing");
    await tabTo("Events");
    await page.keyboard.press("Enter");
    await expect.poll(() => page.url()).toContain(`${BILLING}?tab=events`);
  });
});

describe("a resource's page", () => {
  test("has its conditions, pods and Events", async () => {
    await page.goto(IMPORTER);
    await expect.poll(() => tableRows(page, "Conditions")).toContainEqual(expect.arrayContaining(["Healthy", "False"]));
    expect(await tableRows(page, "Pods")).toHaveLength(1);
    await link("Events").click();
    await expect.poll(async () => (await tableRows(page, "Events")).flat()).toContain("Creating");
    await expect.poll(async () => (await tableRows(page, "Events")).flat()).toContain("BackOff");
  });

  test("marks what has changed in Azure behind the manifest's back", async () => {
    const skip = { annotations: { "serviceoperator.azure.com/reconcile-policy": "skip" } };
    await stack.arm("PUT", stack.idOf("drifted"), { location: "westeurope", tags: { team: "blue" } });
    await stack.apply(resourceGroup("drifted", skip, { tags: { team: "blue" } }));
    await page.goto("/objects/resourcegroup.resources.azure.com/default/drifted?tab=manifest");
    await expect.poll(text).toContain("Azure agrees");
    await stack.arm("PUT", stack.idOf("drifted"), { location: "westeurope", tags: { team: "red" } });
    await expect.poll(() => page.locator("tr.differs").allInnerTexts()).toEqual([expect.stringContaining("tags.team")]);
    expect([await text("ins"), await text("del")]).toEqual(['"blue"', '"red"']);
    expect(await text()).toContain("Its policy keeps Slipway from changing this resource.");
    await stack.kubectl("delete", "resourcegroups.resources.azure.com", "drifted");
    await expect.poll(text).toContain("There is no such resource");
  });

  test("lists its own ARM calls, to which looking adds none", async () => {
    const reads = async () => (await stack.requests()).filter(({ path }) => path.includes("/viewer")).length;
    await page.goto(`${BILLING}?tab=requests&method=PUT`);
    await expect.poll(() => page.locator(".calls .path").allInnerTexts()).toEqual(["orders/containerGroups/billing"]);
    const before = await reads();
    await page.goto(inAzure("Microsoft.App/containerApps/viewer"));
    await expect.poll(() => tableRows(page, "Revisions")).toHaveLength(1);
    expect(await reads()).toBe(before);
  });

  test("shows markup in a tag and in a log line as text", async () => {
    for (const [tab, selector] of [
      ["", ".about"],
      ["?tab=manifest", "pre >> nth=1"],
      ["?tab=logs&q=onerror", ".log"],
    ]) {
      await page.goto(BILLING + tab);
      await expect.poll(() => text(selector)).toContain(MARKUP);
      expect(await page.locator("main img").count()).toBe(0);
      expect(await page.title()).toContain("billing");
    }
  });

  test("is sent no secret, whether from a Secret, written in the manifest, or printed by the container", async () => {
    const { origin, search } = new URL(url);
    for (const route of ["status", "details", "events", "comparison", "requests"]) {
      const { statusCode, body } = await request(`${origin}/api/${route}${search}&path=${BILLING}`);
      expect([statusCode, await body.text()]).toEqual([200, expect.not.stringContaining(PASSWORD)]);
    }
    await page.goto(`${BILLING}?tab=logs&q=signing`);
    await expect.poll(logLines).toEqual([expect.stringMatching(/signing in with \*\*\*$/)]);
  });
});

describe("a log", () => {
  test("follows, and can be searched", async () => {
    await page.goto(`${BILLING}?tab=logs`);
    await expect.poll(logLines).not.toEqual([]);
    const last = (await logLines()).at(-1);
    await expect.poll(async () => (await logLines()).at(-1)).not.toBe(last);
    await page.getByRole("searchbox").fill("ORDER 2 is");
    await expect.poll(() => page.locator("mark").allInnerTexts()).toEqual(["order 2 is"]);
  });

  test("has every replica, and goes on through a restart that the page asks for", async () => {
    const viewer = inAzure("Microsoft.App/containerApps/viewer");
    await page.goto(`${viewer}?tab=logs`);
    await expect.poll(async () => (await logSources()).size).toBe(2);
    await button("Restart").click();
    await button("Restart viewer now").click();
    await expect.poll(() => text(".restart")).toContain("It has restarted.");
    await expect.poll(async () => (await logSources()).size).toBe(4);
  });

  test("tells the runs of a container that keeps ending apart", async () => {
    await page.goto(`${IMPORTER}?tab=logs`);
    await expect.poll(async () => [...(await logSources())].join()).toMatch(/main \(restart \d+\)/);
  });
});

test("an app has its revisions, their weights, and plots of both over time", async () => {
  await page.goto(SHOP);
  await expect
    .poll(async () => (await tableRows(page, "Revisions")).map((cells) => cells.slice(0, 4)))
    .toEqual([
      ["shop--green", "Running", "20%", "1"],
      ["shop--blue", "Running", "80%", "1"],
    ]);
  for (const name of [/replicas over time/, /weight over time/])
    expect(await page.getByRole("img", { name }).innerText()).toMatch(/shop--blue\s*shop--green/);
});

test("a deployment's operations lead to its job, whose execution leads to its log", async () => {
  await page.goto(inAzure("Microsoft.Resources/deployments/reports"));
  await expect
    .poll(() => tableRows(page, "Operations"))
    .toContainEqual(expect.arrayContaining(["nightly", "jobs", "Succeeded"]));
  await page.getByRole("group", { name: "Operations" }).getByRole("link").click();
  await button("Start").click();
  await button("Start nightly now").click();
  await expect.poll(() => tableRows(page, "Executions")).toEqual([expect.arrayContaining(["Succeeded"])]);
  await page.getByRole("group", { name: "Executions" }).getByRole("link").click();
  await expect.poll(logLines).toEqual([expect.stringContaining("12 orders")]);
});

test("a log masks a job's secrets after its pod has gone, whether from a vault or in a file", async () => {
  const put = async (path, body) =>
    (await stack.arm("PUT", `${apps.group}/providers/Microsoft.${path}`, { location: "westeurope", ...body })).body;
  const reader = await put("ManagedIdentity/userAssignedIdentities/reader");
  await put("KeyVault/vaults/reports", { properties: { enableRbacAuthorization: true } });
  await put("KeyVault/vaults/reports/secrets/word", { properties: { value: "open-sesame" } });
  await put(`KeyVault/vaults/reports/providers/Microsoft.Authorization/roleAssignments/${crypto.randomUUID()}`, {
    properties: { principalId: reader.properties.principalId, roleDefinitionId: SECRETS_USER },
  });
  const secrets = [
    { name: "word", keyVaultUrl: "https://reports.vault.azure.net/secrets/word", identity: reader.id },
    { name: "key", value: PASSWORD },
  ];
  const main = {
    ...shell('echo "said $WORD and $(cat /keys/key)"'),
    env: [{ name: "WORD", secretRef: "word" }],
    volumeMounts: [{ volumeName: "keys", mountPath: "/keys" }],
  };
  const { id } = await put("App/jobs/careless", {
    identity: { type: "UserAssigned", userAssignedIdentities: { [reader.id]: {} } },
    properties: {
      environmentId: apps.environment,
      configuration: { triggerType: "Manual", replicaTimeout: 60, secrets },
      template: {
        containers: [{ name: "main", image: BUSYBOX, resources: SMALL, ...main }],
        volumes: [{ name: "keys", storageType: "Secret" }],
      },
    },
  });
  await expect.poll(async () => (await stack.arm("GET", id)).body.properties.provisioningState).toBe("Succeeded");
  const { name } = (await stack.arm("POST", `${id}/start`)).body;
  const printed = async () => (await stack.cli(["logs", "job/careless"])).stdout;
  await expect.poll(printed).toBe(`said open-sesame and ${PASSWORD}\n`);
  await expect.poll(() => stack.pods("jobs/careless")).toEqual([]);
  for (const query of ["", `&execution=${name}`]) {
    await page.goto(`${inAzure("Microsoft.App/jobs/careless")}?tab=logs${query}`);
    await expect.poll(logLines).toEqual([expect.stringMatching(/said \*\*\* and \*\*\*$/)]);
  }
});

test("a fault rule is added, shows in the journal when it fires, and is cleared", async () => {
  await link("Faults").click();
  await page.getByLabel("HTTP status").fill("200");
  await button("Add the rule").click();
  await expect.poll(() => text(".notice")).toMatch(/status/);
  await page.getByLabel("HTTP status").fill("503");
  await page.getByLabel("Path").fill("*/resourceGroups/unlucky");
  await button("Add the rule").click();
  await expect.poll(() => tableRows(page, "Rules")).toHaveLength(1);
  expect((await stack.arm("GET", stack.idOf("unlucky"))).status).toBe(503);

  await page.goto("/requests?failed=yes&q=unlucky");
  await expect.poll(() => text(".calls")).toMatch(/GET\s+503\s+resourceGroups\/unlucky\s+fault/);
  expect(await text(".plot")).toMatch(/reads\s*writes\s*deletes/);

  await link("Faults").click();
  await page.getByRole("button", { name: /^Clear rule/ }).click();
  await expect.poll(text).toContain("There is no rule");
  expect((await stack.arm("GET", stack.idOf("unlucky"))).status).toBe(404);
});

test.each([
  ["light", 1280],
  ["dark", 720],
])("axe finds nothing in any view, and none is wider than the window: %s, at %i pixels", async (colorScheme, width) => {
  await page.emulateMedia({ colorScheme });
  await page.setViewportSize({ width, height: 800 });
  const views = {
    "/": ".tree",
    "/?view=graph": ".graph",
    "/requests": ".calls",
    "/faults": ".none",
    [IMPORTER]: ".about",
    [`${IMPORTER}?tab=events`]: "table",
    [`${BILLING}?tab=logs&q=paid`]: "mark",
    [`${BILLING}?tab=manifest`]: ".fields",
    [`${BILLING}?tab=requests`]: ".calls",
    [SHOP]: "canvas",
    [inAzure("Microsoft.App/jobs/nightly")]: "table",
    [inAzure("Microsoft.Resources/deployments/reports")]: "table",
  };
  for (const [path, content] of Object.entries(views)) {
    await page.goto(path);
    await page.waitForSelector(content);
    const widest = await page.evaluate("document.documentElement.scrollWidth");
    expect([path, widest, await accessibilityFindings(page)]).toEqual([path, width, []]);
  }
});

describe("the guards", () => {
  const ask = async (path, headers = {}, method = "GET") => {
    const { statusCode, body } = await request(new URL(path, url), { method, headers });
    await body.dump();
    return statusCode;
  };
  const bearer = (token = new URL(url).searchParams.get("token")) => ({ authorization: `Bearer ${token}` });

  test("no data is served without the token, and that token does not control the stack", async () => {
    for (const route of ["status", "changes", "details", "events", "comparison", "logs", "requests", "faults"])
      expect([await ask(`/api/${route}`), await ask(`/api/${route}`, bearer("wrong"))]).toEqual([401, 401]);
    expect(await ask(`/api/restart?path=${BILLING}`, {}, "POST")).toBe(401);
    expect(await ask("/api/status", bearer())).toBe(200);
    expect(await ask("/", bearer(), "DELETE")).toBe(401);

    const stranger = await openPage(browser, new URL(url).origin);
    await expect.poll(() => stranger.locator("main").innerText()).toContain("Run slipway console");
    await stranger.close();
    expect(page.url()).not.toContain("token");
  });

  test("the browser that the command starts has no token in its arguments, and its URL works once", async () => {
    const folder = mkdtempSync(join(dirname(stack.home), "browser-"));
    const opened = join(folder, "opened");
    writeFileSync(join(folder, "xdg-open"), `#!/bin/sh\nprintf %s "$*" > "$0.new" && mv "$0.new" '${opened}'\n`, {
      mode: 0o755,
    });
    await succeeds(stack.cli(["console"], { env: { PATH: `${folder}:${process.env.PATH}` } }));
    await expect.poll(() => existsSync(opened)).toBe(true);
    const given = readFileSync(opened, "utf8");
    expect(given).not.toContain(new URL(url).searchParams.get("token"));
    for (const expected of ["Resources", "This page needs its token"]) {
      const visitor = await openPage(browser, given);
      await expect.poll(() => visitor.getByRole("heading", { level: 1 }).innerText()).toBe(expected);
      await visitor.close();
    }
    expect(await ask("/api/codes", {}, "POST")).toBe(401);
  });

  test("another Host or Origin is refused, even with the token", async () => {
    const { port } = new URL(url);
    for (const header of [
      { host: `app.localhost:${port}` },
      { host: "example.test" },
      { origin: `http://app.localhost:${port}` },
      { origin: "http://127.0.0.1:1" },
      { origin: "null" },
    ])
      expect(await ask("/api/status", { ...bearer(), ...header })).toBe(403);
  });

  test("a workload's page can neither read it, drive it nor frame it, even with the token", async () => {
    await apps.deploy("nosy", { template: { containers: [webPage("echo nosy")] } });
    const workload = await page.context().newPage();
    await workload.goto(`http://${apps.host("nosy")}:${stack.settings.ports.ingress}/`);
    const outcome = await workload.evaluate(async (address) => {
      const { origin, search } = new URL(address);
      const body = JSON.stringify({ fault: "drop", path: "*/nothing" });
      await fetch(`${origin}/api/faults${search}`, { method: "POST", mode: "no-cors", body }).catch(String);
      const frame = Object.assign(globalThis.document.createElement("iframe"), { src: address });
      await new Promise((loaded) => globalThis.document.body.append(Object.assign(frame, { onload: loaded })));
      return fetch(`${origin}/api/status${search}`).then((reply) => reply.text(), String);
    }, url);
    expect(outcome).toBe("TypeError: Failed to fetch");
    expect((await stack.arm("GET", "/slipway/faults")).body).toEqual([]);
    expect(await workload.frames()[1].locator(".bar").count()).toBe(0);
    await workload.close();
  });
});

test("it says what to do after `down`, and is live again after `up`", async () => {
  await expect.poll(treeNames).toContain("billing");
  await stack.slipway("down");
  await expect.poll(text).toContain("If Slipway has stopped, run slipway up");
  expect(await accessibilityFindings(page)).toEqual([]);
  expect(await stack.cli(["console", "--no-open"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("slipway up"),
  });
  await stack.slipway("up", "--offline");
  await stack.apply(resourceGroup("afterwards"));
  await expect.poll(treeNames).toContain("afterwards");
  expect(await text(".connection")).toBe("Live");
});
