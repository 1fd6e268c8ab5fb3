import { isObject, textAt } from "../arm/json.ts";

/** Without a key, it stands for the whole Secret. */
interface SecretSelector {
  name: string;
  key?: string;
}

/** Returns the values that the pod specs inside `spec` take from Secrets. */
export async function secretValuesOf(
  spec: unknown,
  read: (name: string) => Promise<{ data?: Record<string, string> } | undefined>,
): Promise<string[]> {
  const selectors = selectorsIn(spec);
  const values = [...new Set(selectors.map(({ name }) => name))].map(async (name) => {
    const secret = await read(name);
    return Object.entries(secret?.data ?? {})
      .filter(([key]) => selectors.some((selector) => selector.name === name && (selector.key ?? key) === key))
      .map(([, value]) => Buffer.from(value, "base64").toString());
  });
  return (await Promise.all(values)).flat();
}

/** Finds a variable's `secretKeyRef`, the `secretRef` of `envFrom`, and the `secret` of a volume or a projection. */
function selectorsIn(node: unknown): SecretSelector[] {
  if (Array.isArray(node)) return node.flatMap(selectorsIn);
  if (!isObject(node)) return [];
  return Object.entries(node).flatMap(([field, member]) => {
    if (!["secretKeyRef", "secretRef", "secret"].includes(field)) return selectorsIn(member);
    const name = textAt(member, "name") ?? textAt(member, "secretName");
    return name ? [{ name, key: textAt(member, "key") }] : [];
  });
}
