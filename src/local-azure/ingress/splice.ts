import type { Socket } from "node:net";

/** Joins two sockets until both directions have ended or either fails. */
export function splice(a: Socket, b: Socket): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.allowHalfOpen = true;
    from.setNoDelay();
    from.on("error", () => to.destroy());
    from.on("close", () => to.destroySoon());
    from.pipe(to);
  }
  if (a.destroyed) b.destroy();
}
