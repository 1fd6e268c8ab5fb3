import { join } from "node:path";
import type { Logger } from "pino";
import { KubeClient } from "../../kube/client.ts";
import { connectionFromKubeconfig } from "../../kube/connection.ts";
import { type LocalAzure, startLocalAzure } from "../../local-azure/local-azure.ts";
import type { PodRuntime } from "../../local-azure/runtime/pod-runtime.ts";
import { nodeFolders } from "../../local-azure/runtime/pods/folders.ts";
import { NODE_ADDRESS, NODE_VOLUMES, SPARE_RANGE } from "../../local-cluster/layout.ts";
import type { Home } from "../home.ts";
import type { StackOptions } from "../options.ts";
import { type IpcChannel, rpcClient } from "../processes/ipc.ts";
import type { AzureConfig, SupervisorApi } from "./supervisor-api.ts";
import { prepareAzureTls } from "./tls.ts";

export interface AzureSetup {
  options: StackOptions;
  runtime?: PodRuntime;
  /** The host name by which other machines reach ARM. Without one, ARM listens only on loopback. */
  publicHost?: string;
}

/** Starts the home's local Azure in this process. It gets every option that `LocalAzureOptions` also declares. */
export async function serveAzure(
  home: Home,
  { options, runtime, publicHost }: AzureSetup,
  log: Logger,
): Promise<LocalAzure> {
  const { directory, ports } = await home.ensureSettings();
  return startLocalAzure({
    ...options,
    ...(await prepareAzureTls(home, options.domain, publicHost ? [publicHost] : [])),
    storeFolder: join(home.azure, "store"),
    directory,
    port: ports.arm,
    exposed: publicHost !== undefined,
    ingressPort: ports.ingress,
    runtime,
    log,
  });
}

/** Connects to the embedded cluster, and to the supervisor for whatever has to be done on the host. */
export async function connectToCluster(
  cluster: NonNullable<AzureConfig["cluster"]>,
  supervisor: IpcChannel,
): Promise<PodRuntime> {
  const call = rpcClient<SupervisorApi>(supervisor);
  const volumes = { here: cluster.volumesFolder, onNode: NODE_VOLUMES };
  return {
    kube: new KubeClient(await connectionFromKubeconfig(cluster.kubeconfig), "slipway-azure"),
    podLogsFolder: cluster.podLogsFolder,
    bootedAt: cluster.bootedAt,
    folders: nodeFolders(volumes),
    network: { address: NODE_ADDRESS, spareRange: SPARE_RANGE, webPorts: { http: 80, https: 443 } },
    announce: (names, listeners) => call("announce", [...names], listeners),
    host: {
      volumes,
      publish: (owner, forwards) => call("publish", owner, forwards),
      run: (argv, env) => call("run", argv, env),
      version: cluster.version,
      images: {
        provideImage: (program) => call("provideImage", program),
        mirrorRegistries: (hosts) => call("mirrorRegistries", hosts),
        expirePulledImages: (images) => call("expirePulledImages", images),
        expireImages: (images) => call("expireImages", images),
      },
      guests: {
        listGuests: () => call("listGuests"),
        runGuest: (id, nodes) => call("runGuest", id, nodes),
        stopGuest: (id) => call("stopGuest", id),
        deleteGuest: (id) => call("deleteGuest", id),
        guestCredentials: (id) => call("guestCredentials", id),
      },
    },
  };
}
