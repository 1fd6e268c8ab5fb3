import type { Readable } from "node:stream";
import { CommandError } from "./command.ts";
import { fullImageName } from "./image-name.ts";
import { type NodeHandle, runInNode } from "./namespaces.ts";

/** The images that the node's containerd holds for the kubelet. */
export class Images {
  constructor(private readonly node: NodeHandle) {}

  async list(): Promise<string[]> {
    const names = (await this.#ctr(["list", "--quiet"])).split("\n");
    return names.filter((name) => name && !name.startsWith("sha256:")).sort();
  }

  /** Loads what `docker save` writes, and returns the names that it now has. */
  async load(archive: Readable, as?: string): Promise<string[]> {
    const naming = as === undefined ? [] : ["--index-name", fullImageName(as)];
    const output = await this.#ctr(["import", ...naming, "-"], archive).catch((error: unknown) => {
      if (!(error instanceof CommandError)) throw error;
      throw new Error(
        `The file could not be loaded (${error.stderr}). It must be an uncompressed archive from \`docker save\`.`,
      );
    });
    const names = [...output.matchAll(/^unpacking (\S+)/gm)].flatMap((match) => match.slice(1));
    if (names.length === 0) throw new Error("The archive gives its image no name. Give it one with --as NAME.");
    return names;
  }

  async tag(from: string, to: string): Promise<string> {
    const [source, target] = [fullImageName(from), fullImageName(to)];
    if (!(await this.list()).includes(source)) {
      throw new Error(`The cluster has no image ${source}. \`slipway image list\` shows those that it has.`);
    }
    if (source !== target) await this.#ctr(["tag", "--force", source, target]);
    return target;
  }

  #ctr(args: string[], input?: Readable): Promise<string> {
    return runInNode(this.node, ["ctr", "--namespace", "k8s.io", "images", ...args], { input });
  }
}
