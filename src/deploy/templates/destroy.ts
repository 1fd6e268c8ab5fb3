import { declaredChildren } from "../../arm/children.ts";
import { ArmError } from "../../arm/errors.ts";
import { idKey, isInside, lastName, parseId } from "../../arm/id.ts";
import { at, isObject, type Json, stringsIn, textAt } from "../../arm/json.ts";
import { typeNamed } from "../../arm/types/catalogue.ts";
import type { ArmClient } from "../../arm-client/client.ts";
import { obstaclesIn } from "../../lifecycle/contents.ts";
import type { ContainedResource } from "../../lifecycle/interfaces.ts";
import type { ArmConnection } from "../connection.ts";
import { pollUntilDone, withRetries } from "../retry.ts";
import { API_VERSION, deploymentOf, type TemplateJob } from "./deployment.ts";

export interface Deletion {
  id: string;
  apiVersion: string;
  /** The resource is kept if it holds these, which the template did not deploy. */
  strangers: string[];
}

const POLL_MS = 1000;

/**
 * Lists what a template's last deployment wrote and still exists, with each group after its members. Only Azure's
 * record of that deployment is trusted, so a resource that merely has a name from the template is never included.
 */
export async function planTemplateDestroy(
  { client, subscription }: ArmConnection,
  job: TemplateJob,
): Promise<Deletion[]> {
  const { id, name, scope } = deploymentOf(subscription, job);
  const written = await writtenBy(client, id);
  if (!written)
    throw new Error(`${scope} has no deployment "${name}", so nothing there is known to come from ${job.path}.`);
  const versions = new Map(apiVersionsIn(job.template));
  const versionOf = (each: string): string => {
    const type = parseId(each)?.type ?? "";
    return versions.get(idKey(type)) ?? typeNamed(type).apiVersions.at(-1) ?? API_VERSION;
  };
  const existing: ContainedResource[] = [];
  // An update of a vault's policies is written like a resource, and is none.
  for (const each of written.toReversed().filter((it) => !/\/accessPolicies\/\w+$/i.test(it))) {
    const apiVersion = versionOf(each);
    const actual = await withRetries(() => client.get(each, apiVersion));
    // A subnet or a pool that the template declares inside its parent has no entry of its own in the deployment.
    const children = actual ? declaredChildren(each, actual).filter((path) => isMentioned(job, lastName(path))) : [];
    if (actual) existing.push({ id: each, apiVersion, children, deletesContents: false, state: "deleting" });
  }
  const deletions: Deletion[] = [];
  for (const resource of existing) {
    const contents = existing.filter((other) => isInside(other.id, resource.id));
    const obstacles = await withRetries(() => obstaclesIn(client, resource, contents));
    deletions.push({
      id: resource.id,
      apiVersion: resource.apiVersion,
      strangers: obstacles.map((obstacle) => obstacle.id),
    });
  }
  return deletions.toSorted((a, b) => Number(isGroup(a.id)) - Number(isGroup(b.id)));
}

function isMentioned({ template, parameters }: TemplateJob, name: string): boolean {
  return stringsIn([template, parameters]).some((text) => idKey(text) === name);
}

function isGroup(id: string): boolean {
  return parseId(id)?.names.length === 0;
}

/** A deployment that failed has no outputResources, so its operations are read instead. */
async function writtenBy(client: ArmClient, deploymentId: string): Promise<string[] | undefined> {
  const deployment = await withRetries(() => client.get(deploymentId, API_VERSION));
  if (!deployment) return undefined;
  const state = textAt(deployment, "properties", "provisioningState") ?? "";
  if (state === "Succeeded") return stringsIn(at(deployment, "properties", "outputResources"));
  if (!["Failed", "Canceled"].includes(state))
    throw new Error(`${deploymentId} is still running. Wait for it, or cancel it.`);
  const ids: string[] = [];
  for (const operation of (
    await withRetries(() => client.list(`${deploymentId}/operations`, API_VERSION))
  ).toReversed()) {
    const target = textAt(operation, "properties", "targetResource", "id");
    if (!target || textAt(operation, "properties", "provisioningOperation") !== "Create") continue;
    if (/\/Microsoft\.Resources\/deployments\/[^/]+$/i.test(target))
      ids.push(...((await writtenBy(client, target)) ?? []));
    // A write that was refused did not make the resource, which may be someone else's. One that failed later did.
    else if (textAt(operation, "properties", "provisioningState") === "Succeeded" || (await hasFailed(client, target)))
      ids.push(target);
  }
  return [...new Set(ids)];
}

async function hasFailed(client: ArmClient, id: string): Promise<boolean> {
  const apiVersion = typeNamed(parseId(id)?.type ?? "").apiVersions.at(-1);
  return (
    apiVersion !== undefined &&
    textAt(await withRetries(() => client.get(id, apiVersion)), "properties", "provisioningState") === "Failed"
  );
}

function* objectsIn(part: Json | undefined): Generator<Record<string, Json | undefined>> {
  if (isObject(part)) yield part;
  if (typeof part === "object" && part !== null) for (const member of Object.values(part)) yield* objectsIn(member);
}

/** Yields each type that the template and its modules declare, in lower case, with its api-version. */
function* apiVersionsIn(template: Json): Generator<[string, string]> {
  for (const { type, apiVersion } of objectsIn(template))
    if (typeof type === "string" && typeof apiVersion === "string" && !apiVersion.startsWith("["))
      yield [idKey(type), apiVersion];
}

/** Deletes the resources, and returns the error of each that is left. One may be in use by another, so each is tried again while any goes. */
export async function deleteAll(
  client: ArmClient,
  deletions: Deletion[],
  report: (step: string) => void,
): Promise<Map<string, string>> {
  const wanted = deletions.filter(({ strangers }) => strangers.length === 0);
  // A child goes with its parent, and some cannot be deleted alone. A lock must go first.
  const isLock = ({ id }: Deletion): boolean => /\/Microsoft\.Authorization\/locks\//i.test(id);
  let left = [
    ...wanted.filter(isLock),
    ...wanted.filter((it) => !isLock(it) && !wanted.some((other) => isInside(it.id, other.id))),
  ];
  const errors = new Map<string, string>();
  const attempt = async ({ id, apiVersion }: Deletion): Promise<void> => {
    report(`Deleting ${id}`);
    try {
      const { operation } = await withRetries(() => client.write("DELETE", id, apiVersion));
      if (operation) await pollUntilDone(() => withRetries(() => client.poll(operation)), POLL_MS);
    } catch (error) {
      if (!(error instanceof ArmError)) throw error;
      errors.set(id, `${error.code}: ${error.message}`);
    }
  };
  for (let before = Infinity; left.length > 0 && left.length < before; left = left.filter(({ id }) => errors.has(id))) {
    before = left.length;
    errors.clear();
    for (const deletion of left) await attempt(deletion);
  }
  return errors;
}
