import * as z from "zod";
import { at, stringsIn, textAt } from "../../../arm/json.ts";
import { fields } from "../../../arm/shape.ts";
import type { ExportRule, ObservedResource } from "../../../kind/azure-kind.ts";
import { all, andThen, type Resolvable } from "../../../kind/lookup.ts";
import type { CustomObject } from "../../../kind/object.ts";
import { block, textMap } from "../../../kind/schema-fields.ts";
import { type AsoSpec, operatorSpec, secretKey } from "./fields.ts";

/** An exportable is a value that `operatorSpec` can ask for by name. `read` gives `undefined` until there is one. */
export interface Exportable {
  description: string;
  read(observed: Required<ObservedResource>): Resolvable<string | undefined>;
}

export interface Exportables {
  secrets?: Record<string, Exportable>;
  configMaps?: Record<string, Exportable>;
}

export function property(description: string, ...path: string[]): Exportable {
  return { description, read: ({ actual }) => textAt(actual, ...path) };
}

export function operatorSpecWith(
  { secrets, configMaps }: Exportables,
  more: z.ZodRawShape = {},
): z.ZodType<AsoSpec["operatorSpec"]> {
  const destinations = (kind: string, values: Record<string, Exportable>): z.ZodType =>
    block(
      `Values to write to ${kind}s once the resource is ready.`,
      Object.fromEntries(
        Object.entries(values).map(([name, { description }]) => [name, destination.describe(description)]),
      ),
    ).optional();
  return operatorSpec
    .extend({
      ...more,
      ...(secrets && { secrets: destinations("Secret", secrets) }),
      ...(configMaps && { configMaps: destinations("ConfigMap", configMaps) }),
    })
    .describe(operatorSpec.description ?? "");
}

const destination = fields(
  {
    name: secretKey.shape.name.describe("The object to write to."),
    key: z.string().describe("The key to write it under."),
  },
  { labels: textMap("Labels to put on that object."), annotations: textMap("Annotations to put on that object.") },
);

/** Returns the exports that `operatorSpec` asks for. A secret is fetched from Azure only if it is named there. */
export function exportRules(
  { spec }: CustomObject<AsoSpec>,
  observed: Required<ObservedResource>,
  exportables: Exportables,
): Resolvable<ExportRule[]> {
  const { configMapExpressions = [], secretExpressions = [] } = spec.operatorSpec ?? {};
  const read = <T>(value: Exportable, wrap: (text: string) => T): Resolvable<T[]> =>
    andThen(value.read(observed), (text) => (text === undefined ? [] : [wrap(text)]));
  const named = (kind: ExportRule["kind"], field: keyof Exportables): Resolvable<ExportRule[]>[] =>
    Object.entries(exportables[field] ?? {}).map(([name, value]) => {
      const to = destination.safeParse(at(spec.operatorSpec, field, name)).data;
      return to ? read(value, (text) => ({ kind, ...to, text })) : [];
    });
  const mentioned = Object.entries(exportables.secrets ?? {})
    .filter(([name]) =>
      secretExpressions.some(({ value, labels, annotations }) =>
        stringsIn([value, labels ?? {}, annotations ?? {}]).some((text) => text.includes(name)),
      ),
    )
    .map(([name, value]) => read(value, (text) => [name, text] as const));
  const expressions = andThen(all(mentioned), (known): ExportRule[] => {
    const secrets = new Map(known.flat());
    return [
      ...configMapExpressions.map(({ value, ...to }) => ({ kind: "ConfigMap" as const, ...to, expression: value })),
      ...secretExpressions.map(({ value, ...to }) => ({ kind: "Secret" as const, ...to, expression: value, secrets })),
    ];
  });
  const lists = all([expressions, ...named("ConfigMap", "configMaps"), ...named("Secret", "secrets")]);
  return andThen(lists, (rules) => rules.flat());
}
