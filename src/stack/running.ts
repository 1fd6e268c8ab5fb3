import type { AzureKind } from "../kinds/azure-kind.ts";
import { azureKinds } from "../kinds/catalogue.ts";
import type { AnyObject } from "../kinds/object.ts";
import { KubeClient } from "../kube/client.ts";
import { connectionFromKubeconfig } from "../kube/connection.ts";
import type { NodeHandle } from "../local-cluster/namespaces.ts";
import { resourceOf } from "../operator/resources.ts";
import { LocalAzureClient } from "./azure-client.ts";
import { askSupervisor } from "./control.ts";
import { type Home, NotRunningError } from "./home.ts";
import { overview, type Row } from "./overview.ts";

/** A stack as the commands see it. With no supervisor, it may still be a local Azure in the foreground. */
export class RunningStack {
  private constructor(
    readonly azure: LocalAzureClient,
    private readonly admin: KubeClient | undefined,
  ) {}

  static async open(home: Home): Promise<RunningStack> {
    const settings = await home.requireSettings();
    const state = await askSupervisor(settings);
    if (state?.phase === "starting") throw new Error("Slipway is still starting. `slipway up` waits for it.");
    const admin = state?.node && new KubeClient(await connectionFromKubeconfig(home.kubeconfig));
    return new RunningStack(new LocalAzureClient(home, settings), admin);
  }

  async objects(kinds: AzureKind[] = azureKinds): Promise<{ kind: AzureKind; object: AnyObject }[]> {
    const lists = kinds.map(async (kind) =>
      ((await this.admin?.list<AnyObject>(resourceOf(kind.definition))) ?? []).map((object) => ({ kind, object })),
    );
    return (await Promise.all(lists)).flat();
  }

  async rows(): Promise<Row[]> {
    return overview(await this.objects(), await this.azure.resources());
  }
}

export async function runningNode(home: Home): Promise<NodeHandle> {
  const state = await askSupervisor(await home.requireSettings());
  if (state?.phase !== "running") throw new NotRunningError(home);
  if (!state.node)
    throw new Error("Slipway is running with --no-cluster, so it has no images. Start the cluster with: slipway up");
  return state.node;
}
