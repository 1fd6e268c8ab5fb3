import type { Readable } from "node:stream";
import type { JournalPage } from "../../arm/journal.ts";
import type { Json, JsonObject } from "../../arm/json.ts";
import type { ArmConnection } from "../../deploy/connection.ts";
import type { ServedKind } from "../../kind/crd.ts";
import type { KubeObject } from "../../kube/api/object.ts";
import type { PastOperation } from "../../status/events.ts";
import type { StatusSources } from "../../status/model.ts";
import type { FaultRule, ReplicaSample } from "../api.ts";

/** This is all that the console reads and does. The command builds it, for a stack or for the user's cluster. */
export interface Backend {
  title: string;
  sources: Omit<StatusSources, "kinds">;
  /** This is called every few seconds, and throws if the cluster does not answer. `notes` say what is left out. */
  kinds(): Promise<{ kinds: ServedKind[]; notes: string[] }>;
  azure?: ArmConnection;
  localAzure?: LocalAzure;
  /** This says where the local Azure runs its pods, and gives the key of the resource that one belongs to. */
  workloadPods?: { namespace: string; ownerOf(pod: KubeObject): string | undefined; logsFolder: string };
}

/** The local Azure answers these questions, for which ARM has no route. */
export interface LocalAzure {
  resource(id: string): Promise<JsonObject>;
  operations(id: string): Promise<PastOperation[]>;
  replicaHistory(id: string): Promise<ReplicaSample[]>;
  kubeconfig(id: string): Promise<string>;
  logs(id: string, request: { follow: boolean; execution?: string; masked: boolean }): Promise<Readable>;
  restart(id: string): Promise<void>;
  journal(after: number, id: string | undefined): Promise<JournalPage>;
  faults(): Promise<FaultRule[]>;
  addFault(draft: Json): Promise<FaultRule>;
  clearFaults(ids: number[]): Promise<FaultRule[]>;
}
