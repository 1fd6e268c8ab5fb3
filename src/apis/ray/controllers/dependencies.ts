import { createHash, randomInt } from "node:crypto";
import { resourceOf } from "../../../kind/crd.ts";
import type { KubeClient } from "../../../kube/client.ts";
import { type RayCluster, rayClusterKind } from "../kinds/cluster-definition.ts";
import type { FeatureDependencies } from "./feature-dependencies.ts";
import type { PodCache } from "./pod-cache.ts";

export const rayClusters = resourceOf(rayClusterKind.definition);

export interface RayDependencies {
  kube: KubeClient;
  pods: PodCache;
  features: FeatureDependencies;
  /** Returns every RayCluster in the cache, which may be a little behind. */
  clusters(): RayCluster[];
  /** Throws unless this replica is the leader. */
  requireLeading: () => void;
  clusterDomain: string;
}

export function hash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

/** Kubernetes generates names from these characters, which cannot spell a word. */
const ALPHABET = "bcdfghjklmnpqrstvwxz2456789";

export function randomSuffix(): string {
  return Array.from({ length: 5 }, () => ALPHABET.charAt(randomInt(ALPHABET.length))).join("");
}
