import { parse } from "node:path";
import { at, type JsonObject, objectOrEmpty, stringsIn, textAt } from "../../arm/json.ts";
import type { ArmConnection } from "../connection.ts";
import { pollUntilDone, withRetries } from "../retry.ts";
import type { TemplateFile } from "./files.ts";

export interface TemplateJob extends TemplateFile {
  parameters: JsonObject;
  /** A template that is deployed to the subscription has no resource group. */
  resourceGroup?: string;
  /** The location is used for a group that has to be created, and for a deployment to the subscription. */
  location: string;
}

export interface DeploymentResult {
  /** Each output is `{type, value}` under its name. A secure output has no value. */
  outputs: JsonObject;
  resourceIds: string[];
}

export interface DeploymentListener {
  report: (step: string) => void;
  /** This is called before each poll, and may throw to stop the waiting. */
  whileWaiting?: () => Promise<void>;
}

export const API_VERSION = "2022-09-01";
const POLL_MS = 2000;

export function isForSubscription({ template }: TemplateFile): boolean {
  return /subscriptionDeploymentTemplate/i.test(textAt(template, "$schema") ?? "");
}

/** A deployment is incremental, and has the file's name, as it does with az. */
export function deploymentOf(
  subscription: string,
  { path, template, parameters, resourceGroup, location }: TemplateJob,
): { scope: string; name: string; id: string; body: JsonObject } {
  const scope = `/subscriptions/${subscription}${resourceGroup === undefined ? "" : `/resourceGroups/${resourceGroup}`}`;
  const name = parse(path)
    .name.replace(/[^\w.()-]/g, "-")
    .slice(0, 64);
  const body = {
    location: resourceGroup === undefined ? location : undefined,
    properties: { mode: "Incremental", template, parameters },
  };
  return { scope, name, id: `${scope}/providers/Microsoft.Resources/deployments/${name}`, body };
}

/** Deploys a template, and waits for the end. */
export async function deployTemplate(
  { client, subscription }: ArmConnection,
  job: TemplateJob,
  listener: DeploymentListener,
): Promise<DeploymentResult> {
  const [{ path, resourceGroup, location }, { scope, name, id, body }] = [job, deploymentOf(subscription, job)];
  if (resourceGroup !== undefined && !(await withRetries(() => client.get(scope, API_VERSION)))) {
    listener.report(`Creating resource group ${resourceGroup} in ${location}`);
    await withRetries(() => client.write("PUT", scope, API_VERSION, { location }));
  }
  listener.report(`Deploying ${path}`);
  const { operation } = await client.write("PUT", id, API_VERSION, body);
  if (operation) {
    const poll = async (): ReturnType<typeof client.poll> => {
      await listener.whileWaiting?.();
      return client.poll(operation);
    };
    await pollUntilDone(() => withRetries(poll), POLL_MS);
  }
  const properties = at(await withRetries(() => client.get(id, API_VERSION)), "properties");
  if (textAt(properties, "provisioningState") !== "Succeeded")
    throw new Error(`Deployment "${name}" was deleted or replaced while it ran. Deploy ${path} again.`);
  return {
    outputs: objectOrEmpty(at(properties, "outputs")),
    resourceIds: stringsIn(at(properties, "outputResources")),
  };
}
