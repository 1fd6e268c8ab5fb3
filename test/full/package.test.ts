import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { curl, exec, scratch, succeeds } from "../support/stack.ts";

const folder = scratch();
const repository = join(folder, "repository");
const gitUrl = `git+${pathToFileURL(repository)}`;

// Without what `npm run` has added, through which a build could find this checkout's tools.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(config_local|package|life)/.test(name))),
  PATH: process.env.PATH.split(":")
    .filter((entry) => !entry.includes("node_modules"))
    .join(":"),
};
const npm = (cwd, ...args) => exec("npm", [...args, "--prefer-offline", "--no-audit", "--no-fund"], { cwd, env });
const git = (cwd, ...args) => succeeds(exec("git", args, { cwd }));

/** The checkout as it is now, committed or not, with no dist/ and no node_modules/. */
beforeAll(async () => {
  const files = (await git(".", "ls-files", "-z", "--cached", "--others", "--exclude-standard")).split("\0");
  for (const file of files.filter((name) => existsSync(name) && name !== "node_modules"))
    cpSync(file, join(repository, file));
  await git(repository, "init");
  await git(repository, "add", ".");
  await git(
    repository,
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@localhost",
    "commit",
    "--no-gpg-sign",
    "-m",
    "All",
  );
});

afterAll(() => rmSync(folder, { recursive: true }));

async function runsItsExample(command, packaged) {
  const options = { cwd: folder, env: { ...env, SLIPWAY_HOME: join(folder, "home") } };
  const slipway = (...args) => succeeds(exec(command, args, options));
  try {
    await slipway("up", "--offline", "-f", join(packaged, "examples/quickstart"));
    const workloads = JSON.parse(await slipway("status", "--json")).filter(({ healthy }) => healthy !== null);
    expect(workloads.map(({ kind, healthy }) => [kind, healthy]).sort()).toEqual([
      ["ContainerApp", true],
      ["ContainerGroup", true],
    ]);
    for (const { urls } of workloads) expect(await curl(urls[0])).toMatch(/hello/i);
    expect(await curl((await slipway("console", "--no-open")).trim())).toContain("/page.js");
  } finally {
    await slipway("down", "--purge");
  }
}

test("the tarball of a clean clone, installed globally, runs its example", async () => {
  const [clone, prefix] = [join(folder, "clone"), join(folder, "global")];
  await git(folder, "clone", repository, clone);
  writeFileSync(join(clone, "examples/terraform/terraform.tfstate"), "{}");
  const [{ filename, files }] = JSON.parse(await succeeds(npm(clone, "pack", "--json", "--pack-destination", folder)));
  rmSync(clone, { recursive: true });
  expect(files.map(({ path }) => path).filter((path) => /^(src|test)\/|tfstate/.test(path))).toEqual([]);
  expect(files.map(({ path }) => path)).toContain("dist/cli.js.map");

  await succeeds(npm(folder, "install", "--global", "--prefix", prefix, join(folder, filename)));
  await runsItsExample(join(prefix, "bin/slipway"), join(prefix, "lib/node_modules/slipway"));
});

test("a git URL, installed in a project, runs its example", async () => {
  const project = join(folder, "project");
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  await succeeds(npm(project, "install", gitUrl));
  await runsItsExample(join(project, "node_modules/.bin/slipway"), join(project, "node_modules/slipway"));
});

test("a git URL is installed globally with --install-links, and says so without", async () => {
  const prefix = join(folder, "global-from-git");
  const install = (...flags) => npm(folder, "install", "--global", "--prefix", prefix, ...flags, gitUrl);
  expect(await install()).toMatchObject({ code: 1, stderr: expect.stringContaining("--global --install-links URL") });
  await succeeds(install("--install-links"));
  expect(await succeeds(exec(join(prefix, "bin/slipway"), ["--version"]))).toMatch(/^\d+\.\d+\.\d+\+/);
});
