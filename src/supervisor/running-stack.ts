import { selectKinds } from "../apis/families.ts";
import type { ServedKind } from "../kind/crd.ts";
import { KubeClient } from "../kube/client.ts";
import { connectionFromKubeconfig } from "../kube/connection.ts";
import { StatusModel, type StatusSources } from "../status/model.ts";
import { LocalAzureClient } from "./azure/client.ts";
import { askSupervisor } from "./control-socket.ts";
import type { Home } from "./home.ts";
import { localWorkload } from "./ray/report.ts";
import { apisOf } from "./requested-kinds.ts";

/** The clients through which commands reach a home's stack. */
export interface RunningStack {
  azure: LocalAzureClient;
  /** An administrator's client, if the stack has a cluster. */
  kube?: KubeClient;
  status: StatusModel;
  /** These are what `status` was made from. */
  sources: StatusSources;
  /** Returns the kinds that the operator serves now, which `up -f` may have added to. */
  servedKinds(): Promise<ServedKind[]>;
}

/** This does not require a supervisor, since the local Azure may be running by itself in the foreground. */
export async function connectToStack(home: Home): Promise<RunningStack> {
  const settings = await home.requireSettings();
  const state = await askSupervisor(home, settings);
  if (state?.phase === "starting") throw new Error("Slipway is still starting. `slipway up` waits for it.");
  if (state?.options.onlyCluster)
    throw new Error("Slipway is running with --only-cluster, so it has no local Azure. Ask kubectl.");
  const hasCluster = state?.node ?? (state?.container && state.options.cluster);
  const kube = hasCluster ? new KubeClient(await connectionFromKubeconfig(home.adminKubeconfig)) : undefined;
  const azure = new LocalAzureClient(home, settings);
  const servedKinds = async (): Promise<ServedKind[]> =>
    selectKinds(kube && state && (await apisOf(kube, state.options)));
  const sources: StatusSources = {
    kube,
    kinds: await servedKinds(),
    reports: () => azure.resources(),
    workloads: async () => {
      const report = (await askSupervisor(home, settings)) ?? {};
      return (object) => localWorkload(report, object);
    },
  };
  return { azure, kube, status: new StatusModel(sources), sources, servedKinds };
}
