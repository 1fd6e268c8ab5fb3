import { setTimeout as sleep } from "node:timers/promises";
import { selectKinds } from "../../apis/families.ts";
import { crds } from "../../kube/api/object.ts";
import { grant } from "../../kube/api/rbac.ts";
import { Informer, type WatchScope } from "../../kube/informer.ts";
import { retrying } from "../../kube/retry.ts";
import { clusterWideRules } from "../../operator/rbac.ts";
import type { StackOptions } from "../options.ts";
import { apisOf, ON_REQUEST_CRDS } from "../requested-kinds.ts";
import { OPERATOR_USER } from "./install.ts";

/** CRDs are installed in batches, and one restart should serve them all. */
const BATCH_MS = 500;

export function operatorFlags({ apis, keepCrds }: Pick<StackOptions, "apis" | "keepCrds">): string[] {
  return ["--credential-override", ...(apis ? ["--apis", apis.join()] : []), ...(keepCrds ? ["--keep-crds"] : [])];
}

/** Whenever the CRDs call for another `--apis`, gives the operator the role for it, and then calls `restart`. */
export function followRequestedKinds(
  scope: Omit<WatchScope, "namespaces">,
  initial: string[] | undefined,
  restart: (apis: string[] | undefined) => void,
): void {
  const { kube, log, signal } = scope;
  let [served, isQueued, last] = [initial, false, Promise.resolve()];
  const update = async (): Promise<void> => {
    await sleep(BATCH_MS, undefined, { signal });
    isQueued = false;
    const apis = await apisOf(kube, {});
    if (apis?.join() === served?.join()) return;
    for (const manifest of grant(OPERATOR_USER, clusterWideRules(selectKinds(apis)))) await kube.apply(manifest);
    restart((served = apis));
  };
  const onChange = ({ name }: { name: string }): void => {
    if (isQueued || !ON_REQUEST_CRDS.has(name)) return;
    isQueued = true;
    // `retrying` rejects only when the stack stops.
    last = last.then(() => retrying(scope, { kind: crds.kind }, update)).catch(() => undefined);
  };
  new Informer(kube, { resource: crds, namesOnly: true, onChange }, log, signal);
}
