import * as z from "zod";
import type { ReconcileError } from "../../../kind/reconcile-error.ts";
import type { ClusterSpec } from "./cluster-spec.ts";
import { invalid } from "./kubernetes.ts";
import { unquoted } from "./shell.ts";

const amounts = z.record(z.string(), z.number());

/**
 * Returns an error if Ray's autoscaler would fail on a group's `rayStartParams.resources`. It reads the RayCluster
 * itself: it drops the first and last character and every backslash, and then takes only whole numbers.
 */
export function unreadableResources(spec: ClusterSpec, path = "spec"): ReconcileError | undefined {
  if (!spec.enableInTreeAutoscaling) return undefined;
  const groups = [spec.headGroupSpec, ...(spec.workerGroupSpecs ?? [])];
  for (const [index, { resources = {}, rayStartParams }] of groups.entries()) {
    const text = rayStartParams?.resources;
    // The autoscaler ignores the parameter of a group that has `resources` of its own.
    if (text === undefined || Object.keys(resources).length > 0) continue;
    if (isReadable(text.slice(1, -1).replaceAll("\\", ""))) continue;
    const field = `${path}.${index === 0 ? "headGroupSpec" : `workerGroupSpecs[${index - 1}]`}.rayStartParams.resources`;
    const example = isReadable(unquoted(text)) ? unquoted(text).trim() : '{"TPU": 4}';
    return invalid(
      `Ray's autoscaler cannot read ${field}, which must be quoted JSON with whole numbers. In YAML, write '${JSON.stringify(example)}'.`,
    );
  }
  return undefined;
}

/** Ray's autoscaler validates its settings against ray-schema.json, and exits if its idle timeout is negative. */
export function negativeIdleTimeout(spec: ClusterSpec, path = "spec"): ReconcileError | undefined {
  if (!spec.enableInTreeAutoscaling || (spec.autoscalerOptions?.idleTimeoutSeconds ?? 0) >= 0) return undefined;
  return invalid(`${path}.autoscalerOptions.idleTimeoutSeconds must not be negative.`);
}

function isReadable(json: string): boolean {
  try {
    // To Python, 1.0 and 1e3 are not whole numbers.
    return amounts.safeParse(JSON.parse(json)).success && !/\d[.e]/i.test(json.replace(/"[^"]*"/g, ""));
  } catch {
    return false;
  }
}
