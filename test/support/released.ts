import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { OLD_RELEASE } from "./prerequisites.ts";
import { exec, succeeds } from "./stack.ts";

/** Builds the last release inside `folder`, from this clone's history, and returns the path of its program. */
export async function buildRelease(folder: string): Promise<string> {
  const released = join(folder, "released");
  mkdirSync(released);
  await succeeds(exec("git", ["archive", "--output", join(folder, "released.tar"), OLD_RELEASE]));
  await succeeds(exec("tar", ["-xf", "../released.tar"], { cwd: released }));
  await succeeds(exec("npm", ["run", "-s", "build"], { cwd: released }));
  return join(released, "dist/cli.js");
}
