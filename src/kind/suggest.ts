import { distance } from "fastest-levenshtein";

/** Returns the known name of which `given` is most likely a misspelling, if any is near enough. */
export function nearest(
  given: string,
  known: Iterable<string>,
  most = Math.max(2, Math.floor(given.length / 4)),
): string | undefined {
  const ranked = [...known].map((name) => ({
    name,
    away: distance(name.toLowerCase(), given.slice(0, 300).toLowerCase()),
  }));
  const [best] = ranked.sort((a, b) => a.away - b.away);
  return best && best.away <= most ? best.name : undefined;
}

export function didYouMean(given: string, known: Iterable<string>): string {
  const name = nearest(given, known);
  return name === undefined ? "" : ` Did you mean ${name}?`;
}
