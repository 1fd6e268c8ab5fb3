import { createReadStream } from "node:fs";
import { ensureCondaImage, RAY_IMAGE } from "../local-cluster/conda-image.ts";
import { Images } from "../local-cluster/images.ts";
import { refreshGuestImages } from "../stack/control.ts";
import { runningNode } from "../stack/running.ts";
import type { Context } from "./context.ts";
import { withProgress } from "./progress.ts";

export async function rayImage({ home, env, print }: Context): Promise<void> {
  const node = await runningNode(home);
  const names = await withProgress(async (report) => {
    const archive = await ensureCondaImage(home.cache, RAY_IMAGE, { env: { ...env, PATH: node.path }, report });
    report("Loading it into the cluster");
    return new Images(node).load(createReadStream(archive));
  });
  await refreshGuestImages(home);
  print(names.join("\n"));
}
