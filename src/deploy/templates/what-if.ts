import { setTimeout as sleep } from "node:timers/promises";
import { ArmError } from "../../arm/errors.ts";
import { lastName, parseId } from "../../arm/id.ts";
import { at, isObject, type Json, type JsonObject, objectOrEmpty, own, textAt } from "../../arm/json.ts";
import { withoutLikelySecrets } from "../../arm/redact.ts";
import type { ArmConnection } from "../connection.ts";
import type { PlanEntry } from "../plan-output.ts";
import { withRetries } from "../retry.ts";
import { API_VERSION, deploymentOf, type TemplateJob } from "./deployment.ts";

const POLL_MS = 2000;
const ACTIONS: Record<string, PlanEntry["action"]> = {
  Create: "create",
  Modify: "update",
  Deploy: "update",
  Unsupported: "update",
  NoChange: "none",
};

/** Asks Azure what a deployment would change. Returns nothing if its resource group is yet to be created. */
export async function askWhatIf(
  { client, subscription }: ArmConnection,
  job: TemplateJob,
): Promise<JsonObject[] | undefined> {
  const { scope, id, body } = deploymentOf(subscription, job);
  if (job.resourceGroup !== undefined && !(await withRetries(() => client.get(scope, API_VERSION)))) return undefined;
  const { body: first, location } = await withRetries(() => client.write("POST", `${id}/whatIf`, API_VERSION, body));
  let result: JsonObject | undefined = location ? undefined : first;
  while (!result) result = await sleep(POLL_MS).then(() => withRetries(() => client.resultAt(location ?? "")));
  if (result.error) throw ArmError.fromReply(200, result);
  return [at(result, "properties", "changes")].flat().filter(isObject);
}

/** Turns what-if's changes into a plan. The resources that the template does not mention are left out. */
export function entriesOf(changes: JsonObject[]): PlanEntry[] {
  return changes.flatMap((change) => {
    const [id = "", changeType = ""] = [textAt(change, "resourceId"), textAt(change, "changeType")];
    const action = own(ACTIONS, changeType);
    if (!action) return [];
    const isUnknown = action === "update" && changeType !== "Modify";
    return {
      kind: parseId(id)?.type ?? textAt(change, "after", "type") ?? "",
      name: parseId(id)?.names.join("/") || lastName(id),
      id,
      action,
      apiVersion: textAt(change, "after", "apiVersion") ?? "",
      body: objectOrEmpty(withoutLikelySecrets(change.after ?? {}, "")),
      changes: fieldChanges(change.delta, ""),
      notes: isUnknown ? ["Azure cannot tell whether it would change."] : [],
    };
  });
}

function fieldChanges(delta: Json | undefined, above: string): PlanEntry["changes"] {
  return [delta]
    .flat()
    .filter(isObject)
    .flatMap(({ path: step, propertyChangeType, children, before = null, after = null }) => {
      const name = typeof step === "string" ? step : "";
      const path = /^\d+$/.test(name) ? `${above}[${name}]` : [above, name].filter(Boolean).join(".");
      if (propertyChangeType === "NoEffect") return [];
      if (Array.isArray(children)) return fieldChanges(children, path);
      return [
        {
          path,
          from: withoutLikelySecrets(before, name),
          to: withoutLikelySecrets(after, name),
          forcesReplacement: false,
        },
      ];
    });
}
