import type { DialectSettings, ExportedObject } from "../../../kind/azure-kind.ts";
import { andThen, type Resolvable } from "../../../kind/lookup.ts";
import { fatalError } from "../../../kind/reconcile-error.ts";
import type { Managed } from "./spec.ts";

const SECRET_TYPE = "connection.crossplane.io/v1alpha1";

/** Upstream adds these keys to those of Terraform's state, and gives them no prefix. */
const ADDED_KEY = /^kubeconfig(\.|$)/;

/** Connection details are keyed by their names in Terraform's state. One that is `undefined` is left out. */
export type ConnectionDetails = Record<string, string | undefined>;

/** Returns the Secrets that an object asks for. The details are looked up only if it asks for any. */
export function connectionSecrets(
  { spec: { writeConnectionSecretToRef: direct, publishConnectionDetailsTo: published } }: Managed,
  details: () => Resolvable<ConnectionDetails>,
  { operatorNamespace }: DialectSettings,
): Resolvable<ExportedObject[]> {
  const store = published?.configRef?.name ?? "default";
  if (store !== "default") {
    const cure = "Take configRef out to get a Secret in the operator's namespace.";
    throw fatalError(`publishConnectionDetailsTo names the store ${store}, and Slipway has none. ${cure}`);
  }
  const destinations = [
    direct,
    published && { ...published.metadata, name: published.name, namespace: operatorNamespace },
  ].filter((destination) => destination !== undefined);
  if (destinations.length === 0) return [];
  return andThen(details(), (known) => {
    const entries = Object.entries(known).flatMap(([name, value]): [string, string][] =>
      value === undefined ? [] : [[ADDED_KEY.test(name) ? name : `attribute.${name}`, value]],
    );
    return destinations.map((destination) => ({
      kind: "Secret",
      type: SECRET_TYPE,
      controlled: true,
      ...destination,
      data: Object.fromEntries(entries),
    }));
  });
}
