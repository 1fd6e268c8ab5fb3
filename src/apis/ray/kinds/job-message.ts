import { type JsonObject, objectOrEmpty } from "../../../arm/json.ts";
import { withoutSecrets } from "./secret-values.ts";

const KEPT = { lines: 10, characters: 2000, ofFirstLine: 300 };

/** Returns the values of a runtime env's variables, any of which may be a secret. */
export function variablesOf(runtimeEnv: JsonObject | undefined): string[] {
  return Object.values(objectOrEmpty(runtimeEnv?.env_vars)).map((value) =>
    typeof value === "string" ? value : JSON.stringify(value),
  );
}

/** Returns the first line of Ray's message and its last lines, without `secrets` or the credentials in any URL. */
export function briefMessage(message: string, secrets: string[]): string {
  const [first = "", ...others] = withoutSecrets(message, secrets)
    .split("\n")
    .map((line) => line.replace(/[^\P{Cc}\t]/gu, "").trimEnd())
    .filter(Boolean);
  if (others.length === 0) return first.slice(0, KEPT.characters);
  const heading = first.replace(/, last available logs.*/, ". Its last lines:").slice(0, KEPT.ofFirstLine);
  return `${heading}\n${others.slice(-KEPT.lines).join("\n").slice(-KEPT.characters)}`;
}
