import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ensureCondaImage, RAY_IMAGE } from "../../src/local-cluster/conda-image.ts";
import { ensureTools } from "../../src/local-cluster/tools.ts";
import { Home } from "../../src/supervisor/home.ts";
import { containerSuite, HELLO, KUBECTL, listener } from "../support/container-suite.ts";
import { machineWithPodman, servePodman } from "../support/podman.ts";
import { has, needs } from "../support/prerequisites.ts";
import { succeeds } from "../support/stack.ts";
import { standInEngine } from "../support/stand-in-engine.ts";
import type { UserMachine } from "../support/user-machine.ts";

const { cache } = new Home(process.env);
let machine: UserMachine;

beforeAll(async () => {
  if (has("root")) machine = await machineWithPodman();
}, 1_200_000);
afterAll(() => machine?.close());

const podman = (...args: string[]) => machine.run("podman", ...args);
const stackImages = async () =>
  (await podman("images", "--format={{.Repository}}:{{.Tag}}", "slipway.local/stack")).trim().split("\n");

describe("with real Podman", needs("root"), () => {
  describe("through its remote client", () => {
    beforeAll(() => servePodman(machine));
    containerSuite("podman", () => machine);
  });

  test("another build, with only the package's files, replaces the stack and reuses the image's packages", async () => {
    const installed = join(machine.folder, "installed");
    const { files } = JSON.parse(readFileSync("package.json", "utf8"));
    for (const file of ["package.json", ...files.filter(existsSync)])
      cpSync(file, join(installed, file), { recursive: true });
    const rename = 'sed -i "s/+$(cat dist/build-id)/+another/" "$0"/dist/cli.js "$0"/dist/chunks/*.js';
    await machine.run("sh", "-c", rename, installed);

    await machine.slipway("up", "--no-cluster", "--engine", "podman");
    const { code, stderr } = await machine.attempt([
      process.execPath,
      join(installed, "dist/cli.js"),
      "up",
      "--no-cluster",
    ]);
    expect(code, stderr).toBe(0);
    expect(stderr).toMatch(/Building the image[^]*Replacing the stack that another build started/);
    await machine.slipway("down", "--purge");

    const [newer, older] = JSON.parse(await podman("image", "inspect", ...(await stackImages()))).map(
      ({ RootFS }) => RootFS.Layers,
    );
    expect(newer.filter((layer) => older.includes(layer))).toEqual(older.slice(0, 5));
    expect(newer).not.toEqual(older);
  });

  describe("a stack that was given a proxy", () => {
    const [PROXY_PORT, PASSWORD] = ["3128", "hunter2"];
    const name = () => JSON.parse(readFileSync(join(machine.env.SLIPWAY_HOME, "cluster/container.json"), "utf8")).name;
    const inContainer = (...argv: string[]) => podman("exec", name(), ...argv);

    beforeAll(async () => {
      const env = { HTTPS_PROXY: `http://me:${PASSWORD}@localhost:${PROXY_PORT}`, AZURE_SYNC_PERIOD: "77s" };
      await succeeds(machine.cli(["up", "--engine", "podman", "--offline", "--allow-privileged"], { env }));
    });
    afterAll(() => machine.slipway("down", "--purge"));

    test("reaches it on the host's loopback, and shows its password to nobody", async () => {
      const heard = await listener(machine, PROXY_PORT);
      await inContainer("node", "-e", `fetch("http://127.0.0.1:${PROXY_PORT}/from-inside")`);
      await expect.poll(heard).toContain("GET /from-inside");
      expect(await podman("inspect", name())).not.toContain(PASSWORD);
      expect(await machine.run("sh", "-c", "cat /proc/[0-9]*/cmdline; true")).not.toContain(PASSWORD);
    });

    test("has nothing listening that another container could reach", async () => {
      const sockets = await inContainer("ss", "--no-header", "--listening", "--tcp", "--udp", "--numeric");
      const addresses = sockets
        .trim()
        .split("\n")
        .map((line) => line.split(/\s+/)[4].replace(/:\d+$/, ""));
      expect(new Set(addresses)).toEqual(new Set(["127.0.0.1"]));
      expect(await podman("port", name())).toBe("");
    });

    test("has the operator's variables, and allows privileged pods", async () => {
      expect(await inContainer("sh", "-c", "cat /proc/[0-9]*/environ; true")).toContain("AZURE_SYNC_PERIOD=77s");
      const containers = [{ name: "main", image: "slipway.local/busybox", securityContext: { privileged: true } }];
      const input = JSON.stringify({ apiVersion: "v1", kind: "Pod", metadata: { name: "bold" }, spec: { containers } });
      expect(await machine.cli(["up", "-f", "-"], { input })).toMatchObject({ code: 0 });
    });

    test("serves a guest cluster's API at the address in its kubeconfig", async () => {
      await machine.slipway("up", "-f", "examples/aks");
      const file = join(machine.folder, "guest.kubeconfig");
      writeFileSync(file, await machine.slipway("kubeconfig", "demo"));
      expect(await machine.run(KUBECTL, "--kubeconfig", file, "get", "nodes")).toMatch(/ Ready /);
      await machine.run(
        KUBECTL,
        "--kubeconfig",
        join(machine.env.SLIPWAY_HOME, "cluster/kubeconfig"),
        "delete",
        "-f",
        "examples/aks",
      );
    });

    test("serves Ray, and stops following its log when the reader has gone", async () => {
      const { path } = await ensureTools(cache, process.env, () => {});
      await ensureCondaImage(cache, RAY_IMAGE, { env: { ...process.env, PATH: path }, report: () => {} });
      expect(await machine.slipway("image", "ray")).toBe("slipway.local/ray:latest\n");
      await machine.slipway("up", "-f", "examples/ray", "--timeout", "8m");
      const [url] = (await machine.status("greeter")).urls;
      expect(url).toMatch(/^http:\/\/127\.0\.0\.1:19\d{3}\/$/);
      expect(await machine.curl(url)).toContain("Hello");
      const { dashboardUrl } = await machine.status("greeter");
      expect(await machine.curl(`${dashboardUrl}/api/version`)).toContain("ray_version");
      const guessed = `${new URL(dashboardUrl).origin}/api/version`;
      expect((await machine.attempt(["curl", "--silent", guessed])).stdout).toContain("Use the whole URL");
      expect(await machine.slipway("logs", "rayservice/greeter")).toContain("Ray runtime started");

      const follow = ["timeout", "10", process.execPath, "dist/cli.js", "logs", "rayservice/greeter", "--follow"];
      expect((await machine.attempt(follow)).stdout).toContain("Ray runtime started");
      await expect
        .poll(() => inContainer("sh", "-c", "cat /proc/[0-9]*/cmdline; true"))
        .not.toContain("rayservice/greeter");
    }, 900_000);
  });
});

test("the image runs the quickstart in a pod of the embedded containerd", needs("root"), async () => {
  const outer = { SLIPWAY_HOME: join(machine.folder, "outer"), SLIPWAY_CACHE: cache };
  const onOuter = (...args: string[]) => succeeds(machine.cli(args, { env: outer }));
  const kubectl = [
    KUBECTL,
    "--kubeconfig",
    join(outer.SLIPWAY_HOME, "cluster/kubeconfig"),
    "--cache-dir",
    machine.folder,
  ];

  await machine.slipway("up", "--no-cluster", "--engine", "podman");
  await machine.slipway("down", "--purge");
  const image = (await stackImages()).at(-1);
  await podman("save", "--output", join(machine.folder, "stack.tar"), image);
  await onOuter("up", "--offline", "--only-cluster", "--allow-privileged");
  await onOuter("image", "load", join(machine.folder, "stack.tar"));

  const folders = Object.entries({ home: join(machine.folder, "volume"), cache });
  mkdirSync(folders[0][1]);
  const volumeMounts = folders.map(([name]) => ({ name, mountPath: `/slipway/${name}` }));
  const spec = {
    restartPolicy: "Never",
    containers: [
      { name: "stack", image, stdin: true, stdinOnce: true, securityContext: { privileged: true }, volumeMounts },
    ],
    volumes: folders.map(([name, path]) => ({ name, hostPath: { path } })),
  };
  const input = JSON.stringify({ apiVersion: "v1", kind: "Pod", metadata: { name: "stack" }, spec });
  await succeeds(machine.attempt([...kubectl, "apply", "-f", "-"], { input }));
  await machine.run(...kubectl, "wait", "--for=condition=Ready", "--timeout=2m", "pod/stack");

  const attached = ["--stdin", "--quiet", "stack"];
  const engine = standInEngine({
    launchers: { run: [...kubectl, "attach", ...attached], exec: [...kubectl, "exec", ...attached, "--"] },
  });
  onTestFinished(engine.remove);
  machine.env.PATH = `${engine.bin}:${machine.env.PATH}`;
  await machine.slipway("up", "--engine", "docker", "--offline", "-f", "examples/quickstart");
  for (const name of ["hello", "hello-app"])
    expect(await machine.curl((await machine.status(name)).urls[0])).toBe(HELLO);

  await machine.slipway("down");
  await expect
    .poll(() => machine.run(...kubectl, "get", "pod/stack", "--output=jsonpath={.status.phase}"))
    .toBe("Succeeded");
  await onOuter("down", "--purge");
});
