import { ownedMetadata } from "../../../kind/object.ts";
import type { Manifest } from "../../../kube/api/object.ts";
import { jobLabels } from "./job-cluster.ts";
import type { RayJob } from "./job-definition.ts";

export const OUTPUT_KEY = "output";
export const KEPT_OUTPUT_BYTES = 256 * 1024;
const CUT_NOTICE = "[Only the last 256 KiB of the output were kept.]\n";

/**
 * Reads Ray's reply `{"logs": "…"}`, of which only the end is given if `isCut`. Returns `undefined` for anything else.
 * A cut may fall inside an escape, so the text resumes after the first character that can only end one.
 */
export function outputIn(reply: string, isCut: boolean): string | undefined {
  const json = isCut ? `{"logs": "${reply.slice(reply.search(/[^\\u\da-f]/i) + 1)}` : reply;
  try {
    const { logs } = JSON.parse(json) as { logs?: unknown };
    return typeof logs === "string" ? logs : undefined;
  } catch {
    return undefined;
  }
}

/** Returns a Secret with the last whole lines of a driver's output. It is a Secret because a driver may print anything. */
export function outputSecret(job: RayJob, name: string, output: string): Manifest {
  let bytes = Buffer.from(output);
  if (bytes.length > KEPT_OUTPUT_BYTES) {
    const end = bytes.subarray(-KEPT_OUTPUT_BYTES);
    bytes = Buffer.concat([Buffer.from(CUT_NOTICE), end.subarray(end.subarray(0, -1).indexOf("\n") + 1)]);
  }
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: ownedMetadata(job, name, { labels: jobLabels(job) }),
    immutable: true,
    data: { [OUTPUT_KEY]: bytes.toString("base64") },
  };
}
