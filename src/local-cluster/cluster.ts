import { isReadySince, kubeTime, type Node } from "../kube/api/node.ts";
import { nodes } from "../kube/api/object.ts";
import type { KubeClient } from "../kube/client.ts";
import { until } from "../kube/until.ts";
import { ensureBaseImages } from "./base-images.ts";
import type { Argv } from "./command.ts";
import type { NodeContext, Sandbox } from "./components.ts";
import { admitsPods, isServing, startApiServer, startControllers } from "./control-plane.ts";
import { SPARE_RANGE } from "./layout.ts";
import { shareUplink } from "./network.ts";
import { bootNode, imagesOf, startNodeAgents } from "./node.ts";

/** Starts the main cluster, whose control plane and one node share namespaces that are already open. */
export class Cluster {
  /** A status in etcd from before this time is left over from an earlier start. */
  readonly bootedAt = kubeTime(Date.now());

  constructor(
    private readonly sandbox: Sandbox,
    private readonly context: NodeContext,
  ) {}

  /** Sets up the node, and starts containerd, etcd and the API server. */
  async boot(): Promise<void> {
    const { settings, node } = this.context;
    const spareAddresses: Argv = ["ip", "route", "add", "local", SPARE_RANGE, "dev", "lo", "src", node.address];
    await bootNode(this.sandbox, this.context, [
      spareAddresses,
      ...(settings.offline ? [] : [shareUplink(this.sandbox.handle.path)]),
    ]);
    await startApiServer(this.sandbox, this.context);
  }

  /** Waits for the API server, and then starts the rest of the control plane without waiting for it. */
  async startControlPlane(admin: KubeClient): Promise<void> {
    const { sandbox, context } = this;
    await ensureBaseImages(await imagesOf(sandbox), context.node.folder, sandbox.handle.path);
    await until("the API server", () => isServing(admin));
    await startControllers(sandbox, context, admin);
  }

  /** Starts the kubelet, and with it the pods that ran before. */
  startNode(): Promise<void> {
    return startNodeAgents(this.sandbox, this.context);
  }

  /** Waits until the node is Ready and the admission policies are in force, so that a new pod would run. */
  async untilReady(admin: KubeClient): Promise<void> {
    const { name } = this.context.node;
    await until("the node", async () => isReadySince(await admin.get<Node>(nodes, { name }), this.bootedAt));
    await until("the admission policies", () => admitsPods(admin));
  }
}
