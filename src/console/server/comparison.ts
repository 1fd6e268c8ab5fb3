import { stringify } from "yaml";
import { type Json, type JsonObject, omit } from "../../arm/json.ts";
import { splitSecrets } from "../../arm/secrets.ts";
import { typeNamed } from "../../arm/types/catalogue.ts";
import { asManifest } from "../../deploy/cluster/live-objects.ts";
import { planLive } from "../../deploy/cluster/plan.ts";
import type { ArmConnection } from "../../deploy/connection.ts";
import type { Step } from "../../deploy/plan.ts";
import { planEntries } from "../../deploy/plan-output.ts";
import { type AzureKind, apiVersionOf } from "../../kind/azure-kind.ts";
import { resourceOf } from "../../kind/crd.ts";
import { type AnyObject, type CustomObject, LAST_APPLIED_ANNOTATION } from "../../kind/object.ts";
import type { Row } from "../../kind/status-row.ts";
import { knownId } from "../../kind/stored-state.ts";
import type { KubeClient } from "../../kube/client.ts";
import type { Comparison } from "../api.ts";
import type { Backend } from "./backend.ts";
import { DEPLOYMENTS } from "./details.ts";
import { fieldsOf } from "./fields.ts";
import { masked } from "./masking.ts";

const NOT_SIGNED_IN =
  "To compare this with Azure, run az login, and start the console with AZURE_SUBSCRIPTION_ID set to the operator's subscription.";

/** Puts an object's manifest beside what Azure holds. The differences are those that the operator would write if it might. */
export async function comparisonOf(backend: Backend, { source, report, entry }: Row): Promise<Comparison> {
  const { azure, localAzure, sources } = backend;
  if (!source) {
    const id = report?.id ?? "";
    const held = await (entry.kind === DEPLOYMENTS.type
      ? azure?.client.get(id, DEPLOYMENTS.apiVersion)
      : localAzure?.resource(id));
    const notes = ["No object stands for this resource, so it has no manifest here."];
    return { azure: held && yamlOf(masked(held, typeNamed(entry.kind).shape)), notes };
  }
  if (!("dialect" in source.kind) || !sources.kube) return { manifest: manifestOf(source.object), notes: [] };
  // The watch leaves out `managedFields`, from which the operator learns a manifest's version and its own fields.
  const object = await sources.kube.get<CustomObject>(resourceOf(source.kind.definition), source.object.metadata);
  if (!object) return { notes: ["The object has been deleted."] };
  const served = source.kind as AzureKind;
  const kind = served.forObject?.(object) ?? served;
  if (!azure) return { manifest: manifestOf(object, kind), notes: [NOT_SIGNED_IN] };
  return compare(sources.kube, azure, { served, kind, object });
}

interface Subject {
  served: AzureKind;
  /** This is the kind as it is for this object, which may choose its type and its version. */
  kind: AzureKind;
  object: CustomObject;
}

async function compare(kube: KubeClient, azure: ArmConnection, { served, kind, object }: Subject): Promise<Comparison> {
  const notes: string[] = [];
  const note = (lead: string) => (error: unknown) => void notes.push(`${lead} ${(error as Error).message}`);
  const id = knownId(object);
  const [steps, found] = await Promise.all([
    planLive(kube, azure, [{ kind: served, objects: [object] }], { ...azure.settings, compareAll: true }).catch(
      note("The two cannot be compared."),
    ),
    id === undefined
      ? undefined
      : azure.client.get(id, apiVersionOf(kind, object)).catch(note("Azure cannot be read.")),
  ]);
  const [step] = steps ?? [];
  const known = [...(step?.desired.secrets.values() ?? [])].filter(Boolean);
  const { shape } = kind.type;
  const safe = (body: JsonObject): Json => masked(splitSecrets(shape, body, { mask: "***" }).visible, shape, known);
  const actual = found && safe(found);
  const changed = step?.changes.map(({ path }) => path) ?? [];
  return {
    manifest: manifestOf(object, kind, known),
    azure: actual === undefined ? undefined : yamlOf(actual),
    fields: step && fieldsOf(shape, { wanted: safe(step.body), actual: actual ?? {} }, changed),
    notes: [...notes, ...(step ? notesOn(step) : [])],
  };
}

function notesOn(step: Step): string[] {
  if (!step.exists) return ["Azure does not have this resource."];
  if (!step.policy.update) return ["Its policy keeps Slipway from changing this resource."];
  return planEntries([step]).flatMap(({ notes }) => notes);
}

/** kubectl's annotation repeats the whole manifest as one text, in which no secret could be told from the rest. */
function manifestOf(object: AnyObject, kind?: AzureKind, known: string[] = []): string {
  const annotations = omit(object.metadata.annotations ?? {}, [
    LAST_APPLIED_ANNOTATION,
    ...(kind?.dialect.ownAnnotations ?? []),
  ]);
  const metadata = {
    ...object.metadata,
    annotations: Object.keys(annotations).length > 0 ? (annotations as Record<string, string>) : undefined,
  };
  const { apiVersion, kind: name, metadata: shown, ...rest } = asManifest({ ...object, metadata }).object;
  return yamlOf(masked({ apiVersion, kind: name, metadata: shown, ...rest }, kind?.type.shape, known));
}

function yamlOf(value: Json): string {
  return stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
}
