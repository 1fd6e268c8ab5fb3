import { type Logger, pino } from "pino";

/** JSON lines on stderr, written at once so that a crash loses none. */
export function createLogger(env: NodeJS.ProcessEnv): Logger {
  const formatters = { level: (level: string) => ({ level }) };
  const options = {
    level: env.SLIPWAY_LOG_LEVEL || "info",
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters,
  };
  return pino(options, pino.destination({ dest: 2, sync: true }));
}

/** Aborted by SIGINT or SIGTERM. */
export function stopOnSignal(): { controller: AbortController; stopped: Promise<void> } {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => controller.abort());
  return {
    controller,
    stopped: new Promise((resolve) => controller.signal.addEventListener("abort", () => resolve())),
  };
}
