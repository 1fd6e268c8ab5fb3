import JSON5 from "json5";
import type { Json } from "./json.ts";

/** Comments are matched so that a quote in one opens no string. What is never closed runs to the end, in one pass. */
const STRING_OR_COMMENT = /"[^"\\]*(?:\\[^][^"\\]*)*"?|'[^'\\]*(?:\\[^][^'\\]*)*'?|\/\/.*|\/\*[^]*?(?:\*\/|$)/g;

/**
 * Reads what ARM takes for JSON in a template: with comments, unquoted keys and line breaks inside strings.
 * Its error gives the place and quotes nothing, for the text may hold a secret.
 */
export function parseNearJson(text: string): Json {
  // JSON5 has all but the line breaks. Each is escaped and then continued, which keeps the line numbers true.
  const escaped = text
    .replace(/^\uFEFF/, "")
    .replaceAll("\r\n", "\n")
    .replace(STRING_OR_COMMENT, (token) => (token.startsWith("/") ? token : token.replaceAll("\n", "\\n\\\n")));
  try {
    return JSON5.parse<Json>(escaped);
  } catch (cause) {
    const { lineNumber = 0, columnNumber = 0 } = cause as { lineNumber?: number; columnNumber?: number };
    throw new SyntaxError(`it stops being JSON at line ${lineNumber}, column ${columnNumber}`, { cause });
  }
}
