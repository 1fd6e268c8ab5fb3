import type { Backend } from "../console/server/backend.ts";
import { VisibleKinds } from "../console/server/visible-kinds.ts";
import { RECORDS_PATH } from "../deploy/record-store.ts";
import { KubeClient } from "../kube/client.ts";
import { connectionFromEnvironment } from "../kube/connection.ts";
import { CONSOLE_AGENT } from "../local-azure/arm/gateway/gateway.ts";
import { WORKLOAD_NAMESPACE } from "../local-azure/runtime/pod-runtime.ts";
import { armIdOf } from "../local-azure/runtime/pods/manifest.ts";
import { keptCrdCodec } from "../operator/crds/kept-status.ts";
import { connectToStack } from "../supervisor/running-stack.ts";
import { chosenArm, localArm } from "./arm-connection.ts";
import type { Context } from "./context.ts";

export async function stackBackend({ home }: Context): Promise<Backend> {
  const stack = await connectToStack(home);
  const { azure: localAzure, sources } = stack;
  return {
    title: "This machine",
    sources: {
      ...sources,
      reports: async () => {
        const [resources, deployments] = await Promise.all([localAzure.resources(), localAzure.deployments()]);
        // `deploy` keeps its records in a deployment, which deploys nothing.
        return [...resources, ...deployments.filter(({ id }) => !id.endsWith(RECORDS_PATH))];
      },
    },
    kinds: async () => ({ kinds: await stack.servedKinds(), notes: [] }),
    azure: await localArm(home, CONSOLE_AGENT),
    localAzure,
    workloadPods: { namespace: WORKLOAD_NAMESPACE, ownerOf: armIdOf, logsFolder: home.podLogs },
  };
}

/** Azure is read only if the variables name a subscription, since the local one has nothing of another cluster's. */
export async function clusterBackend({ home, env }: Context, namespace: string | undefined): Promise<Backend> {
  const connection = await connectionFromEnvironment(env);
  const kube = new KubeClient(connection, "slipway", { codec: keptCrdCodec(new Set()) });
  const visible = new VisibleKinds(kube, namespace);
  return {
    title: `${new URL(connection.server).host}${namespace ? `, namespace ${namespace}` : ""}`,
    sources: { kube, namespace },
    kinds: () => visible.find(),
    azure: env.AZURE_SUBSCRIPTION_ID ? await chosenArm(home, env) : undefined,
  };
}
