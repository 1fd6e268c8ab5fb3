import { at, type JsonObject } from "../arm/json.ts";
import type { Names } from "../local-azure/providers/shared/host-names.ts";
import { table } from "./table.ts";

/** An app or a container group has a name in one of these zones, and ARM gives that name with no port. */
const WORKLOAD_URL = /^(https?:\/\/)?([a-z0-9.-]+\.(azurecontainerapps|azurecontainer)\.([a-z0-9.-]+))(\/.*)?$/i;

/** Returns the URL that opens on this machine, for an output that is a local workload's URL or host name. */
function localUrl(value: string, local: Names | undefined): string | undefined {
  const [, scheme, host = "", zone, domain, path = ""] = WORKLOAD_URL.exec(value) ?? [];
  if (!local || domain?.toLowerCase() !== local.domain || host.includes(".internal.")) return undefined;
  return `${scheme ?? (zone === "azurecontainer" ? "http://" : "https://")}${host}:${local.ingressPort}${path}`;
}

/** Returns an empty string if there are no outputs. `local` is given if they come from the local Azure. */
export function outputsTable(outputs: JsonObject[], local?: Names): string {
  const rows = outputs
    .flatMap((some) => Object.entries(some))
    .map(([name, output]) => {
      const value = at(output, "value");
      if (typeof value !== "string") return [name, value === undefined ? "(secure)" : JSON.stringify(value)];
      const url = localUrl(value, local);
      if (!url) return [name, value];
      return /^https?:/i.test(value) ? [name, url] : [name, value, url];
    });
  const header = ["OUTPUT", "VALUE", ...(rows.some((row) => row.length > 2) ? ["URL"] : [])];
  return rows.length > 0 ? table([header, ...rows]) : "";
}
