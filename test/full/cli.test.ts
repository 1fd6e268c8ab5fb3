import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { exec, Stack, scratch, succeeds } from "../support/stack.ts";

function freshStack(name = "home") {
  const stack = new Stack(join(scratch(), name));
  onTestFinished(async () => {
    await stack.cli(["down"]);
    rmSync(dirname(stack.home), { recursive: true });
  });
  return stack;
}

test("every command has help with an example", async () => {
  const stack = freshStack();
  const visit = async (path) => {
    const help = await stack.slipway(...path, "--help");
    expect(help).toMatch(/Example:\n {2}slipway /);
    const below = [...(help.split("Commands:")[1] ?? "").matchAll(/^ {2}(?!help|slipway)([a-z-]+)/gm)];
    let count = 1;
    for (const [, name] of below) count += await visit([...path, name]);
    return count;
  };
  expect(await visit([])).toBeGreaterThan(14);
});

test.each([
  [["nonsense"], 2, "unknown command"],
  [["up", "--timeout", "5"], 2, "with its unit"],
  [["up", "--domain", "a b"], 2, "domain name"],
  [["up", "--no-cluster", "-f", "x"], 2, "--no-cluster"],
  [["crds", "--apis", "nope"], 2, "Choose from: aso"],
  [["logs", "hello"], 2, "KIND/NAME"],
  [["up", "--offline", "-f", "absent.yaml"], 1, "no file or folder absent.yaml"],
  [["deploy", "absent.bicep", "-g", "group"], 1, "absent.bicep cannot be read"],
  [["status"], 1, "slipway up"],
  [["image", "list"], 1, "slipway up"],
])("%j exits with %i, says why on stderr, and starts nothing", async (args, code, message) => {
  const stack = freshStack();
  expect(await stack.cli(args)).toEqual({ code, stdout: "", stderr: expect.stringContaining(message) });
  expect(existsSync(stack.home)).toBe(false);
});

test("crds prints only the kinds that are asked for", async () => {
  expect((await freshStack().slipway("crds", "--apis", "containergroup")).match(/^ {2}name: .*/gm)).toEqual([
    "  name: containergroups.containerinstance.azure.com",
  ]);
});

test("behind a proxy, the variables of env lead clients straight to local addresses", async () => {
  const stack = freshStack();
  const proxy = { HTTPS_PROXY: "http://127.0.0.1:1", https_proxy: "", NO_PROXY: "corp.example", no_proxy: "" };
  await succeeds(stack.cli(["up", "--no-cluster", "--domain", "slipway.test"], { env: proxy }));
  const env = { ...proxy, ...JSON.parse(await succeeds(stack.cli(["env", "--json"], { env: proxy }))) };
  expect(env.no_proxy).toBe("corp.example,127.0.0.1,127.0.0.0/8,localhost,.slipway.test");
  const metadata = `${env.AZURE_RESOURCE_MANAGER_ENDPOINT}/metadata/endpoints?api-version=2022-09-01`;
  expect(await succeeds(exec("curl", ["--silent", "--show-error", metadata], { env }))).toContain("resourceManager");
  expect(await succeeds(stack.cli(["plan", "examples/quickstart"], { env }))).toContain("hello");
});

test("--no-cluster needs only Node, keeps its records, and is started once by two at a time", async () => {
  const stack = freshStack("it's a home");
  const up = () =>
    succeeds(stack.cli(["up", "--no-cluster"], { env: { PATH: "", SLIPWAY_CACHE: join(stack.home, "unused") } }));
  await Promise.all([up(), up()]);
  await stack.arm("PUT", stack.idOf("kept"), { location: "eastus" });
  const exported = await succeeds(
    exec("sh", ["-c", 'eval "$0"; printf %s "$NODE_EXTRA_CA_CERTS"', await stack.slipway("env")]),
  );
  expect(exported).toBe(join(stack.home, "azure/ca-bundle.pem"));
  expect(JSON.parse(await stack.slipway("azure", "requests", "--json"))).toMatchObject([
    { method: "PUT", status: 201 },
  ]);

  await stack.slipway("down");
  expect((await stack.cli(["azure", "requests"])).stderr).toContain("not running");
  await up();
  expect(await stack.slipway("status", "--all")).toContain("resourceGroups/kept");
  const files = readdirSync(stack.home, { recursive: true }).map((file) => [
    file,
    statSync(join(stack.home, file)).mode & 0o077,
  ]);
  expect(files.filter(([, open]) => open)).toEqual([]);

  writeFileSync(join(stack.home, "notes.txt"), "mine");
  await stack.slipway("down", "--purge");
  expect(readdirSync(stack.home)).toEqual(["notes.txt"]);
});

test("a kept port that another program has taken is named", async () => {
  const stack = freshStack();
  await stack.slipway("up", "--no-cluster");
  await stack.slipway("down");
  for (const port of [stack.settings.ports.control, stack.settings.ports.arm]) {
    const squatter = createServer((socket) => socket.destroy()).listen(port, "127.0.0.1");
    await once(squatter, "listening");
    expect(await stack.cli(["up", "--no-cluster"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`Port ${port} is in use`),
    });
    await once(squatter.close(), "close");
  }
});

test("a folder that is someone else's is not made a home, and a path that the cluster cannot use is refused", async () => {
  const stack = freshStack();
  mkdirSync(join(stack.home, "logs"), { recursive: true });
  expect((await stack.cli(["up", "--no-cluster"])).stderr).toContain("is not Slipway's");
  await stack.slipway("down", "--purge");
  expect(readdirSync(stack.home)).toEqual(["logs"]);
  expect(await freshStack("a:b").cli(["up", "--offline"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/colon.*SLIPWAY_HOME[^]*--no-cluster/),
  });
});

test("azure login says what it lacks: a running stack, then az", async () => {
  const stack = freshStack();
  const login = () => stack.cli(["azure", "login"], { env: { PATH: stack.home } });
  expect(await login()).toMatchObject({ code: 1, stderr: expect.stringContaining("slipway up") });
  await stack.slipway("up", "--no-cluster");
  expect(await login()).toMatchObject({ code: 1, stderr: expect.stringContaining("az is not on PATH") });
});
