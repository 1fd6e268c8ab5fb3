import { join } from "node:path";
import { CommandError } from "../../local-cluster/command.ts";
import { writeHostsFile } from "../../local-cluster/control-plane.ts";
import { KUBERNETES_VERSION } from "../../local-cluster/kubernetes.ts";
import { TRUST_FILES } from "../../local-cluster/layout.ts";
import { onNodeNetwork, runInNode } from "../../local-cluster/namespaces.ts";
import { azureCommand, type SupervisorApi } from "../azure/supervisor-api.ts";
import type { SupervisorDependencies } from "../dependencies.ts";
import { GuestClusters } from "../guests/guest-clusters.ts";
import type { GuestDependencies } from "../guests/sandbox.ts";
import { HostPorts } from "../ports/host-ports.ts";
import { serveRpc } from "../processes/ipc.ts";
import type { ProcessManager } from "../processes/process-manager.ts";
import { imageApi } from "./image-api.ts";

type AzureDependencies = SupervisorDependencies &
  Omit<GuestDependencies, "azureServices"> & { processes: ProcessManager };

const RUN_TIMEOUT_MS = 5 * 60_000;

/** Keeps the local Azure running on the node's network, and does for it what only the supervisor can. */
export function superviseAzure(
  deps: AzureDependencies,
  cluster: { kubeconfig: string; bootedAt: number; volumesFolder: string },
): GuestClusters {
  const { home, options, processes, portMapper, egressEnv } = deps;
  const { handle: node, settings, sockets } = deps.main;
  const hostPorts = new HostPorts(sockets, portMapper);
  const guests = new GuestClusters(join(home.cluster, "guests"), deps);
  const api: SupervisorApi = {
    ...guests.api,
    ...imageApi({ ...deps, node, settings, guests }),
    publish: (owner, forwards) => hostPorts.publish(owner, forwards),
    async announce(names, listeners) {
      await Promise.all([writeHostsFile(settings.hostsFile, names), guests.announce({ names, listeners })]);
    },
    async run(argv, env) {
      const runOptions = { env: { ...egressEnv, ...env }, timeoutMs: RUN_TIMEOUT_MS };
      await runInNode(node, argv, runOptions).catch((error: unknown) => {
        throw error instanceof CommandError ? new Error(error.stderr) : error;
      });
    },
  };
  const config = { options, cluster: { ...cluster, podLogsFolder: home.podLogs, version: KUBERNETES_VERSION } };
  // Scale rules read the local queues and caches as a pod would.
  const authorities = settings.trustFolder && join(settings.trustFolder, TRUST_FILES.authorities);
  processes.keepRunning({
    name: "local-azure",
    argv: onNodeNetwork(node, azureCommand(deps.self, config)),
    env: { PATH: node.path, SLIPWAY_HOME: home.root, NODE_EXTRA_CA_CERTS: authorities },
    onChannel: (child) => serveRpc(child, api),
  });
  return guests;
}
