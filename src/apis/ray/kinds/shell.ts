/** Returns whether the container has an environment variable of that name. */
export type IsVariable = (name: string) => boolean;

const PLAIN = /^[\w@%+=:,./-]+$/;
const REFERENCE = /\$(?:(\w+)|\{(\w+)\}|\((\w+)\))/g;

/** Quotes text so that neither the kubelet nor bash changes it. */
export function quote(text: string): string {
  if (PLAIN.test(text)) return text;
  // The kubelet rewrites `$$` and `$(NAME)` even within quotes, so those are split across two quoted strings.
  return `'${text.replaceAll("'", `'\\''`).replace(/\$(?=[$(])/g, () => "$''")}'`;
}

/** Removes one layer of quotes. KubeRay hands values to bash as they are, so manifests often quote them. */
export function unquoted(value: string): string {
  const [, single, double] = /^(?:'([^']*)'|"((?:[^"\\]|\\.)*)")$/s.exec(value) ?? [];
  return single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? value;
}

/** Returns a value as one shell word, in which only references to the container's variables are expanded. */
export function shellWord(value: string, isVariable: IsVariable): string {
  const text = unquoted(value);
  if (text !== value && value.startsWith("'")) return quote(text);
  const pieces: string[] = [];
  let from = 0;
  for (const { 0: whole, 1: bare, 2: braced, 3: kubelet, index } of text.matchAll(REFERENCE)) {
    const name = bare ?? braced ?? kubelet ?? "";
    if (!isVariable(name)) continue;
    if (index > from) pieces.push(quote(text.slice(from, index)));
    pieces.push(`"$${name}"`);
    from = index + whole.length;
  }
  if (from < text.length || pieces.length === 0) pieces.push(quote(text.slice(from)));
  return pieces.join("");
}

/**
 * Returns whether a container's command runs a variable as a bare `$NAME`. The shell then splits its value at spaces and
 * leaves its quotes in, whereas `eval`, `sh -c` and the kubelet's `$(NAME)` all have the value parsed as code.
 */
export function runsUnparsed(words: string[], variable: string): boolean {
  const bare = new RegExp(`(?<!["'])\\$(?:${variable}\\b|\\{${variable}\\})`);
  const statements = words.flatMap((word) => word.split(/[;&|\n]/));
  return statements.some((statement) => {
    const at = statement.search(bare);
    return at >= 0 && !/\b(eval|echo|printf)\b|sh\s.*-\w*c\b/.test(statement.slice(0, at));
  });
}

/**
 * Returns a value as one word of a variable that is run unparsed, or `undefined` if a space in it cannot be avoided.
 * The kubelet expands the references, since no shell will.
 */
export function unparsedWord(value: string, isVariable: IsVariable): string | undefined {
  const text = withoutJsonSpaces(unquoted(value));
  if (/[ \t\n]/.test(text)) return undefined;
  const isLiteral = value.startsWith("'") && unquoted(value) !== value;
  return text.replace(new RegExp(`${REFERENCE.source}|\\$`, "g"), (whole) => {
    const name = whole.replace(/\W/g, "");
    return name && !isLiteral && isVariable(name) ? `$(${name})` : `$${whole}`;
  });
}

function withoutJsonSpaces(text: string): string {
  if (!/^\s*[[{]/.test(text)) return text;
  return text.replace(/"(?:[^"\\]|\\.)*"|\s+/g, (part) =>
    part.startsWith('"') ? part.replaceAll(" ", "\\u0020") : "",
  );
}
