import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { Apps, page, SMALL, slowPage } from "../support/apps.ts";
import { BUSYBOX } from "../support/manifests.ts";
import { curl, Stack } from "../support/stack.ts";

const stack = new Stack(inject("home"));
const apps = new Apps(stack, "aca");
const revision = (app, suffix) => apps.get(app, `/revisions/${app}--${suffix}`);

beforeAll(() => apps.create());

describe.concurrent("a container app", () => {
  test("splits 1,000 requests 80/20, and serves each label and revision under its own name", async ({ expect }) => {
    const configuration = { activeRevisionsMode: "Multiple" };
    const traffic = [
      { revisionName: "split--blue", label: "live", weight: 80 },
      { latestRevision: true, label: "next", weight: 20 },
    ];
    await apps.deploy("split", { configuration, template: { revisionSuffix: "blue" } });
    await apps.deploy("split", { configuration, ingress: { traffic }, template: { revisionSuffix: "green" } });
    await expect.poll(async () => (await apps.get("split")).latestReadyRevisionName).toBe("split--green");

    const answers = await apps.load("split", 4, (sent) => sent === 1000);
    expect(answers["200 split--blue"] + answers["200 split--green"]).toBe(1000);
    expect(Math.abs(answers["200 split--blue"] - 800)).toBeLessThan(50);
    const { urls, warnings } = await apps.report("split");
    const served = await Promise.all(
      urls.slice(1).map(async (url) => [new URL(url).host.split(".")[0], await curl(url)]),
    );
    expect([served, warnings]).toEqual([
      [
        ["split---live", "split--blue\n"],
        ["split---next", "split--green\n"],
        ["split--blue", "split--blue\n"],
        ["split--green", "split--green\n"],
      ],
      [],
    ]);

    await apps.post("split", "/revisions/split--blue/deactivate");
    await expect.poll(() => apps.pods("split")).toEqual([expect.stringMatching(/^split--green-/)]);
    expect(await apps.load("split", 1, (sent) => sent === 10)).toEqual({ "200 split--green": 10 });
    await apps.post("split", "/revisions/split--blue/activate");
    await expect.poll(() => apps.ask("split---live")).toBe("200 split--blue");
  });

  test("loses no request, however slow, in a Single-mode update", async ({ expect }) => {
    // Longer than a deleted replica has to exit, so that only draining saves these requests.
    const template = (revisionSuffix) => ({ revisionSuffix, containers: [slowPage(3)] });
    await apps.deploy("roll", { template: template("v1") });
    const update = async () => {
      await apps.deploy("roll", { template: template("v2") });
      await expect.poll(() => apps.pods("roll")).toEqual([expect.stringMatching(/^roll--v2-/)]);
    };
    let quick;
    const slow = await apps.during("roll", async () => (quick = await apps.during("roll", update)), "/cgi-bin/slow");
    expect([Object.keys(quick), Object.keys(slow).sort()]).toEqual([["200 "], ["200 roll--v1", "200 roll--v2"]]);
    expect(await revision("roll", "v1")).toMatchObject({ active: false, replicas: 0, trafficWeight: 0 });
    expect(await revision("roll", "v2")).toMatchObject({ healthState: "Healthy", replicas: 1, trafficWeight: 100 });
  });

  test("goes on serving through an update to a broken image, says why, and heals", async ({ expect }) => {
    const image = "slipway.local/late-app:1";
    await apps.deploy("broken", { template: { revisionSuffix: "good" } });
    const { error } = await apps.tryDeploy("broken", {
      template: { revisionSuffix: "bad", containers: [page(undefined, { image })] },
    });
    expect(error).toEqual({ code: "ContainerAppOperationError", message: expect.stringContaining(image) });
    expect(await apps.get("broken")).toMatchObject({
      provisioningState: "Failed",
      latestRevisionName: "broken--bad",
      latestReadyRevisionName: "broken--good",
    });
    expect((await apps.report("broken")).health).toEqual({
      healthy: false,
      reason: "ImagePullFailed",
      message: expect.stringContaining(image),
    });
    expect([await apps.ask("broken"), await apps.ask("broken--bad")]).toEqual([
      "200 broken--good",
      expect.stringMatching(/^503/),
    ]);

    await stack.slipway("image", "tag", BUSYBOX, image);
    await expect.poll(() => apps.ask("broken")).toBe("200 broken--bad");
    await expect.poll(async () => (await apps.get("broken")).provisioningState).toBe("Succeeded");
  });

  test("reaches zero pods when idle, and holds the next request until it can answer", async ({ expect }) => {
    const template = { revisionSuffix: "v1", scale: { cooldownPeriod: 1 } };
    await apps.deploy("idle", { template, ingress: { allowInsecure: false } });
    await expect.poll(() => apps.pods("idle")).toEqual([]);
    expect((await apps.report("idle")).health).toMatchObject({ healthy: true, reason: "ScaledToZero" });
    expect(await apps.ask("idle")).toMatch(/^30[18]/);
    expect(await apps.ask("idle", "/", "https")).toBe("200 idle--v1");
  });

  test("that crashes is deployed, and unhealthy, with its logs at hand", async ({ expect }) => {
    const containers = [{ name: "main", image: BUSYBOX, command: ["sh", "-c", `echo '"last words"'; exit 3`] }];
    await apps.deploy("crash", { template: { containers } });
    await expect
      .poll(async () => (await apps.report("crash")).health)
      .toMatchObject({ healthy: false, reason: "CrashLoopBackOff", message: expect.stringContaining("code 3") });
    const logs = async (query = "") => (await stack.arm("GET", `/slipway/logs?id=${apps.id("crash")}${query}`)).body;
    await expect.poll(logs).toBe("last words");
    expect((await logs("&container=absent")).error.code).toBe("ContainerNotFound");
  });

  test("gets its secrets, volumes and identity, and reaches an internal app by name", async ({ expect }) => {
    const azureFile = { accountName: "acastore", shareName: "files", accountKey: "key", accessMode: "ReadWrite" };
    await stack.arm("PUT", `${apps.environment}/storages/files`, { properties: { azureFile } });
    await apps.deploy("inner", {
      ingress: { external: false, allowInsecure: false },
      template: { revisionSuffix: "v1" },
    });
    const volumeMounts = ["scratch", "vault", "share"].map((name) => ({ volumeName: name, mountPath: `/${name}` }));
    const script = `echo "$KEY $PLAIN $(cat /vault/key.txt /scratch/init) $CONTAINER_APP_NAME:$CONTAINER_APP_PORT"
      echo kept >/share/file; until wget -qO- http://inner/; do sleep 0.2; done
      wget -qO- --header "X-IDENTITY-HEADER: $IDENTITY_HEADER" "$IDENTITY_ENDPOINT?resource=https://vault.invalid"`;
    const env = [
      { name: "KEY", secretRef: "key" },
      { name: "PLAIN", value: "$(KEY)" },
    ];
    const settings = (value) => ({
      identity: { type: "SystemAssigned" },
      configuration: { secrets: [{ name: "key", value }] },
      template: {
        revisionSuffix: "v1",
        initContainers: [
          {
            name: "init",
            image: BUSYBOX,
            resources: SMALL,
            volumeMounts,
            command: ["sh", "-c"],
            args: ["echo -first >/scratch/init"],
          },
        ],
        containers: [page(script, { env, volumeMounts })],
        volumes: [
          { name: "scratch" },
          { name: "vault", storageType: "Secret", secrets: [{ secretRef: "key", path: "key.txt" }] },
          { name: "share", storageType: "AzureFile", storageName: "files" },
        ],
      },
    });
    await apps.deploy("outer", settings("hush-one"));

    const [own, inner, token] = (await apps.ask("outer")).split("\n");
    expect([own, inner]).toEqual(["200 hush-one $(KEY) hush-one-first outer:80", "inner--v1"]);
    const claims = JSON.parse(Buffer.from(JSON.parse(token).access_token.split(".")[1], "base64url").toString());
    expect(claims.oid).toBe((await stack.arm("GET", apps.id("outer"))).body.identity.principalId);
    expect(readFileSync(join(stack.home, "azure/volumes/shares/acastore/files/file"), "utf8")).toBe("kept\n");
    expect([await apps.ask("inner.internal"), (await apps.report("inner")).urls]).toEqual([
      expect.stringMatching(/^404/),
      [],
    ]);
    expect(JSON.stringify(await stack.pods("outer"))).not.toContain("hush");

    const replicas = await apps.pods("outer");
    await apps.deploy("outer", settings("hush-two"));
    expect([await apps.pods("outer"), await apps.ask("outer")]).toEqual([
      replicas,
      expect.stringContaining("hush-one"),
    ]);
    await apps.post("outer", "/revisions/outer--v1/restart");
    await expect.poll(() => apps.ask("outer")).toContain("hush-two $(KEY) hush-two");
  });
});

test("deleting the resource group leaves no pod and no Secret of its apps", async () => {
  const remains = () => stack.kubectl("get", "pods,secrets", "-n", "slipway-azure", "-o", "yaml");
  expect(await remains()).toContain(apps.group.toLowerCase());
  const { headers } = await stack.arm("DELETE", apps.group);
  await expect.poll(async () => (await stack.arm("GET", headers.location)).status).toBe(200);
  expect(await remains()).not.toContain(apps.group.toLowerCase());
});
