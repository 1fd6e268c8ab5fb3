import { kubeTime } from "../../kube/api/node.ts";
import type { GuestNodeSpec } from "../../local-azure/runtime/clusters/guest-api.ts";
import type { NodeContext } from "../../local-cluster/components.ts";
import { Images } from "../../local-cluster/images.ts";
import { GUEST_MIRROR, guestNodeNetwork } from "../../local-cluster/layout.ts";
import { linkToRouter } from "../../local-cluster/network.ts";
import { bootNode, imagesOf, startNodeAgents } from "../../local-cluster/node.ts";
import { noProxyVariables } from "../environment/proxies.ts";
import type { NodeSockets } from "../ports/node-sockets.ts";
import { relayToHost } from "../ports/relay.ts";
import type { GuestControlPlane } from "./control-plane.ts";
import { type GuestDependencies, GuestSandbox } from "./sandbox.ts";

const RUNTIME_TIMEOUT_MS = 45_000;

/** One node of a guest cluster, which has its own containerd, kubelet and kube-proxy. */
export class GuestNode {
  readonly startedAt = kubeTime(Date.now());
  /** The kubelet was started with this value. It is undefined until the kubelet has been started. */
  #maxPods: number | undefined;

  private constructor(
    readonly sandbox: GuestSandbox,
    private readonly context: NodeContext,
    readonly images: Images,
  ) {}

  /** Starts everything that needs no API server. `join` starts the rest. */
  static start(
    folder: string,
    spec: GuestNodeSpec,
    plane: GuestControlPlane,
    deps: GuestDependencies,
  ): Promise<GuestNode> {
    const node = { ...spec, ...guestNodeNetwork(spec.slot), folder, volumesFolder: plane.volumesFolder };
    const context = { ...plane.context, node };
    const egressEnv = { ...deps.egressEnv, ...noProxyVariables(deps.egressEnv, [GUEST_MIRROR.address]) };
    return GuestSandbox.start(folder, { ...deps, egressEnv }, async (sandbox) => {
      await bootNode(sandbox, context);
      await linkToRouter({ router: plane.sandbox.handle, node: sandbox.handle }, node, context.settings);
      let sockets: NodeSockets | undefined;
      for (const port of deps.loopbackPorts) {
        const relay = await relayToHost(port, (sockets ??= sandbox.openSockets()));
        sandbox.onClose(() => relay.close());
      }
      const images = await imagesOf(sandbox, RUNTIME_TIMEOUT_MS);
      await images.dropOutdated(await new Images(deps.main.handle).digests());
      return new GuestNode(sandbox, context, images);
    });
  }

  /** Starts the kubelet, or restarts it if its settings have changed. */
  async join({ maxPods }: GuestNodeSpec): Promise<void> {
    if (maxPods === this.#maxPods) return;
    await startNodeAgents(this.sandbox, { ...this.context, node: { ...this.context.node, maxPods } });
    this.#maxPods = maxPods;
  }
}
