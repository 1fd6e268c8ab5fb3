import type { VNode } from "preact";

/** Shows a percentage as a bar and as a number. */
export function Share({ percent }: { percent: number }): VNode {
  return (
    <span class="share">
      <span>
        <span style={{ width: `${percent}%` }} />
      </span>
      {percent}%
    </span>
  );
}
