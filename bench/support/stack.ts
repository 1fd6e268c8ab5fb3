import { join } from "node:path";
import { Stack } from "../../test/support/stack.ts";
import type { Session } from "./benchmark.ts";

/** Runs `slipway up --offline` in a new home. */
export async function startStack({ teardown }: Session, ...flags: string[]): Promise<Stack> {
  const stack = new Stack(join(teardown.folder(), "home"));
  teardown.add(() => stack.cli(["down", "--purge"]));
  await stack.slipway("up", "--offline", ...flags);
  return stack;
}
