import type { Readable } from "node:stream";
import { CommandError } from "./command.ts";
import { fullImageName } from "./image-name.ts";
import { type NamespaceHandle, runInNode } from "./namespaces.ts";

/** Manages the images that the node's containerd holds for the kubelet. */
export class Images {
  constructor(private readonly node: NamespaceHandle) {}

  async list(): Promise<string[]> {
    return [...(await this.digests()).keys()].sort();
  }

  /** Maps each image's name to the digest of its manifest. */
  async digests(): Promise<Map<string, string>> {
    const rows = (await this.#ctr(["list"])).matchAll(/^(?!sha256:)(\S+) +\S+ +(sha256:[0-9a-f]{64}) /gm);
    return new Map([...rows].map(([, name = "", digest = ""]) => [name, digest]));
  }

  /** Removes the names that have another digest in `source`, so that their next use pulls them anew. */
  async dropOutdated(source: Map<string, string>): Promise<void> {
    const outdated = [...(await this.digests())].filter(([name, digest]) => (source.get(name) ?? digest) !== digest);
    if (outdated.length > 0) await this.#ctr(["remove", ...outdated.map(([name]) => name)]);
  }

  /** Removes these names. The layers stay, so a pull of the same image fetches only its manifest. */
  async untag(names: string[]): Promise<void> {
    const present = await this.digests();
    const removed = names.filter((name) => present.has(name));
    if (removed.length > 0) await this.#ctr(["remove", ...removed]);
  }

  /** Returns those of the names that were pulled. Only a pull also records an image under its digest. */
  async pulledAmong(names: string[]): Promise<string[]> {
    const present = await this.digests();
    return names.filter((name) => present.has(`${name.replace(/:[^:/]+$/, "")}@${present.get(name) ?? ""}`));
  }

  /** Loads an archive that `docker save` has written, and returns the names of its images. */
  async load(archive: Readable, as?: string): Promise<string[]> {
    const naming = as === undefined ? [] : ["--index-name", fullImageName(as)];
    const output = await this.#ctr(["import", ...(await this.#locally()), ...naming, "-"], archive).catch(
      (error: unknown) => {
        if (!(error instanceof CommandError)) throw error;
        throw new Error(
          `The file could not be loaded (${error.stderr}). It must be an uncompressed archive from \`docker save\`.`,
        );
      },
    );
    const names = [...output.matchAll(/^unpacking (\S+)/gm)].flatMap((match) => match.slice(1));
    if (names.length === 0) throw new Error("The archive gives its image no name. Give it one with --as NAME.");
    return names;
  }

  async tag(from: string, to: string): Promise<string> {
    const [source, target] = [fullImageName(from), fullImageName(to)];
    if (!(await this.list()).includes(source)) {
      throw new Error(`The cluster has no image ${source}. \`slipway image list\` shows those that it has.`);
    }
    if (source !== target) await this.#ctr(["tag", ...(await this.#locally()), "--force", source, target]);
    return target;
  }

  /** Without --local, ctr 2 hands the work to containerd's transfer service, which does not print the names. */
  async #locally(): Promise<string[]> {
    return / v?1\.\d+\./.test(await runInNode(this.node, ["ctr", "--version"])) ? [] : ["--local"];
  }

  #ctr(args: string[], input?: Readable): Promise<string> {
    return runInNode(this.node, ["ctr", "--namespace", "k8s.io", "images", ...args], { input });
  }
}
