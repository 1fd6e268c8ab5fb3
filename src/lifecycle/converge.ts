import type { Change } from "../arm/diff.ts";
import type { JsonObject } from "../arm/json.ts";
import { outcomeOf, provisioningState } from "../arm/resource-type.ts";
import { ALLOW_REPLACE_ANNOTATION, type Policy, type Progress } from "../kinds/azure-kind.ts";
import { resolveDraft } from "../kinds/lookup.ts";
import type { Memory } from "../kinds/memory.ts";
import { Problem } from "../kinds/problem.ts";
import { type Decision, decide, drift, isTag, respellings, type Situation, type Wanted, wantedFrom } from "./decide.ts";
import type { Findings } from "./findings.ts";
import type { Hasher } from "./hasher.ts";
import type { Pace } from "./pace.ts";
import type { Remote } from "./remote.ts";
import type { Subject } from "./target.ts";

export interface Pass extends Subject {
  policy: Policy;
  remote: Remote;
  findings: Findings;
  pace: Pace;
  hash: Hasher;
  /** The object that manages the same resource, if another does. */
  rival: string | undefined;
  /** What Azure said before this time may be out of date. */
  askedAt: number;
}

/** For a resource that we have never made, a list from just before it was asked for is as good as a GET. */
const NEW_RESOURCE_LIST_AGE_MS = 5000;
const BUSY_POLL_MS = 3000;

/** Takes one step towards the spec: observe, decide, act. */
export async function converge(pass: Pass): Promise<Progress> {
  const { remote, findings, pace } = pass;
  const wasSettled = isSettled(findings);
  const wanted = await wantedBy(pass);

  const before = findings.memory;
  const running = await remote.follow();
  if (running) {
    if (pass.kind.type.health && pace.healthIsDue(Date.now())) await remote.read();
    return { state: "working", purpose: running === "delete" ? "update" : running };
  }

  const situationGiven = (actual: JsonObject | undefined): Situation => ({
    type: pass.kind.type,
    policy: pass.policy,
    allowReplace: pass.object.metadata.annotations?.[ALLOW_REPLACE_ANNOTATION] === "true",
    wanted,
    actual,
    memory: findings.memory,
    hash: pass.hash,
  });

  if (!findings.memory.id && (await remote.listed(pass.askedAt - NEW_RESOURCE_LIST_AGE_MS)) === "absent") {
    remote.observed(undefined);
    return act(pass, situationGiven(undefined));
  }
  if (wasSettled && pass.policy.update && !pace.healthIsDue(Date.now())) {
    // A list can only confirm that all is well. Anything else is checked with a GET before it is acted on.
    const listed = await remote.listed(pass.askedAt);
    if (typeof listed === "object" && decide(situationGiven(listed)).action === "none")
      return settle(pass, situationGiven(listed));
  }
  const actual = await remote.read();
  if (actual && hasJustWritten(pass, before, wanted)) acceptResult(pass, situationGiven(actual));
  return act(pass, situationGiven(actual));
}

/** Whether this pass saw a write of just this body succeed. */
function hasJustWritten(pass: Pass, { operation, failure }: Memory, wanted: Wanted): boolean {
  if (!operation || operation.purpose === "delete") return false;
  return operation.attempt === attemptOf(pass, wanted) && pass.findings.memory.failure === failure;
}

/** Azure settles some values only as its operation ends. What it made of our write, it would make of it again. */
function acceptResult({ findings, hash }: Pass, situation: Situation): void {
  // Tags can be changed while an operation runs, so a difference in them may be someone else's doing.
  const kept = drift(situation).filter(({ path }) => !isTag(path));
  if (kept.length === 0) return;
  findings.memory = { ...findings.memory, respelt: [...(findings.memory.respelt ?? []), ...kept.map(hash)] };
  findings.notify("Warning", "NotApplied", `Azure accepted the spec but chose its own value for ${named(kept)}.`);
}

function isSettled({ memory, object }: Findings): boolean {
  return (
    memory.applied !== undefined &&
    !memory.operation &&
    !memory.intent &&
    !memory.failure &&
    object.status !== undefined
  );
}

async function wantedBy({ kind, object, fetch, policy, findings, remote, pace, hash }: Pass): Promise<Wanted> {
  try {
    const body = policy.create || policy.update ? await resolveDraft(kind.body(object), fetch) : {};
    const wanted = wantedFrom(kind.type, body, hash, remote.address.id.toLowerCase());
    for (const value of wanted.secrets.values()) findings.secrets.add(value);
    return wanted;
  } catch (error) {
    // A Secret that has gone missing does not stop what already runs, so Healthy goes on being told.
    if (findings.memory.id && pace.healthIsDue(Date.now())) await remote.read();
    throw error;
  }
}

async function act(pass: Pass, situation: Situation): Promise<Progress> {
  const { remote, findings, pace } = pass;
  const decision = decide(situation);
  if (decision.action === "none") return settle(pass, situation);
  if (decision.action === "missing") {
    throw new Problem(
      "waiting",
      "AzureResourceNotFound",
      `Azure has no ${remote.address.id}, and the object's policy forbids creating it.`,
    );
  }
  if (decision.action === "busy") {
    pace.pollAt = Date.now() + BUSY_POLL_MS;
    return { state: "working", purpose: "update" };
  }
  if (pass.rival) {
    const message = `${pass.rival} manages the same Azure resource, and wants it otherwise. Make the two agree, or give this one another name in Azure.`;
    throw new Problem("waiting", "ManagedElsewhere", message);
  }
  if (decision.action === "refuse") {
    const cure = `Undo the change, or set the annotation ${ALLOW_REPLACE_ANNOTATION}: "true" to have the resource deleted and created again.`;
    throw new Problem(
      "fatal",
      "ReplacementRequired",
      `Azure cannot change ${named(decision.changes)} in place. ${cure}`,
    );
  }

  const attempt = attemptOf(pass, situation.wanted);
  remote.holdBack(attempt);
  if (situation.actual && findings.memory.applied?.key !== situation.wanted.written.key) {
    // Only a PUT carries the secrets.
    if (decision.action === "retag") announceAdoption(findings, situation.wanted);
    findings.memory = { ...findings.memory, applied: situation.wanted.written };
  }
  const announce = describe(pass, decision);
  if (decision.action === "replace") await remote.delete(attempt);
  else await remote.write(situation, decision.action === "retag" ? "PATCH" : "PUT", attempt);
  findings.notify(...announce);

  if (findings.memory.operation || decision.action === "replace")
    return { state: "working", purpose: situation.actual ? "update" : "create" };
  findings.memory = { ...findings.memory, failure: undefined };
  return { state: "settled" };
}

/** Azure already matches the spec. */
function settle({ findings, policy }: Pass, situation: Situation): Progress {
  const { wanted, actual = {}, memory } = situation;
  if (!policy.update) {
    const state = provisioningState(actual);
    if (outcomeOf(state) === "failed")
      throw new Problem(
        "waiting",
        "ProvisioningFailed",
        `The resource is ${state} in Azure, and the object's policy forbids repairing it.`,
      );
    findings.memory = { ...memory, failure: undefined };
    return { state: "settled" };
  }
  if (memory.applied?.key !== wanted.written.key) announceAdoption(findings, wanted);
  const stillRespelt = respellings(situation, actual).filter((digest) => memory.respelt?.includes(digest));
  findings.memory = {
    id: memory.id,
    applied: wanted.written,
    respelt: stillRespelt.length > 0 ? stillRespelt : undefined,
  };
  return { state: "settled" };
}

function announceAdoption(findings: Findings, { secrets }: Wanted): void {
  const assumption = ` Azure does not show secrets, so these are assumed to match: ${[...secrets.keys()].join(", ")}.`;
  findings.notify(
    "Normal",
    "Adopted",
    `The resource already exists, and was taken over without a restart.${secrets.size > 0 ? assumption : ""}`,
  );
}

/** Changing an annotation makes it a new attempt, which is how a user asks for a retry now. */
function attemptOf({ kind, object, hash }: Pass, wanted: Wanted): string {
  const annotations = Object.entries(object.metadata.annotations ?? {}).filter(
    ([name]) => !kind.dialect.ownAnnotations.includes(name),
  );
  return hash([wanted.body, annotations.sort()]);
}

function describe({ findings }: Pass, decision: Decision): Parameters<Findings["notify"]> {
  if (!("changes" in decision)) {
    const vanished = findings.object.status?.conditions?.some(
      ({ type, status }) => type === "Ready" && status === "True",
    );
    return vanished
      ? ["Warning", "Recreating", "The resource is gone from Azure, so it is being created again."]
      : ["Normal", "Creating", "Creating the resource in Azure."];
  }
  const { action, changes } = decision;
  if (action === "replace")
    return ["Warning", "Replacing", `Deleting the resource and creating it again, to change ${named(changes)}.`];
  if (changes.length === 0)
    return ["Normal", "Retrying", "Azure's last operation on the resource failed, so it is being written again."];
  const { generation } = findings.object.metadata;
  const specIsOld = findings.object.status?.conditions?.some(
    ({ type, status, observedGeneration }) =>
      type === "Ready" && status === "True" && observedGeneration === generation,
  );
  const drifted = changes.filter(({ from, to }) => from !== undefined || to !== undefined);
  return specIsOld && drifted.length > 0
    ? ["Warning", "DriftRepaired", `Azure differed from the spec in ${named(drifted)}, which is being restored.`]
    : ["Normal", "Updating", `Updating ${named(changes)}.`];
}

function named(changes: Change[]): string {
  const paths = changes.slice(0, 5).map(({ path }) => path);
  return paths.join(", ") + (changes.length > paths.length ? ` and ${changes.length - paths.length} more` : "");
}
