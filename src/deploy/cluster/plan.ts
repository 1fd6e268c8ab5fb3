import { families } from "../../apis/families.ts";
import { idKey } from "../../arm/id.ts";
import { omit } from "../../arm/json.ts";
import type { ServedKind } from "../../kind/crd.ts";
import type { CustomObject } from "../../kind/object.ts";
import { knownId } from "../../kind/stored-state.ts";
import type { KubeClient } from "../../kube/client.ts";
import { readHashKey } from "../../lifecycle/controller/hash-key.ts";
import { keyedHasher } from "../../lifecycle/hasher.ts";
import type { LifecycleSettings } from "../../lifecycle/interfaces.ts";
import type { Entry } from "../../manifests/entries.ts";
import type { ArmConnection } from "../connection.ts";
import { makePlan, type PlanOptions, type Step } from "../plan.ts";
import { asManifest, nameOfObject, objectReader } from "./live-objects.ts";

export interface LiveKind {
  kind: ServedKind;
  objects: CustomObject[];
}

export type OperatorScope = Pick<LifecycleSettings, "operatorNamespace" | "defaultReconcilePolicy">;

/** ASO and Slipway each leave alone an object on which the other has put its namespace. */
export function withoutOperator(object: CustomObject): CustomObject {
  const names = families.flatMap(({ operatorAnnotation }) => operatorAnnotation ?? []);
  const annotations = omit(object.metadata.annotations ?? {}, names) as Record<string, string>;
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** Says what an operator would write to Azure for a cluster's objects, whichever operator has them now. It only reads. */
export async function planLive(
  kube: KubeClient,
  azure: ArmConnection,
  live: LiveKind[],
  { compareAll, ...scope }: OperatorScope & Pick<PlanOptions, "compareAll">,
): Promise<Step[]> {
  const entries = live.flatMap(({ kind, objects }) =>
    objects.map(
      (object): Entry => ({
        kind: asEmbeddedOrNot(kind, object),
        manifest: asManifest(object),
        object: withoutOperator(object),
        admitted: true,
      }),
    ),
  );
  // With another key than the operator's, each secret is taken to match, as on adoption.
  const hash = keyedHasher((await readHashKey(kube, scope.operatorNamespace)) ?? "");
  const { steps, manifests } = await makePlan(
    { entries, others: [], refusedIfNew: [] },
    { ...azure, settings: { ...azure.settings, ...scope } },
    { compareAll, depth: "bodies", cluster: { object: objectReader(kube), hash } },
  );
  for (const { object, id } of steps.keys()) {
    const known = knownId(object);
    if (known && idKey(known) !== idKey(id) && manifests.unresolved.length === 0)
      throw new Error(
        `${nameOfObject(object)} is ${known}, but its spec and credential give ${id}. If the subscription differs, set AZURE_SUBSCRIPTION_ID to the operator's.`,
      );
  }
  return [...steps.keys()];
}

function asEmbeddedOrNot(kind: ServedKind, { metadata }: CustomObject): ServedKind {
  const controller = metadata.ownerReferences?.find((owner) => owner.controller);
  const embedder = families.find(({ kinds }) => kinds.some(({ definition }) => definition.kind === controller?.kind));
  return embedder?.check.embedded?.adapt(kind) ?? kind;
}
