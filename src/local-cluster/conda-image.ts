import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, rename, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { sharedLibraries, writeBusyboxRoot } from "./base-images.ts";
import { CommandError, run } from "./command.ts";
import { cacheKey, ensureCondaPackages } from "./conda.ts";
import { writeImageArchive } from "./image-archive.ts";
import type { PackageContext } from "./system-packages.ts";

export interface CondaImage {
  name: string;
  /** The progress line uses this to say what is being installed, and how large it is. */
  what: string;
  packages: string[];
  /** npm installs these, in the versions that it had on the day `before`, under /opt. The `packages` must bring Node. */
  npm?: { packages: string[]; before: string };
  env?: string[];
  workingDir?: string;
  files?: Record<string, string>;
}

export const RAY_IMAGE: CondaImage = {
  name: "slipway.local/ray:latest",
  what: "Ray from conda-forge (once, about 600 MB)",
  // Ray's probes call wget, and busybox's wget does not serve for them.
  packages: [
    // conda-forge has Ray for Arm only from 2.55.
    `ray-default=${process.arch === "x64" ? "2.52.1" : "2.55.1"}`,
    "python=3.12",
    "fastapi=0.136.3",
    "uvicorn=0.48.0",
    "starlette",
    "watchfiles",
    "wget",
  ],
  env: [
    "RAY_USAGE_STATS_ENABLED=0",
    "RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:1",
    // The dashboard gives up for good if a module takes 30 s to start, which it can on a busy laptop.
    "RAY_DASHBOARD_SUBPROCESS_MODULE_WAIT_READY_TIMEOUT=300",
  ],
  // Manifests for Ray's own images name their files from this folder.
  workingDir: "/home/ray",
  // With this file there, Ray does not ask the clouds' metadata services where it is.
  files: { "root/ray_bootstrap_config.yaml": "{}\n" },
};

/** conda-forge's packages bring every library that they need except the C library, which is copied from the host. */
const C_LIBRARY = ["libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libutil.so.1", "libresolv.so.2"];

/** Builds an image from conda-forge's packages, bash and busybox, unless it is cached. Returns its archive's path. */
export async function ensureCondaImage(cache: string, image: CondaImage, context: PackageContext): Promise<string> {
  const archive = join(cache, `image-${cacheKey(JSON.stringify(image))}.tar`);
  if (existsSync(archive)) return archive;
  const prefix = await ensureCondaPackages(cache, { what: image.what, packages: [...image.packages, "bash"] }, context);
  context.report(`Building ${image.name}`);
  const scratch = await mkdtemp(`${archive}-`);
  try {
    const root = join(scratch, "root");
    await writeSystem(root, prefix, image, context.env.PATH);
    if (image.npm) await installFromNpm(join(root, "opt"), prefix, image.npm, { ...context, cache });
    // The packages have their prefix built in, so they must be at the same path inside the image.
    const layers = [
      { root, paths: ["."] },
      { root: "/", paths: [prefix.slice(1)] },
    ];
    const config = {
      Cmd: ["bash"],
      WorkingDir: image.workingDir,
      Env: [`PATH=${prefix}/bin:/usr/local/bin:/bin`, "HOME=/root", ...(image.env ?? [])],
    };
    await rename(await writeImageArchive(scratch, layers, { [image.name]: config }), archive);
  } finally {
    await rm(scratch, { recursive: true });
  }
  return archive;
}

async function installFromNpm(
  folder: string,
  prefix: string,
  { packages, before }: NonNullable<CondaImage["npm"]>,
  { env, cache }: PackageContext & { cache: string },
): Promise<void> {
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", `--before=${before}`];
  await run(
    [join(prefix, "bin/npm"), "install", ...flags, `--prefix=${folder}`, `--cache=${join(cache, "npm")}`, ...packages],
    {
      env: { ...env, PATH: `${prefix}/bin:${env.PATH}` },
    },
  ).catch((cause: unknown) => {
    throw cause instanceof CommandError
      ? new Error(`Could not install ${packages.join(", ")} from npm: ${cause.stderr.split("\n")[0]}`, { cause })
      : cause;
  });
}

async function writeSystem(root: string, prefix: string, { files = {} }: CondaImage, path: string): Promise<void> {
  await writeBusyboxRoot(root, path);
  const bash = join(prefix, "bin/bash");
  const linked = (await sharedLibraries(bash)).filter((library) => !library.startsWith(prefix));
  const folder = dirname(linked.find((library) => library.includes("/libc.so")) ?? "");
  for (const library of [...linked, ...C_LIBRARY.map((name) => join(folder, name))])
    await cp(library, join(root, library), { dereference: true });
  for (const made of ["root", "usr/bin"]) await mkdir(join(root, made), { recursive: true });
  await symlink(bash, join(root, "bin/bash"));
  await symlink("/bin/env", join(root, "usr/bin/env"));
  for (const [file, content] of Object.entries(files)) await writeFile(join(root, file), content);
}
