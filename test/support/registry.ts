import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { writeBusyboxArchive, writeBusyboxRoot } from "../../src/local-cluster/base-images.ts";
import { writeImageArchive } from "../../src/local-cluster/image-archive.ts";
import { ensureTools } from "../../src/local-cluster/tools.ts";
import { Home } from "../../src/supervisor/home.ts";
import { scratch } from "./stack.ts";

/** Writes busybox's layer and a `docker save` archive into `folder`, and returns the archive's path. */
export async function busyboxArchive(folder) {
  const tools = await ensureTools(new Home(process.env).cache, process.env, () => {});
  return writeBusyboxArchive(folder, tools.path);
}

/**
 * Starts a registry that serves busybox under any name, and the files in `folder` under /files. Names that begin
 * `private` need the password, and those that begin `slow` take `slowMs` to pull.
 */
export async function startRegistry({ port, folder, password = "", slowMs = 0 }) {
  await busyboxArchive(folder);
  const digestOf = (bytes) => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
  const blobs = new Map();
  const describe = (mediaType, bytes) => {
    blobs.set(digestOf(bytes), bytes);
    return { mediaType: `application/vnd.oci.image.${mediaType}`, digest: digestOf(bytes), size: bytes.length };
  };
  const manifestOf = (name) => {
    // A configuration of its own keeps the node from finding the image among those that it has.
    const config = { ...JSON.parse(readFileSync(join(folder, "1.json"), "utf8")), author: name };
    const layers = [describe("layer.v1.tar", readFileSync(join(folder, "layer-0.tar")))];
    return Buffer.from(
      JSON.stringify({
        schemaVersion: 2,
        config: describe("config.v1+json", Buffer.from(JSON.stringify(config))),
        layers,
      }),
    );
  };

  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://registry").pathname;
    if (path.startsWith("/files/")) {
      const file = join(folder, path.slice("/files/".length));
      return existsSync(file) ? response.end(readFileSync(file)) : response.writeHead(404).end();
    }
    const [, name = "", what, digest] = /^\/v2\/(.+)\/(manifests|blobs)\/(.+)$/.exec(path) ?? [];
    if (name.startsWith("private") && request.headers.authorization !== `Basic ${btoa(`puller:${password}`)}`) {
      return response.writeHead(401, { "www-authenticate": 'Basic realm="test"' }).end();
    }
    if (name.startsWith("slow") && what === "blobs") await sleep(slowMs);
    const body = what === "manifests" ? manifestOf(name) : (blobs.get(digest) ?? Buffer.from("{}"));
    const headers = {
      "content-type": "application/vnd.oci.image.manifest.v1+json",
      "docker-content-digest": digestOf(body),
      "content-length": body.length,
    };
    response.writeHead(200, headers).end(body);
  });
  // containerd tries TLS first, and falls back only when it is answered in plain HTTP.
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { close: () => server.close().closeAllConnections() };
}

/** Writes an archive of an image whose one page says `word`, and returns its path. */
export async function pageArchive(name, word) {
  const [folder, tools] = [scratch(), await ensureTools(new Home(process.env).cache, process.env, () => {})];
  const root = join(folder, "root");
  await writeBusyboxRoot(root, tools.path);
  writeFileSync(join(root, "www/index.html"), word);
  return writeImageArchive(folder, [{ root, paths: ["."] }], {
    [name]: { Cmd: ["httpd", "-f", "-h", "/www"], Env: ["PATH=/bin"] },
  });
}
