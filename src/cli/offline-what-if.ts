import { randomUUID } from "node:crypto";
import { pino } from "pino";
import type { JsonObject } from "../arm/json.ts";
import { API_VERSION, deploymentOf, type TemplateJob } from "../deploy/templates/deployment.ts";
import { whatIf } from "../local-azure/what-if.ts";

const NO_SUBSCRIPTION = "00000000-0000-0000-0000-000000000000";

/** Returns what a template would do to an empty subscription, or throws its ArmError. No Azure is asked. */
export async function offlineWhatIf(job: TemplateJob, subscription = NO_SUBSCRIPTION): Promise<JsonObject[]> {
  const { scope, id, body } = deploymentOf(subscription, job);
  const directory = {
    subscription,
    tenant: NO_SUBSCRIPTION,
    clientId: NO_SUBSCRIPTION,
    clientSecret: "",
    tokenKey: randomUUID(),
  };
  const group = { id: scope, body: { location: job.location }, unknown: [], provisioningState: "Succeeded", state: {} };
  const existing = job.resourceGroup === undefined ? [] : [group];
  const options = {
    existing,
    directory,
    domain: "invalid",
    ingressPort: 443,
    strict: false,
    log: pino({ enabled: false }),
  };
  const query = new URLSearchParams({ "api-version": API_VERSION });
  const changes = await whatIf(options, {
    method: "PUT",
    segments: id.split("/").slice(1),
    query,
    body,
    origin: "https://management.azure.com",
  });
  return [...existing.map(() => ({ resourceId: scope, changeType: "Create", after: group.body })), ...changes];
}
