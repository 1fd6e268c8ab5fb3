const HIDDEN = "[hidden]";
/** Hiding shorter values, such as 1 or true, would only garble the message. */
const SHORTEST_SECRET = 5;
/** The head chooses a message's length, so only this much of its start and of its end is searched. */
export const LONGEST_READ = 50_000;
/** Each secret costs one search of the message at every poll, so with more than this the message is not shown. */
const MOST_SECRETS = 5000;

/** Returns the texts that must not reach a status: each line of each value, as it is and as JSON escapes it. */
export function secretsOf(values: string[]): string[] {
  const secrets = [...new Set(values.join("\n").split("\n"))]
    .flatMap((line) => [line.trim(), JSON.stringify(line.trim()).slice(1, -1)])
    .filter((line) => line.length >= SHORTEST_SECRET && line !== "false");
  return [...new Set(secrets)];
}

/**
 * Returns a message of Ray's without `secrets` or the credentials in any URL. Call it before the message is shortened,
 * because a part of a secret would no longer be found.
 */
export function withoutSecrets(message: string, secrets: string[]): string {
  if (secrets.length > MOST_SECRETS)
    return "Ray's message is left out, because the Secrets and env_vars have too many lines to hide.";
  const read =
    message.length > 2 * LONGEST_READ ? `${message.slice(0, LONGEST_READ)}\n${message.slice(-LONGEST_READ)}` : message;
  return hide(read.replace(/\p{Cc}\[[\d;]*m/gu, ""), secrets).replace(/:\/\/[^\s'"]+/g, (url) =>
    url.replace(/^:\/\/[^/]*@/, `://${HIDDEN}@`).replace(/\?.*/, `?${HIDDEN}`),
  );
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
