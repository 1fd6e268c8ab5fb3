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
  if (typeof node !== "object" || node === null) return [];
  return Object.entries(node).flatMap(([field, member]: [string, unknown]) => {
    if (!["secretKeyRef", "secretRef", "secret"].includes(field)) return selectorsIn(member);
    const { secretName, name = secretName, key } = (member ?? {}) as Record<string, unknown>;
    return name && typeof name === "string" ? [{ name, key: typeof key === "string" ? key : undefined }] : [];
  });
}
