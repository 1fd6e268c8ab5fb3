import { type JsonObject, objectOrEmpty } from "../../../arm/json.ts";

const HIDDEN = "[hidden]";
/** Hiding shorter values, such as 1 or true, would only garble the message. */
const SHORTEST_SECRET = 5;
const KEPT = { lines: 10, characters: 2000, ofFirstLine: 300 };
/** The head chooses a message's length, so only this much of its start and of its end is searched. */
const LONGEST_READ = 50_000;
/** Each secret costs one search of the message at every poll, so with more than this the message is not shown. */
const MOST_SECRETS = 5000;

/** Returns the texts that must not reach a status: the token, and each line of each variable in the runtime env. */
export function secretsOf(runtimeEnv: JsonObject | undefined, token: string | undefined): string[] {
  const values = Object.values(objectOrEmpty(runtimeEnv?.env_vars)).map((value) =>
    typeof value === "string" ? value : JSON.stringify(value),
  );
  const lines = new Set([token ?? "", ...values].join("\n").split("\n"));
  const secrets = [...lines]
    .flatMap((line) => [line.trim(), JSON.stringify(line.trim()).slice(1, -1)])
    .filter((line) => line.length >= SHORTEST_SECRET && line !== "false");
  return [...new Set(secrets)];
}

/** Every secret is looked for in the text as it was, so that none is missed for overlapping another. */
function hide(text: string, secrets: string[]): string {
  const isSecret = Buffer.alloc(text.length);
  for (const secret of secrets)
    for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length))
      isSecret.fill(1, at, at + secret.length);
  const shown = (character: string, at: number): string => {
    if (!isSecret[at]) return character;
    return isSecret[at - 1] ? "" : HIDDEN;
  };
  return text.split("").map(shown).join("");
}

/** Returns the first line of Ray's message and its last lines, without `secrets` or the credentials in any URL. */
export function briefMessage(message: string, secrets: string[]): string {
  if (secrets.length > MOST_SECRETS) return "Ray's message is left out, because env_vars has too many lines to hide.";
  const read =
    message.length > 2 * LONGEST_READ ? `${message.slice(0, LONGEST_READ)}\n${message.slice(-LONGEST_READ)}` : message;
  // Secrets are hidden before anything is cut, because a part of one would no longer be found.
  const [first = "", ...others] = hide(read.replace(/\p{Cc}\[[\d;]*m/gu, ""), secrets)
    .replace(/:\/\/[^\s'"]+/g, (url) => url.replace(/^:\/\/[^/]*@/, `://${HIDDEN}@`).replace(/\?.*/, `?${HIDDEN}`))
    .split("\n")
    .map((line) => line.replace(/[^\P{Cc}\t]/gu, "").trimEnd())
    .filter(Boolean);
  if (others.length === 0) return first.slice(0, KEPT.characters);
  const heading = first.replace(/, last available logs.*/, ". Its last lines:").slice(0, KEPT.ofFirstLine);
  return `${heading}\n${others.slice(-KEPT.lines).join("\n").slice(-KEPT.characters)}`;
}
