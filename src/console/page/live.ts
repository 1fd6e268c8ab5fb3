import { useState } from "preact/hooks";
import type { Change, Resource, Source } from "../api.ts";
import { follow, Refusal, repeat } from "./client.ts";
import { useWhileVisible } from "./hooks.ts";

const RECONNECT_MS = 1000;

export interface Live {
  connection: "loading" | "live" | "lost" | "refused";
  source?: Source;
  /** This is why the server cannot read the cluster or the local Azure. */
  outage?: string;
  resources: Map<string, Resource>;
}

/** Follows the resources. They stay as they were last seen while there is no connection. */
export function useLive(): Live {
  const [live, setLive] = useState<Live>({ connection: "loading", resources: new Map() });
  useWhileVisible(
    (signal) =>
      repeat(signal, RECONNECT_MS, async () => {
        let resources: Map<string, Resource> | undefined;
        const take = (line: string): void => {
          const { source, outage, changed, removed } = JSON.parse(line) as Change;
          if (outage !== undefined && !source) {
            setLive((before) => ({ ...before, connection: "lost", outage }));
            return;
          }
          if (!resources || changed.length + removed.length > 0) resources = new Map(resources);
          for (const path of removed) resources.delete(path);
          for (const resource of changed) resources.set(resource.path, resource);
          setLive({ connection: outage === undefined ? "live" : "lost", source, outage, resources });
        };
        const error = await follow("changes", signal, (lines) => lines.forEach(take)).catch((cause: unknown) => cause);
        const connection = error instanceof Refusal && error.status === 401 ? "refused" : "lost";
        if (!signal.aborted) setLive((before) => ({ ...before, connection, outage: undefined }));
      }),
    [],
  );
  return live;
}
