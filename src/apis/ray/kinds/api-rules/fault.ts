/** A Fault is one reason for which the API server would refuse an object. */
export interface Fault {
  /** This is the path within the object, such as `spec.containers[0].image`. */
  field: string;
  /** This ends a sentence that the field begins. It quotes no value that could be a secret. */
  problem: string;
}

export type Faults = Generator<Fault>;

export function* when(holds: unknown, field: string, problem: string): Faults {
  if (holds) yield { field, problem };
}

/** Finds the faults of each item of a list, which is at `field`. */
export function* eachOf<T>(list: T[] | undefined, field: string, find: (item: T, field: string) => Faults): Faults {
  for (const [index, item] of (list ?? []).entries()) yield* find(item, `${field}[${index}]`);
}

/** An empty value passes, because Kubernetes gives it the default. */
export function oneOf(value: string | undefined, field: string, allowed: string[]): Faults {
  return when(value && !allowed.includes(value), field, `is "${value ?? ""}". Use one of ${allowed.join(", ")}.`);
}

export function required(value: unknown, field: string): Faults {
  return when(!value, field, "is missing. Add it.");
}

/** Finds each item whose `member` an earlier item has too. */
export function* repeats<T>(list: T[] | undefined, field: string, member: keyof T & string): Faults {
  const seen = new Set<unknown>();
  for (const [index, item] of (list ?? []).entries()) {
    const value = item[member];
    yield* when(value && seen.has(value), `${field}[${index}].${member}`, `repeats "${String(value)}". Use it once.`);
    seen.add(value);
  }
}

export function exactlyOne(value: object, field: string, members: string[]): Faults {
  const given = members.filter((member) => member in value);
  return when(given.length !== 1, field, `must have exactly one of ${members.join(", ")}.`);
}
