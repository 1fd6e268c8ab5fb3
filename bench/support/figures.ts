/** A figure is one measured quantity, with a sample from each run. */
export interface Figure {
  label: string;
  unit: "s" | "ms" | "MiB" | "";
  samples: number[];
  peer?: { name: string; samples: number[] };
  /** The aim caps the median, as a share of the peer's or outright. A limit of 0 must hold in every run. */
  aim?: { ratio: number } | { limit: number };
}

export function median(samples: number[]): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

function ratioOf({ samples, peer }: Figure): number {
  return median(samples) / median(peer?.samples ?? []);
}

/** Returns `undefined` for a figure that has no aim. */
export function meetsAim(figure: Figure): boolean | undefined {
  const { aim, samples } = figure;
  if (!aim) return undefined;
  if ("ratio" in aim) return ratioOf(figure) <= aim.ratio;
  return median(samples) <= aim.limit && (aim.limit > 0 || samples.every((sample) => sample === 0));
}

export function describe(figure: Figure): string {
  const { label, unit, samples, peer, aim } = figure;
  const parts = [`${label}: ${summary(samples, unit)}`];
  if (peer) parts.push(`${peer.name}: ${summary(peer.samples, unit)}`);
  if (Number.isFinite(ratioOf(figure))) parts.push(`ratio ${ratioOf(figure).toFixed(2)}`);
  if (aim) parts.push(`aim ≤ ${"ratio" in aim ? aim.ratio : aim.limit}`);
  const verdict = aim ? (meetsAim(figure) ? "met" : "MISSED") : "";
  return `  ${verdict.padEnd(8)}${parts.join("; ")}`;
}

function summary(samples: number[], unit: Figure["unit"]): string {
  const shown = (value: number): string => value.toFixed(unit === "s" ? (value < 10 ? 2 : 1) : 0);
  const [least, most] = [shown(Math.min(...samples)), shown(Math.max(...samples))];
  return `${shown(median(samples))}${unit && ` ${unit}`}${least === most ? "" : ` (${least} to ${most})`}`;
}
