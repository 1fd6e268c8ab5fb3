import { spawn } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { type Argv, type CommandOptions, run } from "./command.ts";
import { AS_MAPPED_ROOT, isRealRoot } from "./host.ts";

/** Enough for any process of the same user to enter a running node. */
export interface NodeHandle {
  pid: number;
  /** The PATH that leads to the cluster's tools. */
  path: string;
}

export interface Namespaces {
  node: NodeHandle;
  /** Resolves when every process inside has gone. */
  closed: Promise<void>;
  close(): Promise<void>;
}

/**
 * Opens private user, network, mount, process, host-name and IPC namespaces.
 *
 * Their first process only reads a pipe from this one. However this process ends, the pipe closes, that
 * process exits, and the kernel kills everything else inside. It is a shell because shells reap orphans.
 */
export async function openNamespaces(lockFile: string, path: string): Promise<Namespaces> {
  const others = ["unshare", "--net", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child", "--mount-proc"];
  const firstProcess = ["sh", "-c", "echo open; cat; exit"];
  // Root has no subordinate ids for unshare to map, so the shell waits while we write an identity map.
  const user = isRealRoot()
    ? ["unshare", "--user", "sh", "-c", 'echo unmapped; read _ && exec "$@"', "-"]
    : AS_MAPPED_ROOT;
  // The lock outlasts a killed supervisor for as long as its node takes to die, so two etcds never meet.
  const args = ["--no-fork", "--wait", "20", "--verbose", lockFile, ...user, ...others, ...firstProcess];
  const holder = spawn("flock", args, { env: { PATH: path }, cwd: "/" });
  const stderr = text(holder.stderr);
  const closed = new Promise<void>((resolve) => holder.on("close", () => resolve()).on("error", () => resolve()));
  holder.stdin.on("error", () => undefined);

  for await (const line of createInterface({ input: holder.stdout })) {
    if (line === "unmapped") {
      for (const map of ["uid_map", "gid_map"]) await writeFile(`/proc/${String(holder.pid)}/${map}`, "0 0 65536");
      holder.stdin.write("\n");
    } else if (line === "open" && holder.pid) {
      holder.stdout.resume();
      const close = (): Promise<void> => {
        holder.stdin.end();
        return closed;
      };
      return { node: { pid: holder.pid, path }, closed, close };
    }
  }
  throw new Error(`Could not open the cluster's namespaces (is another cluster using ${lockFile}?): ${await stderr}`);
}

/** The command that runs `argv` wholly inside the node. It ends with the node. */
export function insideNode(node: NodeHandle, argv: Argv): Argv {
  return [...enter(node), "--mount", "--uts", "--ipc", `--pid=/proc/${node.pid}/ns/pid_for_children`, "--", ...argv];
}

/** The command that runs `argv` on the node's network, with the host's files and process ids. */
export function onNodeNetwork(node: NodeHandle, argv: Argv): Argv {
  return [...enter(node), "--", ...argv];
}

export function runInNode(node: NodeHandle, argv: Argv, options: CommandOptions = {}): Promise<string> {
  return run(insideNode(node, argv), { ...options, env: { ...options.env, PATH: node.path } });
}

function enter({ pid }: NodeHandle): Argv {
  return ["nsenter", `--target=${pid}`, "--user", "--preserve-credentials", "--net"];
}
