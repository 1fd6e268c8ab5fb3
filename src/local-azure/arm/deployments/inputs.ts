import * as z from "zod";
import { badRequest } from "../../../arm/errors.ts";
import type { Json, JsonObject } from "../../../arm/json.ts";
import { invalid, LIMITS } from "./errors.ts";
import type { DeploymentScope } from "./ids.ts";
import { anyCase, json, jsonObject, read, unsupported } from "./template.ts";

/** Maps each enclosing copy loop's lower-case name to its index. The key "" is the resource's or output's own loop. */
export type CopyIndices = Record<string, number>;

/** A deployment passes this to one that is nested in it. No client can send it. */
export interface Nesting {
  depth: number;
  /** These are the secure values of the enclosing deployments, which errors must not reveal. */
  secrets: string[];
  /** When the expression evaluation scope is outer, expressions use this deployment's parameters and variables. */
  outer?: { inputs: DeploymentInputs; loops: CopyIndices };
}

/** Says where, when and by whom a deployment was requested. */
export interface DeploymentContext {
  target: DeploymentScope;
  name: string;
  /** This is the local Azure's URL, as the client wrote it. */
  origin: string;
  tenant: string;
  /** This is the object id of the principal that signed in. */
  deployer: string;
  /** `resourceGroup()` returns this. It is absent for a deployment to a subscription. */
  group?: JsonObject;
  correlationId: string;
  startTime: string;
  nesting?: Nesting;
}

/** Holds everything that decides what a deployment does. It is stored, so that a restart arrives at the same plan. */
export interface DeploymentInputs extends DeploymentContext {
  location?: string;
  tags?: Record<string, string>;
  mode: "Incremental" | "Complete";
  /** Preflight has each resource's provider validate it, unless the validationLevel is Template. */
  asksServices: boolean;
  template: JsonObject;
  parameters: JsonObject;
}

const enumInAnyCase = <const Words extends string[]>(...words: Words): z.ZodType<Words[number]> =>
  z.preprocess((sent) => words.find((known) => known.toLowerCase() === String(sent).toLowerCase()), z.enum(words));

const secretReference = z.object({
  keyVault: anyCase(z.object({ id: z.string() })),
  secretName: z.string(),
  secretVersion: z.string().optional(),
});

/** Returns the value of the vault's secret that a parameter refers to, or throws an ArmError. */
export type SecretReader = (reference: z.infer<typeof secretReference>) => string;

const parameter = z.object({
  value: json.optional(),
  reference: anyCase(secretReference).optional(),
  expression: unsupported("The local Azure takes no external inputs. Give a value"),
  copy: unsupported("It belongs in a template. Give a value"),
});

const properties = z.strictObject({
  templateLink: unsupported("The local Azure fetches no templates. Put the template itself under `template`"),
  parametersLink: unsupported("The local Azure fetches no parameters. Put them under `parameters`"),
  onErrorDeployment: unsupported("The local Azure does not roll back. Leave it out"),
  mode: enumInAnyCase("Incremental", "Complete"),
  template: jsonObject,
  parameters: z.record(z.string(), anyCase(parameter)).default({}),
  expressionEvaluationOptions: anyCase(
    z.object({ scope: enumInAnyCase("Inner", "Outer", "NotSpecified").optional() }),
  ).optional(),
  validationLevel: enumInAnyCase("Template", "Provider", "ProviderNoRbac").optional(),
  debugSetting: z
    .object({
      detailLevel: z
        .string()
        .regex(/^(none)?$/i, "Bodies are never recorded. Leave it out")
        .nullish(),
    })
    .optional(),
});

const bodySchema = anyCase(
  z.object({
    location: z.string().optional(),
    tags: z.record(z.string(), z.string()).optional(),
    properties: anyCase(properties),
  }),
);

/** Reads the body of a PUT or a validate request. Throws an ArmError if it is not valid. */
export function readInputs(
  body: Json | undefined,
  context: DeploymentContext,
  readSecret: SecretReader,
): DeploymentInputs {
  const { name, target, nesting } = context;
  const where = `Deployment "${name}"`;
  const { location, tags, properties } = read(bodySchema, body, where, "InvalidRequestContent");
  const { mode, template } = properties;
  if (!/^[\w.()-]{1,64}$/.test(name))
    throw badRequest("InvalidDeployment", `${where} needs a name of up to 64 letters, digits and _ - . ( ) alone.`);
  if (target.resourceGroup === undefined && !location)
    throw badRequest("InvalidDeployment", `${where} is to a subscription, so it needs a location.`, "location");
  if (mode === "Complete" && (target.resourceGroup === undefined || nesting))
    throw badRequest("InvalidDeploymentMode", `${where} must be Incremental: it is nested, or to a subscription.`);
  if ((nesting?.depth ?? 0) > LIMITS.depth)
    throw invalid(where, `is nested more than ${LIMITS.depth} deep. Flatten the modules.`);
  const values = Object.entries(properties.parameters).map(
    ([key, { value, reference }]) => [key, reference ? readSecret(reference) : (value ?? null)] as const,
  );
  const asksServices = properties.validationLevel !== "Template";
  return { ...context, location, tags, mode, asksServices, template, parameters: Object.fromEntries(values) };
}
