import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments } from "yaml";
import { isObject, type Json } from "../arm/json.ts";
import { KUBERNETES_YAML } from "../kinds/yaml.ts";
import type { Source } from "./files.ts";
import { errorAt, type Finding, type Manifest, manifestAt, type Path, type Position } from "./manifest.ts";

export interface Parsed {
  manifests: Manifest[];
  findings: Finding[];
}

const LIMITS = { depth: 100, aliases: 1000, bytes: 3 * 1024 * 1024 };
const TOO_DEEP = `This is nested more than ${LIMITS.depth} levels deep.`;

/** The objects in a file, as kubectl would find them. */
export function parseSource({ file, bytes }: Source): Parsed {
  // A lone CR ends a line in YAML, but not for this parser.
  const text = legacyHookDecode(bytes, "utf-8").replace(/\r(?!\n)/g, "\n");
  const lines = new LineCounter();
  for (const { index } of `\n${text}`.matchAll(/\n/g)) lines.addNewLine(index);
  const positionOf = (offset: number): Position => {
    const { line, col: column } = lines.linePos(offset);
    return { file, line, column };
  };
  const parsed: Parsed = { manifests: [], findings: [] };
  const fault = (offset: number, message: string): void =>
    void parsed.findings.push({ ...positionOf(offset), severity: "error", message });

  const unreadable = UNREADABLE.map(([pattern, message]) => ({ at: text.search(pattern), message })).find(
    ({ at }) => at >= 0,
  );
  if (unreadable) fault(unreadable.at, unreadable.message);
  const documents = (unreadable ? [] : topLevelParts(text)).flatMap(({ start, part }) =>
    parseAllDocuments(part, { ...KUBERNETES_YAML, prettyErrors: false }).map((document) => ({ start, document })),
  );
  for (const { start, document } of documents) {
    const [error] = document.errors;
    const offsetOf = (path: Path): number => start + offsetIn(document, path);
    try {
      if (error) fault(start + error.pos[0], `This is not YAML or JSON: ${error.message}.`);
      else collect(parsed, valueOf(document), (path) => positionOf(offsetOf(path)));
    } catch (thrown) {
      fault(offsetOf([]), (thrown as Error).message);
    }
  }
  return parsed;
}

/** What is refused before the parser sees it, which would be slow or would blame something else. */
const UNREADABLE: [RegExp, string][] = [
  [/[\uFFFD\0]/, "This is not UTF-8 text. Save the file as UTF-8."],
  [
    /^ *[\u00A0\u2007\u202F\u3000]\s*[-\w]+:\s/m,
    "This line is indented with a no-break or wide space. Use plain spaces.",
  ],
  [/^[A-Za-z]+:[\u00A0\u2007\u202F\u3000]/m, "This colon is followed by a no-break or wide space. Use a plain space."],
  [new RegExp(`(?:(?:[[{]|- |"?\\w{1,64}"?: ?[[{])\\s{0,8}){${LIMITS.depth + 1}}`), TOO_DEEP],
];

/** kubectl takes JSON objects one after another, with nothing between them, which YAML does not. */
function topLevelParts(text: string): { start: number; part: string }[] {
  const starts = [0];
  let depth = 0;
  for (const { 0: token, index } of /^\s*\{\s*"/.test(text) ? text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}]/g) : []) {
    if (token === "{") depth += 1;
    if (token === "}" && --depth === 0 && /^\s*\{/.test(text.slice(index + 1, index + 200))) starts.push(index + 1);
  }
  return starts.map((start, index) => ({ start, part: text.slice(start, starts[index + 1]) }));
}

/** A copy that shares nothing, however the document used aliases. */
function valueOf(document: Document): Json {
  let budget = LIMITS.bytes;
  const copy = (value: unknown, depth: number): Json => {
    if (depth > LIMITS.depth) throw new Error(TOO_DEEP);
    budget -= typeof value === "string" ? value.length + 2 : 2;
    if (budget < 0) throw new Error("This object is over 3 MiB, which is more than Kubernetes takes.");
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
    return isObject(value)
      ? Object.fromEntries(Object.entries(value).map(([key, member]) => [key, copy(member, depth + 1)]))
      : (value as Json);
  };
  const value = plainValue(document);
  // A List may be as large as its file.
  if (!isObject(value) || !Array.isArray(value.items)) return copy(value, 0);
  const items = value.items.map((item) => {
    budget = LIMITS.bytes;
    return copy(item, 0);
  });
  return { apiVersion: value.apiVersion, kind: value.kind, items };
}

function plainValue(document: Document): unknown {
  try {
    return document.toJS({ maxAliasCount: LIMITS.aliases });
  } catch (cause) {
    const { message } = cause as Error;
    if (cause instanceof RangeError) throw new Error(TOO_DEEP, { cause });
    throw new Error(
      message.includes("Excessive")
        ? `Its aliases expand more than ${LIMITS.aliases} times.`
        : `This is not YAML: ${message}.`,
      { cause },
    );
  }
}

function collect(parsed: Parsed, value: Json, locate: Manifest["locate"]): void {
  if (value === null) return;
  const manifest = { object: isObject(value) ? value : {}, locate };
  const { apiVersion, kind, items } = manifest.object;
  const lacking = Object.entries({ apiVersion, kind }).flatMap(([name, given]) =>
    typeof given === "string" && given ? [] : [name],
  );
  if (lacking.length > 0)
    parsed.findings.push(errorAt(manifest, [], `This is not a Kubernetes object: it needs ${lacking.join(" and ")}.`));
  else if (!Array.isArray(items)) parsed.manifests.push(manifest);
  else
    items.forEach((item, index) =>
      collect(parsed, item, (path) => manifestAt(manifest, ["items", index], {}).locate(path)),
    );
}

/** The start of a field's key, or of a list's item. */
function offsetIn(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    const found = childOf(document, node, step);
    if (!found) break;
    offset = (isNode(found.key) ? found.key.range?.[0] : undefined) ?? offset;
    node = found.value;
  }
  return offset;
}

function childOf(
  document: Document,
  given: unknown,
  step: string | number,
): { key: unknown; value: unknown } | undefined {
  const node = isAlias(given) ? given.resolve(document) : given;
  if (isSeq(node) && typeof step === "number") return { key: node.items[step], value: node.items[step] };
  if (!isMap(node)) return undefined;
  const named = (name: string): { key: unknown; value: unknown } | undefined =>
    node.items.findLast(({ key }) => isScalar(key) && (key.source === name || String(key.value) === name));
  const merged = named("<<")?.value;
  return (
    named(String(step)) ??
    (isSeq(merged) ? merged.items : [merged]).map((each) => childOf(document, each, step)).find(Boolean)
  );
}
