// These are the forms in which the server answers the page.

export type State = "failing" | "working" | "paused" | "ready";

/** This is one row of the status model: an object, or a resource of the local Azure that no object stands for. */
export interface Resource {
  /** This is the path of its page, and identifies it. */
  path: string;
  kind: string;
  name: string;
  namespace: string | null;
  state: State;
  reason: string;
  message: string;
  cure?: string;
  urls: string[];
  dashboardUrl?: string;
  warnings: string[];
  armId?: string;
  /** These are the paths of its owner and of what it refers to. */
  owner?: string;
  references: string[];
  isObject: boolean;
  hasLogs: boolean;
  canRestart: boolean;
}

export interface Source {
  title: string;
  /** Only the local Azure has a journal and fault rules. */
  isLocal: boolean;
  /** Each of these says what is not shown, and why. */
  notes: string[];
}

/** Each line of `/api/changes` is one of these. The first has every resource. */
export interface Change {
  source?: Source;
  /** While this is set, nothing can be read, and the resources are as they were last seen. */
  outage?: string;
  changed: Resource[];
  removed: string[];
}

export interface ConditionRow {
  type: string;
  status: string;
  reason: string;
  message: string;
  since?: string;
}

export interface PodRow {
  name: string;
  state: State;
  status: string;
  restarts: number;
  created?: string;
}

export interface Revision {
  name: string;
  active: boolean;
  state: State;
  status: string;
  message: string;
  weight: number;
  replicas: number;
  images: string[];
  created?: string;
}

export interface ReplicaSample {
  time: number;
  revisions: Record<string, { replicas: number; weight: number }>;
}

/** This is an execution of a job, or an operation of a deployment. */
export interface Run {
  name: string;
  /** An operation's target has this type and this ARM id. */
  type?: string;
  armId?: string;
  state: State;
  status: string;
  message: string;
  started?: string;
  ended?: string;
}

export interface Pool {
  name: string;
  state: State;
  status: string;
  mode: string;
  size: string;
  count: number;
  version: string;
}

export interface NodeRow {
  name: string;
  pool: string;
  state: State;
  status: string;
  version: string;
}

export interface Rollout {
  /** There are none while no cluster is being started or drained. */
  steps: { title: string; progress: "done" | "current" | "waiting"; detail: string }[];
  clusters: { name: string; role: string; traffic: number; detail: string }[];
}

export interface Details {
  conditions: ConditionRow[];
  tags: Record<string, string>;
  pods?: PodRow[];
  revisions?: Revision[];
  replicaHistory?: ReplicaSample[];
  executions?: Run[];
  operations?: Run[];
  pools?: Pool[];
  nodes?: NodeRow[];
  rollout?: Rollout;
  /** Each of these says what could not be read. */
  notes: string[];
}

export interface EventRow {
  time: string;
  type: string;
  object: string;
  reason: string;
  message: string;
}

export interface Field {
  path: string;
  /** Each value is JSON. One is absent if that side lacks the field. */
  wanted?: string;
  actual?: string;
  differs: boolean;
}

export interface Comparison {
  /** Both are YAML, with their secrets masked. */
  manifest?: string;
  azure?: string;
  fields?: Field[];
  notes: string[];
}

export interface FaultRule {
  id: number;
  fault: string;
  methods: string[];
  path: string;
  probability: number;
  hits: number;
  times?: number;
  status?: number;
  latencyMs?: number;
  lagMs?: number;
}
