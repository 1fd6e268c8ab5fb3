import { idKey } from "../arm/id.ts";
import { provisioningState } from "../arm/resource-type.ts";
import { booleanAnnotation, DELETE_CONTENTS_ANNOTATION } from "../kind/azure-kind.ts";
import { ReconcileError } from "../kind/reconcile-error.ts";
import { requireEmpty } from "./contents.ts";
import type { ReconcileContext } from "./context.ts";
import { type ContainedResource, StaleObjectError } from "./interfaces.ts";
import { requireParentReady } from "./parent.ts";
import { isOverdue, overdueError } from "./retry.ts";

/** A deletion is retried this soon while a new object, which may name the same resource, awaits its first reconcile. */
const UNRECONCILED_OBJECT_POLL_MS = 250;

/** Takes one step towards deleting a resource whose object holds the claim. Returns whether the finalizer may go. */
export async function deleteResource(context: ReconcileContext): Promise<boolean> {
  const { kind, external, status, schedule } = context;
  if (kind.undeletable) {
    const message = "Azure cannot delete a resource of this type, so it stays as it is until its parent is deleted.";
    status.recordEvent({ type: "Normal", reason: "Detached", message });
    return true;
  }
  if (status.stored.operation?.purpose === "delete" && (await external.pollOperation())) return false;
  const actual = await external.read();
  if (!actual) {
    // A resource that is still being created may not show yet.
    if (!status.stored.operation) return true;
    await external.pollOperation();
    return false;
  }
  if (/^deleting$/i.test(provisioningState(actual))) {
    const since = Date.parse(status.object.metadata.deletionTimestamp ?? "");
    if (isOverdue(since, Date.now())) throw overdueError("Deleting");
    schedule.schedulePoll(since, undefined, Date.now());
    return false;
  }

  const early = leftToAnother(context);
  if (early !== undefined) return early;
  external.requireRetryDue("delete");
  await requireDeletable(context);
  // That took several requests, during which objects may have come and gone.
  const late = leftToAnother(context);
  if (late !== undefined) return late;
  await external.delete("delete");
  const message = `Deleting the resource in Azure. ${kind.leftBehind ?? ""}`.trim();
  status.recordEvent({ type: "Normal", reason: "Deleting", message });
  return status.resource === null;
}

/** Returns whether the resource is left to another object, or `undefined` if no other names it or yet may. */
function leftToAnother({ kind, name, claims, status, schedule }: ReconcileContext): boolean | undefined {
  // Without its own entry, the index could not tell which other objects name the resource.
  if (!claims.has(name)) throw new StaleObjectError("The object has gone.");
  // Renaming an object applies a new one and prunes the old one, often in the same instant.
  if (claims.hasUnreconciled(kind.definition.kind)) {
    schedule.schedulePoll(Date.now(), UNRECONCILED_OBJECT_POLL_MS, Date.now());
    return false;
  }
  const successor = claims.successor(name);
  if (successor?.since !== undefined) {
    status.recordEvent({ type: "Normal", reason: "Detached", message: `The resource is left to ${successor.name}.` });
    return true;
  }
  if (successor) {
    const message = `${successor.name} names the same Azure resource, which is kept for it. Make that object Ready, or delete it too.`;
    throw new ReconcileError("waiting", "ManagedElsewhere", message);
  }
  return undefined;
}

/** Throws a ReconcileError while deleting the resource, for good or to replace it, would delete anything else too. */
export async function requireDeletable(context: ReconcileContext): Promise<void> {
  const { kind, external, status, listContents } = context;
  const { object, stored } = status;
  const { id, apiVersion } = external.address;
  const blocker = kind.dialect.deletionBlockedBy?.(object);
  if (blocker)
    throw new ReconcileError("waiting", "WaitingForFinalizers", `The resource is kept until ${blocker} is removed.`);
  await requireParentReady(external);

  const deletesContents = booleanAnnotation(object, DELETE_CONTENTS_ANNOTATION);
  const parent = { id, apiVersion, children: stored.children ?? [], deletesContents };
  const withDetached = (known: ContainedResource[]): ContainedResource[] => [
    ...known,
    ...(stored.detached ?? [])
      .filter((gone) => !known.some((resource) => idKey(resource.id) === idKey(gone.id)))
      .map((gone) => ({ ...gone, children: [], deletesContents: false, state: "keptByPolicy" as const })),
  ];
  const { client } = external.session;
  const cached = await listContents(id, "cached");
  await requireEmpty(client, parent, withDetached(cached));
  // The second check closes a race: a policy that keeps a resource may have been set too recently for the cache to show
  // it. It comes last because it costs a GET for each object, which a parent that must wait anyway is spared.
  const current = await listContents(id, "current");
  if (JSON.stringify(current) !== JSON.stringify(cached)) await requireEmpty(client, parent, withDetached(current));
}
