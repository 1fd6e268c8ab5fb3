import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { until } from "../kube/until.ts";
import type { Argv } from "./command.ts";
import { type Component, flags, type NodeContext, type Sandbox, startComponents } from "./components.ts";
import { containerd, NODE_TRUST } from "./containerd.ts";
import { Images } from "./images.ts";
import { NODE_VOLUMES, TRUST_FILES } from "./layout.ts";
import { dropUnknownServices, nodeAddresses, packetFilterOn } from "./network.ts";
import { setUpMachine } from "./node-setup.ts";
import { nodeFile } from "./pki.ts";

/** Sets up a node's namespaces, runs `extraSteps` in them, and starts containerd. */
export async function bootNode(sandbox: Sandbox, context: NodeContext, extraSteps: Argv[] = []): Promise<void> {
  const { node, settings, pki } = context;
  await mkdir(node.volumesFolder, { recursive: true });
  await pki.writeNode(node);
  await setUpMachine(sandbox.handle, node, [
    ["mkdir", "-p", NODE_VOLUMES],
    ["mount", "--bind", node.volumesFolder, NODE_VOLUMES],
    ...(settings.trustFolder ? [installTrust(settings.trustFolder)] : []),
    ...nodeAddresses(node, settings),
    ...dropUnknownServices(settings, context.tools.path),
    ...extraSteps,
  ]);
  await startComponents(sandbox, [containerd(context)]);
}

/** The files are copied, because every user in a container must be able to read them, whatever the host's umask. */
function installTrust(folder: string): Argv {
  const files = Object.values(TRUST_FILES).map((name) => join(folder, name));
  return ["install", "-D", "--mode=644", `--target-directory=${NODE_TRUST}`, ...files];
}

/** Waits for the node's containerd to answer, and returns its images. */
export async function imagesOf({ handle }: Sandbox, timeoutMs?: number): Promise<Images> {
  const images = new Images(handle);
  await until("containerd", async () => Array.isArray(await images.list()), timeoutMs);
  return images;
}

/** containerd and the API server must be up. A second call restarts the kubelet and kube-proxy, but no pod. */
export function startNodeAgents(sandbox: Sandbox, context: NodeContext): Promise<void> {
  return startComponents(sandbox, [kubelet(context), proxy(context)]);
}

function kubelet({ settings, pki, node }: NodeContext): Component {
  const config = join(node.folder, "kubelet.json");
  const configuration = {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
    featureGates: { KubeletInUserNamespace: true },
    cgroupsPerQOS: false,
    enforceNodeAllocatable: [],
    failSwapOn: false,
    maxPods: node.maxPods,
    // The local Azure creates a guest's Nodes: they need all labels from the start, and a kubelet may not set some.
    registerNode: !settings.guest,
    volumePluginDir: "/run/flex-volumes",
    tlsCertFile: nodeFile(node, "kubelet.crt"),
    tlsPrivateKeyFile: nodeFile(node, "kubelet.key"),
    authentication: { anonymous: { enabled: false }, x509: { clientCAFile: pki.file("ca.crt") } },
    authorization: { mode: "Webhook" },
    clusterDNS: [settings.network.address],
    clusterDomain: "cluster.local",
    resolvConf: "",
    serializeImagePulls: false,
    // The latest rotated file stays uncompressed and is read for the tail of a log. No older file is ever read.
    containerLogMaxSize: "10Mi",
    containerLogMaxFiles: 2,
    containerLogMonitorInterval: "3s",
    // Nothing is collected or evicted: a loaded image cannot be pulled again, and a laptop's disk is often full.
    imageGCHighThresholdPercent: 100,
    evictionHard: { "nodefs.available": "0%", "imagefs.available": "0%" },
  };
  const options = flags({
    config,
    kubeconfig: nodeFile(node, "kubelet.kubeconfig"),
    "hostname-override": node.name,
    "node-ip": node.address,
  });
  return { name: "kubelet", argv: ["kubelet", ...options], files: { [config]: JSON.stringify(configuration) } };
}

function proxy({ settings, node, tools }: NodeContext): Component {
  const options = flags({
    kubeconfig: nodeFile(node, "proxy.kubeconfig"),
    "hostname-override": node.name,
    "proxy-mode": packetFilterOn(tools.path) === "iptables" ? "iptables" : "nftables",
    "cluster-cidr": settings.network.podRange,
    // Zero tells kube-proxy not to change these kernel settings, which belong to the host.
    "conntrack-max-per-core": 0,
    "conntrack-tcp-timeout-established": 0,
    "conntrack-tcp-timeout-close-wait": 0,
    // kube-proxy would otherwise let pods reach the node's loopback, where the local Azure listens.
    "iptables-localhost-nodeports": false,
  });
  return { name: "kube-proxy", argv: ["kube-proxy", ...options] };
}
