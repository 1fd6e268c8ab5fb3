import type { KubeObject } from "./object.ts";

export interface Service extends KubeObject {
  spec: { clusterIP?: string; ports?: ServicePort[]; selector?: Record<string, string> };
}

export interface ServicePort {
  name?: string;
  port: number;
  protocol?: string;
  targetPort?: number | string;
  nodePort?: number;
}
