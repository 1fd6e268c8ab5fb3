import type { VNode } from "preact";
import type { State } from "../../api.ts";

export const STATE_NAMES: Record<State, string> = {
  failing: "Failing",
  working: "In progress",
  paused: "Paused",
  ready: "Ready",
};

/** Each state has a shape of its own, so that colour is never the only sign. */
const SHAPES: Record<State, string> = {
  failing: "M8 1.8 15 14H1zM8 6.2v3.6M8 11.7v.1",
  working: "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5zM8 4.6V8l2.3 1.5",
  paused: "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5zM6.4 5.6v4.8M9.6 5.6v4.8",
  ready: "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5zM5.2 8.2l2 2 3.6-4",
};

export function StateIcon({ state }: { state: State }): VNode {
  return (
    <svg class={`icon ${state}`} viewBox="0 0 16 16" width="16" height="16" role="img" aria-label={STATE_NAMES[state]}>
      <path d={SHAPES[state]} />
    </svg>
  );
}

export function Badge({ state, text }: { state: State; text: string }): VNode {
  return (
    <span class={`badge ${state}`}>
      <StateIcon state={state} />
      {text || STATE_NAMES[state]}
    </span>
  );
}
