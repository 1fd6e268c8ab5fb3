import { type Faults, when } from "./fault.ts";

const LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const SUBDOMAIN = new RegExp(`^(?=.{1,253}$)${LABEL}(\\.${LABEL})*$`);
const LABEL_VALUE = /^(?=.{1,63}$)[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$/;

/** These are the forms of names in k8s.io/apimachinery's package `validation`. */
const FORMS = {
  dnsLabel: [
    new RegExp(`^(?=.{1,63}$)${LABEL}$`),
    "at most 63 lower-case letters, digits and hyphens, with no hyphen at either end",
  ],
  subdomain: [SUBDOMAIN, "lower-case letters, digits, hyphens and dots, with a letter or digit at each end"],
  service: [
    new RegExp(`^(?=[a-z].{0,62}$)${LABEL}$`),
    "at most 63 lower-case letters, digits and hyphens, beginning with a letter and not ending with a hyphen",
  ],
  port: [
    /^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*$/,
    "at most 15 lower-case letters, digits and single hyphens, with at least one letter",
  ],
  labelValue: [
    LABEL_VALUE,
    "at most 63 letters, digits, hyphens, underscores and dots, with a letter or digit at each end",
  ],
} satisfies Record<string, [RegExp, string]>;

export type NameForm = keyof typeof FORMS;

export function hasForm(name: string, form: NameForm): boolean {
  return FORMS[form][0].test(name);
}

/** An absent or empty name passes. */
export function nameFaults(name: string | undefined, field: string, form: NameForm): Faults {
  return when(name && !hasForm(name, form), field, `is "${name ?? ""}". Use ${FORMS[form][1]}.`);
}

export function isQualifiedName(key: string): boolean {
  const [name = "", prefix, ...more] = key.split("/").reverse();
  return more.length === 0 && LABEL_VALUE.test(name) && (prefix === undefined || SUBDOMAIN.test(prefix));
}

function keyFaults(key: string, field: string, valid = isQualifiedName(key)): Faults {
  return when(
    !valid,
    field,
    `has the key "${key}". Use an optional DNS name and slash, and then ${FORMS.labelValue[1]}.`,
  );
}

export function* labelFaults(labels: Record<string, string> | undefined, field: string): Faults {
  for (const [key, value] of Object.entries(labels ?? {})) {
    yield* keyFaults(key, field);
    yield* nameFaults(value, `${field}[${key}]`, "labelValue");
  }
}

export interface Metadata {
  name?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

export function* metadataFaults({ labels, annotations = {} }: Metadata = {}): Faults {
  yield* labelFaults(labels, "metadata.labels");
  for (const key of Object.keys(annotations))
    yield* keyFaults(key, "metadata.annotations", isQualifiedName(key.toLowerCase()));
}

/** A port may be given by its number or by its name. */
export function portFaults(port: number | string | undefined, field: string): Faults {
  if (port && typeof port === "string") return nameFaults(port, field, "port");
  return when(!port || Number(port) < 1 || Number(port) > 65_535, field, "must be a port, from 1 to 65535.");
}
