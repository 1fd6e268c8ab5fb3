import { at } from "../../../arm/json.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import type { ClusterSpec } from "./cluster-spec.ts";
import { podTemplate, withoutNulls } from "./kubernetes.ts";
import { typeFaults, unknownFields } from "./open-fields.ts";
import { networkPolicy, tlsOptions } from "./security-spec.ts";
import { isAtLeast, isVersion } from "./version.ts";

/** Returns an error if the cluster's pods would run with less protection than its spec asks for. */
export function unmetSecurity(spec: ClusterSpec, path = "spec"): ReconcileError | undefined {
  const faults = [...unreadableFields(spec, path), ...authFaults(spec, path)];
  if (faults.length === 0) return undefined;
  return new ReconcileError("fatal", "SecurityNotSupported", `${faults.join(" ")} Until then no pod is made.`);
}

/** The CRD keeps the unknown members of these fields, because one that was dropped could be a misspelt restriction. */
function* unreadableFields(spec: ClusterSpec, path: string): Generator<string> {
  for (const [field, schema] of Object.entries({ tlsOptions, networkPolicy })) {
    const [value, place] = [at(spec, field), `${path}.${field}`];
    for (const unknown of unknownFields(schema, value, place))
      yield `${unknown} is not a known field, and may be a misspelt one. Correct it, or take it out.`;
    yield* typeFaults(schema, value, place);
  }
}

function* authFaults(spec: ClusterSpec, path: string): Generator<string> {
  const { mode, secretName, enableK8sTokenAuth } = spec.authOptions ?? {};
  if (mode !== "token") {
    if (enableK8sTokenAuth || (secretName && mode === undefined))
      yield `${path}.authOptions does not have mode token, so Ray would ask nobody for a token. Set mode to token.`;
    return;
  }
  if (enableK8sTokenAuth && secretName)
    yield `${path}.authOptions.secretName has no effect beside enableK8sTokenAuth. Take one of them out.`;
  const [field, minor] = enableK8sTokenAuth ? ["enableK8sTokenAuth", 55] : ["mode", 52];
  if (isVersion(spec.rayVersion) && !isAtLeast(spec.rayVersion, 2, minor))
    yield `${path}.authOptions.${field} needs Ray 2.${minor} or later, and an earlier Ray ignores it. Use a later image, and set rayVersion to match.`;
  if ([spec.headGroupSpec, ...(spec.workerGroupSpecs ?? [])].some(({ template }) => turnsAuthOff(template)))
    yield `${path}.authOptions.mode is token, and a pod template sets RAY_AUTH_MODE to something else. Take that variable out.`;
}

/** A variable in the template takes precedence over the one that the operator adds. */
function turnsAuthOff(template: unknown): boolean {
  const { env = [] } = podTemplate.safeParse(withoutNulls(template)).data?.spec.containers[0] ?? {};
  return env.some(
    ({ name, value }) => name === "RAY_AUTH_MODE" && typeof value === "string" && value.toLowerCase() !== "token",
  );
}
