import type { GuestApi } from "../../local-azure/runtime/clusters/guest-api.ts";
import type { HostAddress, ImageApi, PortForward } from "../../local-azure/runtime/pod-runtime.ts";
import type { Argv } from "../../local-cluster/command.ts";
import type { StackOptions } from "../options.ts";

/** The argument of `slipway internal azure`. Without a `cluster`, the local Azure only keeps records. */
export interface AzureConfig {
  options: StackOptions;
  cluster?: { kubeconfig: string; bootedAt: number; volumesFolder: string; podLogsFolder: string; version: string };
}

export function azureCommand(self: Argv, config: AzureConfig): Argv {
  return [...self, "internal", "azure", JSON.stringify(config)];
}

/** The local Azure calls these over IPC. The supervisor holds the ports and guests, so they outlive the caller. */
export interface SupervisorApi extends GuestApi, ImageApi {
  publish(owner: string, forwards: PortForward[]): Promise<HostAddress[]>;
  announce(names: [host: string, address: string][], listeners: HostAddress[]): Promise<void>;
  run(argv: [string, ...string[]], env: Record<string, string>): Promise<void>;
}
