export interface LogLine {
  source: string;
  /** This is the kubelet's timestamp, with all nine decimals, or empty if the line has none. */
  time: string;
  text: string;
}

export const MOST_LINES = 200_000;

const LINE = /^([^\t]*)\t(?:(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)) )?(.*)$/s;
const COLOUR = /\p{Cc}\[[\d;]*[A-Za-z]|\r/gu;

export function parseLine(line: string): LogLine {
  const [, source = "", time = "", text = ""] = LINE.exec(line) ?? [];
  return { source, time, text: text.replace(COLOUR, "") };
}

/** Each container's log arrives by itself, so the lines are put in the order of their times. The oldest are dropped. */
export function withLines(lines: LogLine[], added: LogLine[]): LogLine[] {
  const all = lines.concat(added);
  const isInOrder = added.every(({ time }, index) => time >= (all[lines.length + index - 1]?.time ?? ""));
  if (!isInOrder) all.sort((a, b) => Number(a.time > b.time) - Number(a.time < b.time));
  return all.length > MOST_LINES ? all.slice(-MOST_LINES) : all;
}

/** Returns a pattern that finds a text in any case, and keeps it when it splits a line. */
export function patternFor(text: string): RegExp {
  return new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
}
