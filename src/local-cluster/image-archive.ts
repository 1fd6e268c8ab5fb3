import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { create as tar } from "tar";
import { goArchitecture } from "./downloads/releases.ts";

/** A layer holds `paths`, which are relative to `root`. That folder becomes the image's root. */
export interface Layer {
  root: string;
  paths: string[];
}

export interface ImageConfig {
  Entrypoint?: string[];
  Cmd: string[];
  Env: string[];
  WorkingDir?: string;
}

/** Writes images that share their layers into `folder`, as `docker save` would, and returns the archive's path. */
export async function writeImageArchive(
  folder: string,
  layers: Layer[],
  images: Record<string, ImageConfig>,
): Promise<string> {
  const files = layers.map((_, index) => `layer-${index}.tar`);
  const digests = await Promise.all(layers.map((layer, index) => writeLayer(join(folder, files[index] ?? ""), layer)));
  const architecture = goArchitecture(process.arch);
  const manifest = [];
  for (const [index, [name, config]] of Object.entries(images).entries()) {
    const described = { os: "linux", architecture, config, rootfs: { type: "layers", diff_ids: digests } };
    await writeFile(join(folder, `${index}.json`), JSON.stringify(described));
    manifest.push({ Config: `${index}.json`, RepoTags: [name], Layers: files });
  }
  await writeFile(join(folder, "manifest.json"), JSON.stringify(manifest));
  const archive = join(folder, "images.tar");
  await tar({ cwd: folder, file: archive }, ["manifest.json", ...files, ...manifest.map(({ Config }) => Config)]);
  return archive;
}

async function writeLayer(file: string, { root, paths }: Layer): Promise<string> {
  // The owner is cleared here, because tar's option `portable` would also take the write permission off /tmp.
  await tar({ cwd: root, file, onWriteEntry: (entry) => Object.assign(entry.stat ?? {}, { uid: 0, gid: 0 }) }, paths);
  const hash = createHash("sha256");
  await pipeline(createReadStream(file), hash);
  return `sha256:${hash.digest("hex")}`;
}
