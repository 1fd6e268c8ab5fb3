import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { kubectlFolder } from "../../src/local-cluster/kubernetes.ts";
import { Home } from "../../src/supervisor/home.ts";
import { app, environment, WEB } from "./crossplane.ts";
import { container, containerGroup, resourceGroup, shell } from "./manifests.ts";
import { busyboxArchive } from "./registry.ts";
import { succeeds } from "./stack.ts";
import type { UserMachine } from "./user-machine.ts";

export const HELLO = "Hello from a container in Slipway.\n";
export const KUBECTL = join(kubectlFolder(new Home(process.env).cache), "kubectl");
const REGISTRY_PORT = "5000";
const json = (...objects) => objects.map((object) => JSON.stringify(object)).join("\n");

/** Starts a server on the machine's loopback that records each request and answers it with an error. */
export async function listener(machine: UserMachine, port: string) {
  const script = `const tell = ({ method, url, headers }) => console.log(method, url, headers["proxy-authorization"]);
    require("http").createServer((request, response) => tell(request) ?? response.writeHead(404).end())
      .on("connect", (request, socket) => tell(request) ?? socket.destroy())
      .listen(${port}, "127.0.0.1", () => console.log("up"));
    process.stdin.on("end", process.exit).resume()`;
  const server = machine.start(process.execPath, "-e", script);
  onTestFinished(() => void server.stdin.end());
  await once(server.stdout, "data");
  let heard = "";
  server.stdout.on("data", (chunk) => (heard += chunk));
  return () => heard;
}

/** Declares the tests that must pass with any container engine. Each goes on from where the last one ended. */
export function containerSuite(engine: string, machineOf: () => UserMachine): void {
  const cli = (args, options = {}) => machineOf().cli(args, options);
  const slipway = (...args) => machineOf().slipway(...args);
  const inFolder = (...path) => join(machineOf().folder, ...path);
  const stored = (file) => JSON.parse(readFileSync(join(machineOf().env.SLIPWAY_HOME, file), "utf8"));
  const name = () => stored("cluster/container.json").name;
  const listed = async (...args) => (await machineOf().run(engine, ...args)).split("\n").filter(Boolean);
  const containers = () => listed("ps", "--all", "--format", "{{.Names}}");
  const volumes = async () => (await listed("volume", "ls", "--quiet")).filter((one) => one !== "slipway-cache");
  const refusal = (text) => ({ code: 1, stderr: expect.stringContaining(text) });
  const supervisor = async () => {
    const { ports, controlToken } = stored("slipway.json");
    return JSON.parse(await machineOf().curl(`127.0.0.1:${ports.control}`, "--oauth2-bearer", controlToken));
  };

  describe("a stack in a container", () => {
    test("takes over the records of --no-cluster, and answers at the quickstart's URLs", async () => {
      await slipway("up", "--no-cluster");
      await succeeds(cli(["deploy", "-"], { input: json(resourceGroup("earlier")) }));
      const flags = ["--engine", engine, "--offline", "--registry-port", REGISTRY_PORT];
      const { code, stderr } = await cli(["up", ...flags, "-f", "examples/quickstart"]);
      expect(code, stderr).toBe(0);
      expect(stderr).toMatch(/step 2 of \d[^]*Starting Kubernetes[^]*records of --no-cluster were copied/);
      expect(await machineOf().status("earlier")).toMatchObject({ ready: true });

      const [group, web] = [await machineOf().status("hello"), await machineOf().status("hello-app")];
      expect(group.urls[0]).toMatch(/^http:\/\/127\.0\.0\.1:19\d{3}\/$/);
      expect(group.warnings).toEqual([expect.stringContaining("This machine has no address 127.")]);
      for (const url of [...group.urls, web.urls[0]]) expect(await machineOf().curl(url)).toBe(HELLO);
      expect(await slipway("logs", "containergroup/hello")).toContain("response:200");
    });

    test("listens on the host's loopback alone", async () => {
      const sockets = await machineOf().run("ss", "--no-header", "--listening", "--tcp", "--udp", "--numeric");
      const addresses = sockets
        .trim()
        .split("\n")
        .map((line) => line.split(/\s+/)[4].replace(/:\d+$/, ""));
      expect(addresses).toEqual(Array(5).fill("127.0.0.1"));
    });

    test("is left as it is by a plain up, and serves the host's own tools", async () => {
      const { pid } = await supervisor();
      await slipway("up");
      expect(await supervisor()).toMatchObject({ pid, options: { engine, offline: true } });

      const env = JSON.parse(await slipway("env", "--json"));
      expect(env.PATH).toBe(machineOf().env.PATH);
      expect(await succeeds(machineOf().attempt([KUBECTL, "get", "containergroups"], { env }))).toContain("hello");
      const metadata = `${env.AZURE_RESOURCE_MANAGER_ENDPOINT}/metadata/endpoints?api-version=2022-09-01`;
      expect(await machineOf().curl("--cacert", env.CURL_CA_BUNDLE, metadata)).toContain(env.AZURE_AUTHORITY_HOST);
      expect((await cli(["plan", "--detailed-exitcode", "-"], { input: json(resourceGroup("earlier")) })).code).toBe(0);
      await slipway("azure", "fault", "add", "--status", "503", "--path", "*/nothing");
      expect(await slipway("azure", "fault", "list")).toContain("503");
      const resources = (await slipway("console", "--no-open")).trim().replace("?", "api/status?");
      expect(await machineOf().curl(resources)).toContain('"name":"hello"');
      expect(await slipway("azure", "requests")).toContain("containerGroups/hello");
    });

    test("loads, tags and lists images", async () => {
      mkdirSync(inFolder("image"));
      const archive = await busyboxArchive(inFolder("image"));
      expect(await slipway("image", "load", archive, "--as", "example.com/loaded:1")).toContain("example.com/loaded:1");
      expect(await slipway("image", "tag", "slipway.local/busybox", "mine")).toBe("docker.io/library/mine:latest\n");
      expect(await slipway("image", "list")).toMatch(/library\/mine:latest\n[^]*example\.com\/loaded:1\n/);
      expect(await cli(["image", "tag", "absent", "other"])).toEqual({
        code: 1,
        stdout: "",
        stderr: expect.stringMatching(/^error: The cluster has no image docker\.io\/library\/absent:latest\./),
      });
    });

    test("applies stdin and templates, and publishes a TCP app", async () => {
      const resourceGroupNameRef = { name: "quickstart-apps" };
      const infrastructureSubnetId = `/subscriptions/${stored("slipway.json").directory.subscription}/resourceGroups/quickstart-apps/providers/Microsoft.Network/virtualNetworks/net/subnets/apps`;
      const joined = environment("joined", { resourceGroupNameRef, infrastructureSubnetId });
      const tcp = app("tcp-app", {
        resourceGroupNameRef,
        containerAppEnvironmentIdRef: { name: "joined" },
        ingress: { ...WEB, allowInsecureConnections: undefined, transport: "tcp", exposedPort: 7000 },
      });
      const job = containerGroup(
        "job",
        "assumed",
        {
          restartPolicy: "Never",
          containers: [container("main", { image: "mine", ...shell("echo done") })],
        },
        { namespace: "fresh" },
      );
      const template = {
        $schema: "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        contentVersion: "1.0.0.0",
        resources: [],
        outputs: { group: { type: "string", value: "[resourceGroup().name]" } },
      };
      writeFileSync(inFolder("template.json"), JSON.stringify(template));
      const args = ["up", "--assume-existing", "-f", "-", "-f", inFolder("template.json"), "-g", "templated"];
      expect(await succeeds(cli(args, { input: json(joined, tcp, job) }))).toMatch(/group +templated/);
      expect(await slipway("logs", "containergroup/job")).toBe("done\n");
      const [url] = (await machineOf().status("tcp-app")).urls;
      expect(url).toMatch(/^tcp:\/\/127\.0\.0\.1:19\d{3}$/);
      expect(await machineOf().curl(url.replace("tcp", "http"))).toBe(HELLO);
    });

    test("names the host's file when the API server refuses it", async () => {
      const file = inFolder("a $& file.json");
      const pod = { containers: [{ name: "main", image: "mine", securityContext: { privileged: true } }] };
      // kubectl leaves out the file's name if there is only one error.
      writeFileSync(
        file,
        json(...["a", "b"].map((name) => ({ apiVersion: "v1", kind: "Pod", metadata: { name }, spec: pod }))),
      );
      expect(await cli(["up", "-f", file])).toMatchObject(refusal(`"${file}"`));
      expect(await cli(["logs", "rayservice/absent"])).toMatchObject(refusal("error: There is no rayservice/absent."));
    });

    test("pulls from the registry port that was named", async () => {
      const heard = await listener(machineOf(), REGISTRY_PORT);
      const spec = { containers: [{ name: "main", image: `localhost:${REGISTRY_PORT}/wanted:1` }] };
      await succeeds(
        cli(["up", "-f", "-"], { input: json({ apiVersion: "v1", kind: "Pod", metadata: { name: "puller" }, spec }) }),
      );
      await expect.poll(heard).toContain("/v2/wanted/manifests/1");
    });
  });

  // These tests run without the cluster, so that a start takes only seconds.
  describe("a home whose state is in a volume", () => {
    const keepsItsState = async () => expect(await slipway("up", "--no-cluster")).toContain("containerGroups/hello");

    test("stays in its container with --no-cluster, and is refused anywhere else", async () => {
      await keepsItsState();
      expect(await containers()).toEqual([name()]);
      expect(await cli(["image", "list"])).toMatchObject(refusal("running with --no-cluster"));
      const other = engine === "docker" ? "podman" : "docker";
      expect(await cli(["up", "--engine", other])).toMatchObject(refusal(`in the ${engine} volume ${name()}`));
    });

    test("stops when the host's supervisor is killed", async () => {
      await machineOf().run("sh", "-c", 'kill -KILL "$0"', String((await supervisor()).pid));
      await expect.poll(containers).toEqual([]);
      expect(await cli(["azure", "serve"])).toMatchObject(refusal(`in the ${engine} volume ${name()}`));
      await keepsItsState();
    });

    test("is not running once its container has been removed", async () => {
      await machineOf().run(engine, "rm", "--force", name());
      await expect.poll(() => supervisor().catch(() => "gone")).toBe("gone");
      expect(await cli(["status"])).toMatchObject(refusal("Slipway is not running"));
      await keepsItsState();
    });

    test("runs beside another, which is purged alone", async () => {
      const env = { SLIPWAY_HOME: inFolder("second") };
      const { stdout, stderr } = await cli(["up", "--no-cluster", "--engine", engine], { env });
      expect(stdout, stderr).toContain("The local Azure is at");
      expect(stderr).not.toMatch(/Building|warning/);
      expect(await containers()).toHaveLength(2);
      await succeeds(cli(["down", "--purge"], { env }));
      expect([await containers(), await volumes(), existsSync(env.SLIPWAY_HOME)]).toEqual([[name()], [name()], false]);
    });

    test("keeps its volume from a copy, and takes it along when it is moved", async () => {
      const [home, env] = [machineOf().env.SLIPWAY_HOME, { SLIPWAY_HOME: inFolder("elsewhere") }];
      expect(await slipway("down")).toBe("Stopped.\n");
      expect(await containers()).toEqual([]);
      cpSync(home, env.SLIPWAY_HOME, { recursive: true });
      expect(await cli(["up"], { env })).toMatchObject(refusal(`is a copy of ${home}`));
      await succeeds(cli(["down", "--purge"], { env }));

      renameSync(home, env.SLIPWAY_HOME);
      machineOf().env.SLIPWAY_HOME = env.SLIPWAY_HOME;
      await keepsItsState();
    });

    test("is not started empty when its volume has gone", async () => {
      await slipway("down");
      await machineOf().run(engine, "volume", "rm", name());
      expect(await cli(["up"])).toMatchObject(refusal("has no such volume"));
      expect(await slipway("down", "--purge")).toContain("none was deleted");
      expect(existsSync(machineOf().env.SLIPWAY_HOME)).toBe(false);
    });
  });
}
