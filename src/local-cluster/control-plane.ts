import { join } from "node:path";
import { pathOf, pods } from "../kube/api/object.ts";
import type { Pod } from "../kube/api/pod.ts";
import { grant, READ_VERBS } from "../kube/api/rbac.ts";
import type { KubeClient } from "../kube/client.ts";
import { retryWhileBusy } from "../kube/retry.ts";
import { writeFileAtomic } from "./atomic-file.ts";
import { type Component, type ComponentContext, flags, type Sandbox, startComponents } from "./components.ts";
import { BUSYBOX_IMAGE, UPLINK_DNS } from "./layout.ts";
import { DNS_USER } from "./pki.ts";
import { hostProtectionPolicy, singleMachinePolicy } from "./policies.ts";
import { rayOnOneMachinePolicy } from "./ray-policy.ts";
import { uplinkCommand } from "./uplink.ts";
import { isRealRoot } from "./user-namespace.ts";

const DNS_RULES = [
  {
    apiGroups: ["", "discovery.k8s.io"],
    resources: ["namespaces", "services", "pods", "endpoints", "endpointslices"],
    verbs: READ_VERBS,
  },
];

/** Starts the uplink, etcd and the API server, in a sandbox that `setUpMachine` has prepared. */
export async function startApiServer(sandbox: Sandbox, context: ComponentContext): Promise<void> {
  if (!context.settings.offline) sandbox.keepRunning("slirp4netns", uplinkCommand(sandbox.handle));
  await startComponents(sandbox, [etcd(context), apiServer(context)]);
}

export async function isServing(admin: KubeClient): Promise<boolean> {
  return (await admin.text("/readyz")) === "ok";
}

/** Applies the admission policies to an API server that is up, and starts the rest of the control plane. */
export async function startControllers(sandbox: Sandbox, context: ComponentContext, admin: KubeClient): Promise<void> {
  const { allowPrivileged, guest } = context.settings;
  const guarded = isRealRoot() && !allowPrivileged;
  for (const manifest of [
    ...grant(DNS_USER, DNS_RULES),
    ...hostProtectionPolicy(guarded),
    // A guest's nodes have the labels and taints of their pools, so its pods are scheduled as they are written.
    ...(guest ? [] : rayOnOneMachinePolicy()),
    ...singleMachinePolicy(guest),
  ]) {
    await retryWhileBusy(() => admin.apply(manifest));
  }
  await startComponents(sandbox, [controllerManager(context), scheduler(context), dns(context)]);
}

/** Says whether a dry run of a pod is changed by `singleMachinePolicy`. Rejects if the pod is not admitted. */
export async function admitsPods(admin: KubeClient): Promise<boolean> {
  const body = {
    metadata: { generateName: "probe-" },
    spec: { containers: [{ name: "probe", image: BUSYBOX_IMAGE }] },
  };
  const pod = await admin.json<Pod>("POST", pathOf(pods, { namespace: "default" }), {
    body,
    query: { dryRun: "All" },
  });
  return pod.spec.containers[0]?.resources?.requests?.cpu === "0";
}

function etcd({ settings }: ComponentContext): Component {
  // etcd uses sockets in the private /run. Host-network pods could reach a TCP port, and a kept socket goes stale.
  const options = flags({
    "data-dir": join(settings.folder, "etcd"),
    "listen-client-urls": "unix://etcd.sock:0",
    "advertise-client-urls": "unix://etcd.sock:0",
    "listen-peer-urls": "unix://peer.sock:0",
    // There is no peer to wait for, so the election can be quick.
    "heartbeat-interval": 20,
    "election-timeout": 200,
  });
  return {
    name: "etcd",
    argv: ["sh", "-c", 'cd /run && rm -f etcd.sock:0 peer.sock:0 && exec "$@"', "-", "etcd", ...options],
  };
}

function apiServer({ settings, pki }: ComponentContext): Component {
  const options = flags({
    "etcd-servers": "unix:///run/etcd.sock:0",
    "secure-port": settings.apiPort,
    "advertise-address": settings.network.address,
    "service-cluster-ip-range": settings.network.serviceRange,
    // No kube-proxy runs beside a guest's API server, so it must call a webhook's pods and not their Service.
    "enable-aggregator-routing": settings.guest,
    "tls-cert-file": pki.file("apiserver.crt"),
    "tls-private-key-file": pki.file("apiserver.key"),
    "client-ca-file": pki.file("ca.crt"),
    "anonymous-auth": false,
    "authorization-mode": "Node,RBAC",
    "enable-admission-plugins": "NodeRestriction",
    // The plugin would refuse a missing runtime class before Ray's policy could remove it. The kubelet still refuses one.
    ...(!settings.guest && { "disable-admission-plugins": "RuntimeClass" }),
    "allow-privileged": true,
    "service-account-issuer": "https://kubernetes.default.svc",
    "service-account-key-file": pki.file("service-accounts.key"),
    "service-account-signing-key-file": pki.file("service-accounts.key"),
    "kubelet-certificate-authority": pki.file("ca.crt"),
    "kubelet-client-certificate": pki.file("apiserver-client.crt"),
    "kubelet-client-key": pki.file("apiserver-client.key"),
    "kubelet-preferred-address-types": "InternalIP",
    "feature-gates": "MutatingAdmissionPolicy=true",
    "runtime-config": "admissionregistration.k8s.io/v1beta1=true",
  });
  return { name: "kube-apiserver", argv: ["kube-apiserver", ...options] };
}

export function controllerManager({ pki }: ComponentContext): Component {
  const options = flags({
    kubeconfig: pki.file("controller-manager.kubeconfig"),
    "leader-elect": false,
    "secure-port": 0,
    "root-ca-file": pki.file("ca.crt"),
    "service-account-private-key-file": pki.file("service-accounts.key"),
    "flex-volume-plugin-dir": "/run/flex-volumes",
  });
  return { name: "kube-controller-manager", argv: ["kube-controller-manager", ...options] };
}

export function scheduler({ pki }: ComponentContext): Component {
  const options = flags({
    kubeconfig: pki.file("scheduler.kubeconfig"),
    "leader-elect": false,
    "secure-port": 0,
  });
  return { name: "kube-scheduler", argv: ["kube-scheduler", ...options] };
}

/** Replaces the names that pods resolve beside the cluster's own. */
export function writeHostsFile(file: string, names: [host: string, address: string][]): Promise<void> {
  return writeFileAtomic(file, names.map(([host, address]) => `${address} ${host}\n`).join(""), { mode: 0o644 });
}

function dns({ settings, pki }: ComponentContext): Component {
  const config = join(settings.folder, "Corefile");
  const zone = (name: string, plugin: string): string =>
    `${name}:53 {\nbind ${settings.network.address}\n${plugin}\n}\n`;
  const hosts = (otherwise = ""): string => `hosts "${settings.hostsFile}" {\nttl 1\nreload 200ms\n${otherwise}\n}`;
  const zones = [
    zone("cluster.local", `kubernetes cluster.local {\nkubeconfig "${pki.file("dns.kubeconfig")}" slipway\n}`),
    zone(settings.domain, hosts()),
    // The root zone needs the hosts file too, because apps' short names and custom domains have no common suffix.
    zone(".", settings.offline ? hosts() : `${hosts("fallthrough")}\nforward . ${UPLINK_DNS}`),
  ];
  return {
    name: "coredns",
    argv: ["coredns", "-conf", config],
    files: { [config]: zones.join(""), [settings.hostsFile]: "" },
  };
}
