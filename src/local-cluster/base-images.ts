import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { chmod, cp, mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { create as tar } from "tar";
import { findProgram, run } from "./command.ts";
import type { Images } from "./images.ts";
import { BUSYBOX_IMAGE, PAUSE_IMAGE } from "./layout.ts";

const COMMANDS = {
  [PAUSE_IMAGE]: ["sleep", "2147483647"],
  [BUSYBOX_IMAGE]: ["httpd", "-f", "-v", "-p", "80", "-h", "/www"],
};

const FILES = {
  "www/index.html": "Hello from a container in Slipway.\n",
  "etc/passwd": "root:x:0:0:root:/:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n",
  "etc/group": "root:x:0:\nnogroup:x:65534:\n",
};

/** Builds the two images that every cluster has from this machine's busybox, so that no registry is needed. */
export async function ensureBaseImages(images: Images, folder: string, path: string): Promise<void> {
  const present = await images.list();
  if (Object.keys(COMMANDS).every((name) => present.includes(name))) return;
  const scratch = await mkdtemp(join(folder, "image-"));
  try {
    await images.load(createReadStream(await writeBusyboxArchive(scratch, path)));
  } finally {
    await rm(scratch, { recursive: true });
  }
}

async function writeRoot(root: string, path: string): Promise<void> {
  const busybox = findProgram("busybox", path) ?? "busybox";
  for (const folder of ["bin", "etc", "tmp", "www"]) await mkdir(join(root, folder), { recursive: true });
  for (const [file, content] of Object.entries(FILES)) await writeFile(join(root, file), content);
  await cp(busybox, join(root, "bin/busybox"), { dereference: true });
  for (const applet of (await run([busybox, "--list"])).trim().split("\n")) {
    if (applet !== "busybox") await symlink("busybox", join(root, "bin", applet));
  }
  // ldd fails for a static busybox, which needs no libraries.
  const libraries = (await run(["ldd", busybox]).catch(() => "")).match(/\/\S+(?= \(0x)/g) ?? [];
  for (const library of libraries) await cp(library, join(root, library), { dereference: true });
  await chmod(join(root, "tmp"), 0o1777);
}

/** Writes both images into `folder` as `docker save` would, and returns the archive's path. */
export async function writeBusyboxArchive(folder: string, path: string): Promise<string> {
  await writeRoot(join(folder, "root"), path);
  const layer = join(folder, "layer.tar");
  // Not `portable`, which would take the write permission off /tmp; the owner is cleared by hand instead.
  await tar(
    {
      cwd: join(folder, "root"),
      file: layer,
      onWriteEntry: (entry) => Object.assign(entry.stat ?? {}, { uid: 0, gid: 0 }),
    },
    ["."],
  );
  const digest = createHash("sha256")
    .update(await readFile(layer))
    .digest("hex");
  const manifest = Object.keys(COMMANDS).map((name, index) => ({
    Config: `${index}.json`,
    RepoTags: [name],
    Layers: ["layer.tar"],
  }));
  for (const [index, command] of Object.values(COMMANDS).entries()) {
    const config = {
      os: "linux",
      architecture: process.arch === "x64" ? "amd64" : process.arch,
      config: { Cmd: command, Env: ["PATH=/bin"] },
      rootfs: { type: "layers", diff_ids: [`sha256:${digest}`] },
    };
    await writeFile(join(folder, `${index}.json`), JSON.stringify(config));
  }
  await writeFile(join(folder, "manifest.json"), JSON.stringify(manifest));
  const archive = join(folder, "images.tar");
  await tar({ cwd: folder, file: archive }, ["manifest.json", "layer.tar", ...manifest.map((image) => image.Config)]);
  return archive;
}
