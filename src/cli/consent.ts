import { confirm } from "@clack/prompts";
import { printable } from "./table.ts";

/** Throws unless the user agrees to do this to the named resources. With no terminal, only --yes agrees. */
export async function requireConsent(names: string[], verb: string, { yes }: { yes?: true }): Promise<void> {
  if (names.length === 0 || yes) return;
  const message = printable(`${verb} ${names.join(", ")}?`);
  if (!process.stdin.isTTY)
    throw new Error(`${message} There is no terminal to ask at, so nothing was done. Give --yes.`);
  if ((await confirm({ message, initialValue: false, output: process.stderr })) !== true)
    throw new Error("Nothing was done.");
}
