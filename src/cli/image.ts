import { createReadStream, statSync } from "node:fs";
import { Images } from "../local-cluster/images.ts";
import { refreshGuestImages } from "../stack/control.ts";
import { runningNode } from "../stack/running.ts";
import type { Context } from "./context.ts";
import { withProgress } from "./progress.ts";

export async function load({ home, print }: Context, file: string, flags: { as?: string }): Promise<void> {
  if (file !== "-" && (statSync(file, { throwIfNoEntry: false })?.isDirectory() ?? true)) {
    throw new Error(`There is no file ${file}. Make one with: docker save IMAGE --output FILE`);
  }
  const images = new Images(await runningNode(home));
  const names = await withProgress((report) => {
    report(`Loading ${file}`);
    return images.load(file === "-" ? process.stdin : createReadStream(file), flags.as);
  });
  await refreshGuestImages(home);
  print(names.join("\n"));
}

export async function tag({ home, print }: Context, from: string, to: string): Promise<void> {
  const name = await new Images(await runningNode(home)).tag(from, to);
  await refreshGuestImages(home);
  print(name);
}

export async function list({ home, print }: Context): Promise<void> {
  print((await new Images(await runningNode(home)).list()).join("\n"));
}
