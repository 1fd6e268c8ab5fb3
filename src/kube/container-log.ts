import { type FileHandle, open, readdir } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import { type ObjectName, pathOf, pods } from "./api/object.ts";
import type { Pod } from "./api/pod.ts";
import type { KubeClient } from "./client.ts";

export interface LogOptions {
  container: string;
  follow?: boolean;
  timestamps?: boolean;
  /** This asks for the log of the run before the container last restarted. */
  previous?: boolean;
}

/** `podLogsFolder` is the node's /var/log/pods, if this process can read it. */
export interface LogSource {
  kube: KubeClient;
  podLogsFolder?: string;
}

/** Only this much of a rotated file is read, since a fast writer can make it far larger than the kubelet's limit. */
const ROTATED_BYTES = 10 * 1024 * 1024;
const MOST_ATTEMPTS = 3;

/** Opens a container's log. The kubelet serves nothing from before the last rotation, so that file is put first. */
export async function containerLog(source: LogSource, pod: ObjectName, options: LogOptions): Promise<Readable> {
  const findRotated = await rotatedFinder(options.previous ? { kube: source.kube } : source, pod, options.container);
  for (let attempt = 1; ; attempt += 1) {
    const rotated = await findRotated();
    const current = await source.kube.stream(`${pathOf(pods, pod)}/log`, { query: { ...options } });
    // If the log was rotated meanwhile, there would be a gap between the two parts.
    if (attempt === MOST_ATTEMPTS || rotated === (await findRotated()))
      return rotated === undefined ? current : joined(rotated, current, options);
    current.destroy();
  }
}

/** Returns a function that finds the latest rotated file of the container's latest run. Older ones are compressed. */
async function rotatedFinder(
  { kube, podLogsFolder }: LogSource,
  name: ObjectName,
  container: string,
): Promise<() => Promise<string | undefined>> {
  const pod = podLogsFolder === undefined ? undefined : await kube.get<Pod>(pods, name);
  const { containerStatuses = [], initContainerStatuses = [] } = pod?.status ?? {};
  const status = [...containerStatuses, ...initContainerStatuses].find((one) => one.name === container);
  if (!pod || !status || podLogsFolder === undefined) return () => Promise.resolve(undefined);
  const folder = join(podLogsFolder, [name.namespace, name.name, pod.metadata.uid].join("_"), status.name);
  const rotatedName = new RegExp(`^${status.restartCount}\\.log\\.\\d{8}-\\d{6}$`);
  return async () => {
    const files = await readdir(folder).catch((): string[] => []);
    const latest = files.sort().findLast((file) => rotatedName.test(file));
    return latest && join(folder, latest);
  };
}

function joined(rotated: string, current: Readable, { timestamps = false }: LogOptions): Readable {
  async function* chunks(): AsyncGenerator<Buffer> {
    // The kubelet may have just removed the file, along with its pod.
    const file = await open(rotated).catch(() => undefined);
    if (file) yield* outputIn(file, timestamps);
    yield* current as AsyncIterable<Buffer>;
  }
  const log = Readable.from(chunks(), { objectMode: false });
  // A generator notices that its reader has left only at its next chunk, which a quiet container never sends.
  const destroy = log.destroy.bind(log);
  log.destroy = (error) => {
    current.destroy();
    return destroy(error);
  };
  return log.on("error", () => undefined);
}

/** Parses the CRI log format. An entry has a time, a stream, F for a line's end or P for a part, and the text. */
async function* outputIn(file: FileHandle, timestamps: boolean): AsyncGenerator<Buffer> {
  const start = Math.max(0, (await file.stat()).size - ROTATED_BYTES);
  let [unfinished, cut, midLine] = ["", start > 0, false];
  const outputOf = (entry: string): string => {
    const [prefix = "", time = "", tag] = /^(\S+) \S+ ([FP])\S* /.exec(entry) ?? [];
    const skipped = cut || tag === undefined;
    const stamp = timestamps && !midLine ? `${time} ` : "";
    [cut, midLine] = [false, !skipped && tag === "P"];
    return skipped ? "" : stamp + entry.slice(prefix.length) + (midLine ? "" : "\n");
  };
  // Latin-1 passes every byte through as it is.
  for await (const chunk of file.createReadStream({ start, encoding: "latin1" }) as AsyncIterable<string>) {
    const entries = (unfinished + chunk).split("\n");
    unfinished = entries.pop() ?? "";
    yield Buffer.from(entries.map(outputOf).join(""), "latin1");
  }
}
