import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { KubeClient } from "../kube/client.ts";
import { nodes, pathOf, pods } from "../kube/object.ts";
import { grant, READ_VERBS } from "../kube/rbac.ts";
import { until } from "../kube/until.ts";
import { ensureBaseImages } from "./base-images.ts";
import type { Argv } from "./command.ts";
import * as components from "./components.ts";
import { isRealRoot } from "./host.ts";
import { DNS_USER } from "./identities.ts";
import { Images } from "./images.ts";
import { BUSYBOX_IMAGE, NODE_NAME } from "./layout.ts";
import { insideNode, type NodeHandle } from "./namespaces.ts";
import { setUpNode } from "./node-setup.ts";
import { fitOnOneMachine, guardTheHost } from "./policies.ts";
import { uplinkCommand } from "./uplink.ts";

export interface ClusterParts extends components.ComponentContext {
  node: NodeHandle;
  /** Starts a program, and starts it again whenever it ends. */
  keepRunning(name: string, argv: Argv): void;
}

interface NodeStatus {
  status?: { conditions?: { type: string; status: string; lastHeartbeatTime: string }[] };
}

interface AdmittedPod {
  spec: { containers: { resources?: { requests?: { cpu?: string } } }[] };
}

const DNS_RULES = [
  {
    apiGroups: ["", "discovery.k8s.io"],
    resources: ["namespaces", "services", "pods", "endpoints", "endpointslices"],
    verbs: READ_VERBS,
  },
];

/** Starts a one-node Kubernetes in namespaces that are already open. */
export class Cluster {
  /** In whole seconds, as Kubernetes keeps time. What a stored status says of an earlier time is stale. */
  readonly bootedAt = Math.floor(Date.now() / 1000) * 1000;

  constructor(private readonly parts: ClusterParts) {}

  /** Starts everything that needs no API server, and the API server. */
  async boot(): Promise<void> {
    const { node, settings } = this.parts;
    await setUpNode(node, settings);
    if (!settings.offline) this.parts.keepRunning("slirp4netns", uplinkCommand(node));
    await this.#start(components.etcd, components.apiServer, components.containerd);
  }

  /** Returns once the API server answers and the rest is starting. */
  async join(admin: KubeClient): Promise<void> {
    const { node, settings } = this.parts;
    const images = new Images(node);
    await until("containerd", async () => Array.isArray(await images.list()));
    await ensureBaseImages(images, settings.folder, node.path);
    await until("the API server", async () => (await admin.text("/readyz")) === "ok");
    const guarded = isRealRoot() && !settings.allowPrivileged;
    for (const manifest of [...grant(DNS_USER, DNS_RULES), ...guardTheHost(guarded), ...fitOnOneMachine()]) {
      await admin.apply(manifest);
    }
    await this.#start(
      components.kubelet,
      components.controllerManager,
      components.scheduler,
      components.proxy,
      components.dns,
    );
  }

  /** Returns once a pod made now would be admitted, fitted and run. */
  async untilReady(admin: KubeClient): Promise<void> {
    await until("the node", async () => {
      const node = await admin.get<NodeStatus>(nodes, { name: NODE_NAME });
      const ready = node?.status?.conditions?.find((condition) => condition.type === "Ready");
      return ready?.status === "True" && Date.parse(ready.lastHeartbeatTime) >= this.bootedAt;
    });
    await until("the admission policies", async () => {
      const body = {
        metadata: { generateName: "probe-" },
        spec: { containers: [{ name: "probe", image: BUSYBOX_IMAGE }] },
      };
      const pod = await admin.json<AdmittedPod>("POST", pathOf(pods, { namespace: "default" }), {
        body,
        query: { dryRun: "All" },
      });
      return pod.spec.containers[0]?.resources?.requests?.cpu === "0";
    });
  }

  async #start(...makers: ((context: components.ComponentContext) => components.Component)[]): Promise<void> {
    for (const { name, argv, files = {} } of makers.map((make) => make(this.parts))) {
      for (const [path, content] of Object.entries(files)) {
        await mkdir(dirname(path), { recursive: true });
        await writeFile(path, content);
      }
      this.parts.keepRunning(name, insideNode(this.parts.node, argv));
    }
  }
}
