import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { request } from "undici";

export interface StoredManifest {
  repository: string;
  /** This is a tag or a digest. */
  reference: string;
  contentType: string;
  base64: string;
}

/** crane's registry keeps blobs on the disk and manifests only in memory, so those are kept here and sent again. */
export class Manifests {
  readonly #folder: string;

  constructor(serverFolder: string) {
    this.#folder = join(serverFolder, "manifests");
  }

  /** A manifest that was pushed under a tag stays under its digest when the tag moves on. */
  async save(manifest: StoredManifest): Promise<void> {
    const digest = `sha256:${createHash("sha256").update(Buffer.from(manifest.base64, "base64")).digest("hex")}`;
    await mkdir(this.#folder, { recursive: true });
    for (const reference of new Set([digest, manifest.reference])) {
      const file = this.#fileOf({ ...manifest, reference });
      const draft = `${file}.${crypto.randomUUID()}`;
      await writeFile(draft, JSON.stringify({ ...manifest, reference }), { flush: true });
      await rename(draft, file);
    }
  }

  remove(name: Pick<StoredManifest, "repository" | "reference">): Promise<void> {
    return rm(this.#fileOf(name), { force: true });
  }

  async restoreTo(origin: string): Promise<void> {
    const files = (await readdir(this.#folder).catch(() => [])).filter((file) => file.endsWith(".json"));
    let left: StoredManifest[] = [];
    for (const file of files) left.push(JSON.parse(await readFile(join(this.#folder, file), "utf8")) as StoredManifest);
    // An index is refused until the registry has what it lists, so the refused ones are sent again while any is taken.
    for (let before = Infinity; left.length < before; ) {
      const sent = left;
      [before, left] = [sent.length, []];
      for (const manifest of sent) if (!(await push(origin, manifest))) left.push(manifest);
    }
  }

  #fileOf({ repository, reference }: Pick<StoredManifest, "repository" | "reference">): string {
    return join(this.#folder, `${createHash("sha256").update(`${repository} ${reference}`).digest("hex")}.json`);
  }
}

async function push(origin: string, { repository, reference, contentType, base64 }: StoredManifest): Promise<boolean> {
  const { statusCode, body } = await request(`${origin}/v2/${repository}/manifests/${reference}`, {
    method: "PUT",
    headers: { "content-type": contentType },
    body: Buffer.from(base64, "base64"),
  });
  await body.dump();
  return statusCode === 201;
}
