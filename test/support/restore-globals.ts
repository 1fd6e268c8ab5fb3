import { afterAll, vi } from "vitest";

// The unit tests' files share a process, so none may leave its clock or its spies to the next.
afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});
