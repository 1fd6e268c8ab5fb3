import * as z from "zod";
import { at, isObject } from "../../../arm/json.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";

// These schemas check the pod and Service templates that users embed in Ray's kinds, as far as Slipway reads them.
// Every other field passes through, and the API server validates it.

const labels = z.record(z.string(), z.string());
const quantities = z.record(z.string(), z.union([z.string(), z.number()]));
const named = z.looseObject({ name: z.string() });
const metadata = z.looseObject({ name: z.string(), labels, annotations: labels }).partial();

const container = z
  .looseObject({
    name: z.string(),
    image: z.string(),
    imagePullPolicy: z.string(),
    command: z.array(z.string()),
    args: z.array(z.string()),
    env: z.array(named),
    envFrom: z.array(z.unknown()),
    ports: z.array(
      z.looseObject({ name: z.string().optional(), containerPort: z.int(), protocol: z.string().optional() }),
    ),
    resources: z.looseObject({ limits: quantities, requests: quantities }).partial(),
    volumeMounts: z.array(z.looseObject({ name: z.string(), mountPath: z.string() })),
  })
  .partial();

export const podTemplate = z.looseObject({
  metadata: metadata.optional(),
  spec: z.looseObject({
    containers: z.tuple([container], container),
    initContainers: z.array(container).optional(),
    volumes: z.array(named).optional(),
    serviceAccountName: z.string().optional(),
  }),
});

const servicePort = z.looseObject({ name: z.string().optional(), port: z.int(), protocol: z.string().optional() });

export const serviceTemplate = z.looseObject({
  metadata: metadata.optional(),
  spec: z
    .looseObject({ type: z.string(), ports: z.array(servicePort) })
    .partial()
    .optional(),
});

export type ContainerTemplate = z.infer<typeof container>;
export type EnvVar = z.infer<typeof named>;
export type PodTemplate = z.infer<typeof podTemplate>;
export type ServiceTemplate = z.infer<typeof serviceTemplate>;

/** Validates a field that the CRD does not describe. A null in it counts as absent, as it does in Kubernetes. */
export function parseKubernetesField<T>(schema: z.ZodType<T>, value: unknown, path: string): T {
  const parsed = schema.safeParse(withoutNulls(value));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const steps = (issue?.path ?? []).map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`));
  throw invalid(`${path}${steps.join("")}: ${issue?.message ?? ""}.`);
}

export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  const members = Object.entries(value).filter(([, member]) => member !== null);
  return Object.fromEntries(members.map(([key, member]) => [key, withoutNulls(member)]));
}

export function invalid(message: string): ReconcileError {
  return new ReconcileError("fatal", "ValidationFailed", message);
}

/** Returns the list at a path in a template that has not been validated, or an empty one. */
export function listAt(value: unknown, ...path: string[]): unknown[] {
  return [at(value, ...path) ?? []].flat();
}
