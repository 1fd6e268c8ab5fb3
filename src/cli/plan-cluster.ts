import { WRITTEN_ANNOTATIONS } from "../apis/aso/kinds/names.ts";
import { allKinds, familyOf } from "../apis/families.ts";
import { installedCrdNames, liveObjects, nameOfObject } from "../deploy/cluster/live-objects.ts";
import { type LiveKind, planLive } from "../deploy/cluster/plan.ts";
import { type PlanEntry, planEntries } from "../deploy/plan-output.ts";
import { withDeadline } from "../deploy/retry.ts";
import { crdName } from "../kind/crd.ts";
import type { Crd } from "../kube/api/crd.ts";
import { crds } from "../kube/api/object.ts";
import { KubeClient } from "../kube/client.ts";
import { connectionFromEnvironment } from "../kube/connection.ts";
import { keptCrdCodec } from "../operator/crds/kept-status.ts";
import { chosenArm } from "./arm-connection.ts";
import type { Context } from "./context.ts";
import { printNote } from "./table.ts";

/** Plans the objects of the cluster of KUBECONFIG that stand for Azure resources. */
export async function planCluster({ home, env }: Context, { timeout }: { timeout: number }): Promise<PlanEntry[]> {
  const connection = await connectionFromEnvironment(env);
  const kube = new KubeClient(connection, "slipway", { codec: keptCrdCodec(new Set()) });
  const [azure, installed] = await Promise.all([chosenArm(home, env), installedCrdNames(kube)]);
  printNote(`The objects of ${connection.server}, against Azure at ${azure.endpoint}`);
  const live: LiveKind[] = [];
  for (const kind of allKinds.filter((each) => installed.includes(crdName(each.definition)))) {
    const crd = familyOf(kind)?.check.needsCluster
      ? undefined
      : await kube.get<Crd>(crds, { name: crdName(kind.definition) });
    const objects = crd ? await liveObjects(kube, crd, kind.definition) : [];
    for (const object of objects.filter(({ metadata }) => metadata.deletionTimestamp))
      printNote(`${nameOfObject(object)} is being deleted, and is left out.`);
    live.push({ kind, objects: objects.filter(({ metadata }) => !metadata.deletionTimestamp) });
  }
  const [annotated] = live.flatMap(({ objects }) =>
    objects.flatMap(({ metadata }) => metadata.annotations?.[WRITTEN_ANNOTATIONS.operatorNamespace] ?? []),
  );
  const scope = { operatorNamespace: env.POD_NAMESPACE || annotated || azure.settings.operatorNamespace };
  const late = `${azure.endpoint} could not be read before --timeout ran out. Try again later.`;
  return planEntries(await withDeadline(Date.now() + timeout, planLive(kube, azure, live, scope), late));
}
