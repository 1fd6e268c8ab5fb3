import type { Forward } from "../local-azure/machine.ts";
import type { StackOptions } from "./options.ts";

/** What the supervisor does for the local Azure, over the channel between them. */
export interface Supervision {
  describe(): Promise<{
    options: StackOptions;
    cluster?: { kubeconfig: string; bootedAt: number; volumesFolder: string };
  }>;
  publish(owner: string, forwards: Forward[]): Promise<number[]>;
  announce(names: [host: string, address: string][]): Promise<void>;
  run(argv: [string, ...string[]], env: Record<string, string>): Promise<void>;
}
