import { isObject, type Json, mapMembers } from "../../arm/json.ts";

/** A parameters file of the Azure Developer CLI (azd) takes its values from these. */
export interface Variables {
  env: Record<string, string | undefined>;
  /** Returns the password for `$(secretOrRandomPassword VAULT SECRET)`, or nothing if there is no safe one. */
  passwordFor: (secret: string) => string | undefined;
}

export interface Substitution {
  value: Json;
  /** This is false if the value has no variable in it. */
  changed: boolean;
  /** These variables have neither a value nor a default. */
  unset: string[];
}

/** A default may itself name variables, which have no variables in their own defaults. */
const REFERENCE =
  /\$\$(?=\{)|\$\(secretOrRandomPassword([^)]*)\)|\$\{([A-Za-z_]\w*)(?:(:?[=-])((?:\$\{[^{}]*\}|[^}])*))?\}/g;

/** Replaces `${NAME}` and `${NAME=default}` in each string of a parameter's value. `$${` stands for `${`. */
export function substitute(parameter: string, value: Json, { env, passwordFor }: Variables): Substitution {
  const result: Substitution = { value, changed: false, unset: [] };
  const replace = (reference: string, ...[command, name, operator, fallback]: (string | undefined)[]): string => {
    result.changed = true;
    if (reference === "$$") return "$";
    if (name === undefined)
      return passwordFor(command?.trim().split(/\s+/).at(-1) || parameter) ?? needsPassword(parameter);
    const given = Object.hasOwn(env, name) ? env[name] : undefined;
    if (given === undefined && operator === undefined) result.unset.push(name);
    return given || (fallback ?? "").replace(REFERENCE, replace);
  };
  const walk = (part: Json): Json => {
    if (typeof part === "string") return part.replace(REFERENCE, replace);
    if (Array.isArray(part)) return part.map(walk);
    return isObject(part) ? mapMembers(part, walk) : part;
  };
  const substituted = walk(value);
  return { ...result, value: substituted };
}

function needsPassword(parameter: string): never {
  throw new Error(
    `Parameter "${parameter}" asks azd for a password, which Slipway makes up only for the local Azure. Give it with -p.`,
  );
}
