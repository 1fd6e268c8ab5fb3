import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { KubeClient } from "../../kube/client.ts";
import { connectionFromKubeconfig } from "../../kube/connection.ts";
import { retryWhileBusy } from "../../kube/retry.ts";
import { AZURE_DOMAINS, isAzureName } from "../../local-azure/runtime/ingress/azure-domains.ts";
import { Cluster } from "../../local-cluster/cluster.ts";
import {
  type ClusterSettings,
  MAIN_NETWORK,
  NODE_ADDRESS,
  NODE_NAME,
  type NodeSettings,
} from "../../local-cluster/layout.ts";
import { type NamespaceHandle, onNodeNetwork } from "../../local-cluster/namespaces.ts";
import { ADMINISTRATOR, ClusterPki } from "../../local-cluster/pki.ts";
import type { Tools } from "../../local-cluster/tools.ts";
import { tunAccess } from "../../local-cluster/uplink.ts";
import { LocalAzureClient } from "../azure/client.ts";
import { writePodTrust } from "../azure/tls.ts";
import type { LaunchDependencies, SupervisorDependencies } from "../dependencies.ts";
import { reachableHostPorts } from "../environment/proxies.ts";
import { azureEnvironment } from "../environment/variables.ts";
import type { GuestClusters } from "../guests/guest-clusters.ts";
import { type HomeSettings, portInUseError } from "../home.ts";
import { OPERATOR_VARIABLES } from "../options.ts";
import type { NodeSockets } from "../ports/node-sockets.ts";
import type { PortMapper } from "../ports/port-mapper.ts";
import { relayTcp, relayToHost } from "../ports/relay.ts";
import type { ProcessManager } from "../processes/process-manager.ts";
import { exposeRay } from "../ray/expose.ts";
import type { RayReport } from "../ray/report.ts";
import { apisOf } from "../requested-kinds.ts";
import { superviseAzure } from "./azure.ts";
import { AZURE_USER, installSlipway, OPERATOR_USER } from "./install.ts";
import { followRequestedKinds, operatorFlags } from "./operator.ts";
import { SupervisedSandbox } from "./sandbox.ts";

export interface ClusterDependencies extends SupervisorDependencies, LaunchDependencies {
  settings: HomeSettings;
  processes: ProcessManager;
  portMapper: PortMapper;
}

export interface ClusterServices {
  rayReport(): RayReport;
  guests: GuestClusters;
}

/** containerd and git need these of the user's variables to reach the outside. */
const EGRESS_VARIABLES = /^((https?|no)_proxy|SSL_CERT_FILE)$/i;

/** Starts the embedded cluster in the node's namespaces, then the local Azure and the operator on its network. */
export async function startCluster(
  deps: ClusterDependencies,
  node: NamespaceHandle,
  tools: Tools,
): Promise<ClusterServices | undefined> {
  const { home, settings, options, processes, portMapper, report, log } = deps;
  // Without /dev/net/tun the cluster cannot have an uplink, so it runs as if it were offline.
  const offline = options.offline || tunAccess() !== "usable";
  const loopbackPorts = reachableHostPorts({ ...options, offline }, deps.env);
  const hostsFile = join(home.cluster, "hosts");
  const clusterSettings: ClusterSettings = {
    ...options,
    offline,
    folder: home.cluster,
    network: MAIN_NETWORK,
    guest: false,
    apiPort: settings.ports.api,
    hostsFile,
    trustFolder: options.onlyCluster ? undefined : join(home.cluster, "trust"),
    registriesFolder: join(home.cluster, "certs.d"),
  };
  if (clusterSettings.trustFolder) await writePodTrust(home, options.domain, clusterSettings.trustFolder);
  const nodeSettings: NodeSettings = {
    name: NODE_NAME,
    address: NODE_ADDRESS,
    podRange: MAIN_NETWORK.podRange,
    maxPods: 110,
    folder: home.cluster,
    volumesFolder: join(home.azure, "volumes"),
  };
  const pki = await ClusterPki.open(clusterSettings);
  const [operatorKubeconfig, azureKubeconfig] = [pki.file("operator.kubeconfig"), pki.file("local-azure.kubeconfig")];
  for (const file of [home.kubeconfig, home.adminKubeconfig]) await pki.writeKubeconfig(file, ADMINISTRATOR);
  await pki.writeKubeconfig(operatorKubeconfig, { name: OPERATOR_USER });
  await pki.writeKubeconfig(azureKubeconfig, { name: AZURE_USER });

  report("Starting Kubernetes");
  const egressEnv = pickVariables(deps.env, EGRESS_VARIABLES);
  const sandbox = new SupervisedSandbox(node, processes, { self: deps.self, egressEnv });
  const cluster = new Cluster(sandbox, { node: nodeSettings, tools, pki, settings: clusterSettings });
  await cluster.boot();
  const sockets = sandbox.openSockets();
  await relayPortsToHost(deps, sockets);
  for (const port of loopbackPorts) await relayToHost(port, sockets);
  const admin = new KubeClient(await connectionFromKubeconfig(home.adminKubeconfig));
  const azureFirst = !options.onlyCluster && (await servedNeighbours(hostsFile));
  await cluster.startControlPlane(admin);
  if (!azureFirst) await cluster.startNode();

  report("Starting the node");
  let apis = await retryWhileBusy(() => apisOf(admin, options));
  if (!options.onlyCluster) await installSlipway(admin, settings.directory, { ...options, apis });
  const main = { handle: node, settings: clusterSettings, sockets };
  const forAzure = {
    kubeconfig: azureKubeconfig,
    bootedAt: cluster.bootedAt,
    volumesFolder: nodeSettings.volumesFolder,
  };
  const startAzure = (): GuestClusters => superviseAzure({ ...deps, main, tools, loopbackPorts, egressEnv }, forAzure);
  let guests = azureFirst ? startAzure() : undefined;
  if (azureFirst) {
    await new LocalAzureClient(home, settings).untilAnswering();
    await cluster.startNode();
  }
  await cluster.untilReady(admin);
  if (options.onlyCluster) return undefined;

  report("Starting the local Azure and the operator");
  guests ??= startAzure();
  const operator = {
    name: "operator",
    get argv() {
      return onNodeNetwork(node, [...deps.self, "operator", ...operatorFlags({ ...options, apis })]);
    },
    // Reads of the local Azure are free, so the sync period is far shorter than would be wise against Azure.
    env: {
      PATH: node.path,
      KUBECONFIG: operatorKubeconfig,
      AZURE_SYNC_PERIOD: "30s",
      ARM_RESOURCE_TYPES: "*",
      ...pickVariables(deps.env, OPERATOR_VARIABLES),
      ...azureEnvironment(home, settings),
    },
    onChannel: () => undefined,
  };
  processes.keepRunning(operator);
  const { signal } = deps.stop;
  if (!options.apis)
    followRequestedKinds({ kube: admin, log, signal }, apis, (changed) => {
      apis = changed;
      processes.keepRunning(operator);
    });
  const rayReport = exposeRay({ admin, node: sockets, portMapper, seed: home.root, log, signal }, deps.env);
  return { rayReport, guests };
}

/**
 * Says whether pods resolved a vault's or a server's name when the stack last ran. Such pods would crash if they came
 * back before the local Azure, so it is started first then, which is slower.
 */
async function servedNeighbours(hostsFile: string): Promise<boolean> {
  const names = (await readFile(hostsFile, "utf8").catch(() => "")).split(/\s+/);
  return names.some((name) => isAzureName(name) && !AZURE_DOMAINS.includes(name));
}

/** Gives the API server, ARM and the ingress the same addresses on the host that they have inside the node. */
async function relayPortsToHost({ settings, home, options }: ClusterDependencies, sockets: NodeSockets): Promise<void> {
  const { api, arm, ingress } = settings.ports;
  // A bare cluster leaves the other two ports to `azure serve`.
  for (const port of options.onlyCluster ? [api] : [api, arm, ingress]) {
    await relayTcp("127.0.0.1", port, () => ({ host: "127.0.0.1", port }), sockets).catch(() => {
      throw portInUseError(home, port);
    });
  }
}

function pickVariables(env: NodeJS.ProcessEnv, names: RegExp): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => names.test(name)));
}
