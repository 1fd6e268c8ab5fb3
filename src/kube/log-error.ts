import type { Logger } from "pino";

/** Where Node's own errors quote the value that they were given, which may be a secret. */
const QUOTED_JSON = /(Unexpected token |").*is not valid JSON/s;
const QUOTED_ARGUMENT = / Received .*/s;

/**
 * An error as it may be logged: its message, and the frames of its stack. Its other properties are left out, since
 * those of an HTTP client's error hold the request.
 */
export function describeError(error: unknown): { message: string; stack?: string } {
  if (!(error instanceof Error)) return { message: String(error) };
  const said = String(error);
  const frames = (error.stack ?? "").replace(error.message, "").split("\n");
  return {
    message:
      "code" in error ? said.replace(QUOTED_ARGUMENT, "") : said.replace(QUOTED_JSON, "The text is not valid JSON"),
    stack: frames
      .filter((line) => line.startsWith("    at "))
      .map((line) => line.trim())
      .join("\n"),
  };
}

/** Logs an error that nothing expected, with its stack. `subject` names the object that it stopped. */
export function logError(log: Logger, subject: object, error: unknown, outcome = "Will try again"): void {
  const { message, stack } = describeError(error);
  log.error({ ...subject, stack }, `${outcome}: ${message}`);
}
