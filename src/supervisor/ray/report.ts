import { textAt } from "../../arm/json.ts";
import type { AnyObject } from "../../kind/object.ts";
import type { LocalWorkload } from "../../status/model.ts";

/** What the supervisor knows of the Ray objects in its cluster. */
export interface RayReport {
  /** This maps the uid of each RayService to its URL. */
  serveUrls?: Record<string, string>;
  /** This maps the `workloadKey` of each RayCluster and RayService to its dashboard's URL. */
  dashboardUrls?: Record<string, string>;
  /** This maps the `workloadKey` of a RayCluster to the resources and fields that its pods run without. */
  leftOut?: Record<string, string[]>;
}

export function workloadKey(kind: string, namespace: string | undefined, name: string): string {
  return `${kind}/${namespace ?? ""}/${name}`;
}

/** Returns what the report says of one object. A RayJob has the dashboard of the cluster that it runs on. */
export function localWorkload(report: RayReport, object: AnyObject): LocalWorkload {
  const { serveUrls = {}, dashboardUrls = {}, leftOut = {} } = report;
  const { kind, metadata } = object;
  const clusters = clusterNames(object).map((name) => workloadKey("RayCluster", metadata.namespace, name));
  const [dashboard = ""] = kind === "RayService" ? [workloadKey(kind, metadata.namespace, metadata.name)] : clusters;
  return {
    url: serveUrls[metadata.uid ?? ""],
    dashboardUrl: dashboardUrls[dashboard],
    warnings: leftOutWarnings([...new Set(clusters.flatMap((key) => leftOut[key] ?? []))]),
  };
}

function clusterNames({ kind, metadata, status }: AnyObject): string[] {
  if (kind === "RayCluster") return [metadata.name];
  const places = kind === "RayService" ? [["activeServiceStatus"], ["pendingServiceStatus"]] : [[]];
  return places.flatMap((place) => textAt(status, ...place, "rayClusterName") ?? []);
}

function leftOutWarnings(names: string[]): string[] {
  const resources = names.filter((name) => name.includes("/")).join(", ");
  const fields = names.filter((name) => !name.includes("/")).join(", ");
  return [
    resources &&
      `This machine's node has no ${resources}. Any GPU or other accelerator that Ray counts is logical, and none is real.`,
    fields && `This machine is one node, so the pods run without their ${fields}.`,
  ].filter(Boolean);
}
