import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Line } from "../outline.ts";
import { StateIcon } from "../parts/badge.tsx";
import { shortKind } from "../parts/links.tsx";

const BOX = { width: 232, height: 46 };
const PITCH = { x: 304, y: 58 };
const MARGIN = 16;

interface Place {
  x: number;
  y: number;
}

/** An owner stands left of what it owns, level with the first of those. */
function placesOf(lines: Line[]): Map<string, Place> {
  let row = -1;
  return new Map(
    lines.map(({ resource, depth }, index) => {
      if (depth <= (lines[index - 1]?.depth ?? 0)) row += 1;
      return [resource.path, { x: MARGIN + depth * PITCH.x, y: MARGIN + row * PITCH.y }];
    }),
  );
}

function ownerEdge(from: Place, to: Place): string {
  const [start, middle] = [from.x + BOX.width, BOX.height / 2];
  return `M${start} ${from.y + middle}H${to.x - 24}V${to.y + middle}H${to.x}`;
}

/** A reference leaves and arrives on the right, and bulges further the longer it is, so that two seldom overlap. */
function referenceEdge(from: Place, to: Place): string {
  const [x1, y1, x2, y2] = [from.x + BOX.width, from.y + BOX.height * 0.75, to.x + BOX.width, to.y + BOX.height * 0.25];
  const bulge = Math.max(x1, x2) + Math.min(26 + Math.abs(y2 - y1) / 8, 110);
  return `M${x1} ${y1}C${bulge} ${y1} ${bulge} ${y2} ${x2 + 2} ${y2}`;
}

export function Graph({ lines }: { lines: Line[] }): VNode {
  const [pointed, setPointed] = useState<string | undefined>(undefined);
  const places = placesOf(lines);
  const edges = lines.flatMap(({ resource: { path, owner = "", references } }) => {
    const [own, above] = [places.get(path), places.get(owner)];
    const referred = references.flatMap((target) => {
      const place = places.get(target);
      return own && place ? { type: "reference", ends: [path, target], shape: referenceEdge(own, place) } : [];
    });
    return own && above
      ? [{ type: "owner", ends: [owner, path], shape: ownerEdge(above, own) }, ...referred]
      : referred;
  });
  const reach = (axis: keyof Place): number => Math.max(...[...places.values()].map((place) => place[axis]));
  const [width, height] = [reach("x") + BOX.width + 110, reach("y") + BOX.height + MARGIN];
  return (
    <>
      <p class="legend">
        <span class="owner">Owns</span>
        <span class="reference">Refers to</span>
      </p>
      <div class="scrolls" tabIndex={0} role="group" aria-label="Resources by owner and reference">
        <div class="graph" style={{ width: `${width}px`, height: `${height}px` }}>
          <svg width={width} height={height} aria-hidden="true">
            <marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto">
              <path d="M0 0 8 4 0 8z" />
            </marker>
            {edges.map(({ type, ends, shape }) => (
              <path
                key={type + ends.join()}
                d={shape}
                class={`${type}${ends.includes(pointed ?? "") ? " pointed" : ""}`}
              />
            ))}
          </svg>
          {lines.map(({ resource: { path, name, kind, state, reason }, matches }) => (
            <a
              key={path}
              href={path}
              title={`${name}: ${reason}`}
              class={`box ${state}${matches ? "" : " context"}`}
              style={{
                left: `${places.get(path)?.x ?? 0}px`,
                top: `${places.get(path)?.y ?? 0}px`,
                width: `${BOX.width}px`,
                height: `${BOX.height}px`,
              }}
              onPointerEnter={() => setPointed(path)}
              onPointerLeave={() => setPointed(undefined)}
              onFocus={() => setPointed(path)}
            >
              <StateIcon state={state} />
              <strong>{name}</strong>
              <span class="kind">{shortKind(kind)}</span>
            </a>
          ))}
        </div>
      </div>
    </>
  );
}
