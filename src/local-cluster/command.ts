import { execFile } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import type { Readable } from "node:stream";

export type Argv = readonly [program: string, ...args: string[]];

export interface CommandOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  input?: Readable;
  timeoutMs?: number;
}

export class CommandError extends Error {
  constructor(
    argv: Argv,
    readonly stderr: string,
    readonly stdout: string,
  ) {
    super(`\`${argv.join(" ")}\` failed: ${stderr}`);
  }
}

/** Runs a program, with no shell in between, and returns what it printed. */
export function run(argv: Argv, { env, cwd, input, timeoutMs }: CommandOptions = {}): Promise<string> {
  const [program, ...args] = argv;
  return new Promise((resolve, reject) => {
    const child = execFile(
      program,
      args,
      { env, cwd, timeout: timeoutMs, maxBuffer: 256 << 20 },
      (error, stdout, stderr) => {
        if (!error) resolve(stdout);
        else
          reject(new CommandError(argv, stderr.trim() || (error.killed ? "it took too long" : error.message), stdout));
      },
    );
    // A program that exits early closes its input; its exit code tells the story.
    child.stdin?.on("error", () => undefined);
    if (input && child.stdin) input.on("error", reject).pipe(child.stdin);
    else child.stdin?.end();
  });
}

/** One command that runs these in order and stops at the first failure, which saves starting a process for each. */
export function inSequence(steps: Argv[]): Argv {
  const quote = (word: string): string => (/^[\w./,=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return ["sh", "-c", steps.map((step) => step.map(quote).join(" ")).join(" && ")];
}

/** PATH with the administrator's folders added, which ordinary users often lack. */
export function systemPath(env: NodeJS.ProcessEnv): string {
  return [env.PATH, "/usr/sbin", "/sbin"].filter(Boolean).join(delimiter);
}

export function findProgram(name: string, path: string): string | undefined {
  return path
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((file) => {
      try {
        accessSync(file, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}
