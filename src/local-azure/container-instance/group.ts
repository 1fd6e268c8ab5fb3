import { createHash } from "node:crypto";
import { idKey } from "../../arm/id.ts";
import type { ContainerGroupBody } from "../../arm/types/container-group/body.ts";
import type { ContainerView } from "../../arm/types/container-group/instance-view.ts";
import type { StoredResource } from "../gateway/resources.ts";

export interface GroupState {
  /** Names one deployment. Every PUT, start and restart makes a new one, and so a new pod. */
  run: string;
  /** Its public address, which it keeps for life. */
  address?: string;
  /** Its host name, without the suffix that the stack is started with. */
  host?: string;
  /** Why this deployment will never get a pod. */
  fault?: string;
  /** What is left of each container once the group has been stopped. */
  stopped?: { name: string; view: ContainerView; log: string }[];
}

export type Group = StoredResource<ContainerGroupBody, GroupState>;

export const GROUP_LABEL = "slipway.dev/container-group";
export const RUN_LABEL = "slipway.dev/run";
export const ID_ANNOTATION = "slipway.dev/arm-id";

/** What the names of a group's Kubernetes objects begin with: readable, and unique to its ARM id. */
export function stemOf(id: string): string {
  const key = idKey(id);
  return `${key.slice(key.lastIndexOf("/") + 1).slice(0, 40)}-${createHash("sha256").update(key).digest("hex").slice(0, 10)}`;
}

export function podName(group: Group): string {
  return `${stemOf(group.id)}-${group.state.run}`;
}
