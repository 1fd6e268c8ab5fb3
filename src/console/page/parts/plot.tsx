import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { clock } from "./time.tsx";

interface PlotProps {
  /** This says in words what the plot shows, for whoever cannot see it. */
  label: string;
  /** The times are in seconds. */
  times: number[];
  series: { label: string; values: (number | null)[] }[];
  /** The axis reaches at least this value. */
  top: number;
  unit?: string;
  stepped?: boolean;
}

/** These stand out on both the light and the dark background. */
const COLOURS = ["#2f81f7", "#d9730d", "#12a594", "#a371f7", "#e5508f", "#8b949e"];
const DASHES = [[], [8, 4], [2, 3]];
const HEIGHT = 170;

export function Plot({ label, times, series, top, unit = "", stepped }: PlotProps): VNode {
  const [box, plot] = [useRef<HTMLDivElement>(null), useRef<uPlot | undefined>(undefined)];
  const data: uPlot.AlignedData = [times, ...series.map(({ values }) => values)];
  useEffect(() => {
    const element = box.current;
    if (!element) return undefined;
    const line = { stroke: "#8884", width: 1 };
    const axis = {
      stroke: () => getComputedStyle(element).color,
      grid: line,
      ticks: line,
      font: "11px system-ui, sans-serif",
    };
    const options: uPlot.Options = {
      width: element.clientWidth,
      height: HEIGHT,
      cursor: { drag: { x: false }, y: false },
      legend: { live: false },
      padding: [10, 28, 0, 0],
      scales: { y: { range: (_plot, _least, most) => [0, Math.max(top, most) * 1.05] } },
      axes: [
        { ...axis, size: 30, space: 90, values: (_plot, ticks) => ticks.map((tick) => clock(tick * 1000)) },
        {
          ...axis,
          size: 48,
          incrs: [1, 2, 5, 10, 25, 50, 100],
          values: (_plot, ticks) => ticks.map((tick) => `${tick}${unit}`),
        },
      ],
      series: [
        {},
        ...series.map((each, index) => ({
          label: each.label,
          stroke: COLOURS[index % COLOURS.length],
          dash: DASHES[index % DASHES.length],
          width: 2,
          points: { show: false },
          paths: stepped ? uPlot.paths.stepped?.({ align: 1 }) : undefined,
        })),
      ],
    };
    const made = (plot.current = new uPlot(options, data, element));
    const resize = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    resize.observe(element);
    return () => {
      resize.disconnect();
      made.destroy();
    };
  }, [series.map((each) => each.label).join()]);
  useEffect(() => plot.current?.setData(data));
  return <div ref={box} class="plot" role="img" aria-label={label} />;
}
