import { type JsonObject, objectOrEmpty } from "../../../arm/json.ts";

const HIDDEN = "[hidden]";
/** Hiding shorter values, such as 1 or true, would only garble the message. */
const SHORTEST_SECRET = 5;
const KEPT = { lines: 10, characters: 2000, ofFirstLine: 300 };
/** The head chooses a message's length, so only this much of its start and of its end is searched. */
const LONGEST_READ = 50_000;

/** Returns the texts that must not reach a status: the token, and each line of each variable in the runtime env. */
export function secretsOf(runtimeEnv: JsonObject | undefined, token: string | undefined): string[] {
  const values = Object.values(objectOrEmpty(runtimeEnv?.env_vars)).map((value) =>
    typeof value === "string" ? value : JSON.stringify(value),
  );
  return [token ?? "", ...values]
    .flatMap((value) => value.split("\n"))
    .flatMap((line) => [line.trim(), JSON.stringify(line.trim()).slice(1, -1)])
    .filter((line) => line.length >= SHORTEST_SECRET && line !== "false")
    .sort((a, b) => b.length - a.length);
}

/** Returns the first line of Ray's message and its last lines, without `secrets` or the credentials in any URL. */
export function briefMessage(message: string, secrets: string[]): string {
  const read =
    message.length > 2 * LONGEST_READ ? `${message.slice(0, LONGEST_READ)}\n${message.slice(-LONGEST_READ)}` : message;
  // Secrets are hidden before anything is cut, because a part of one would no longer be found.
  const [first = "", ...others] = secrets
    .reduce((text, secret) => text.replaceAll(secret, HIDDEN), read.replace(/\p{Cc}\[[\d;]*m/gu, ""))
    .replace(/:\/\/[^\s'"]+/g, (url) => url.replace(/^:\/\/[^/]*@/, `://${HIDDEN}@`).replace(/\?.*/, `?${HIDDEN}`))
    .split("\n")
    .map((line) => line.replace(/[^\P{Cc}\t]/gu, "").trimEnd())
    .filter(Boolean);
  if (others.length === 0) return first.slice(0, KEPT.characters);
  const heading = first.replace(/, last available logs.*/, ". Its last lines:").slice(0, KEPT.ofFirstLine);
  return `${heading}\n${others.slice(-KEPT.lines).join("\n").slice(-KEPT.characters)}`;
}
