import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { grant } from "../../src/kube/api/rbac.ts";
import { until } from "../../src/kube/until.ts";
import type { Environment, Program } from "./environment.ts";
import { KUBERAY_MANAGER, kuberayCrds, kuberayRules } from "./kuberay.ts";
import { addressFlags, asoManifests, CAPZ, CLUSTER_API, KUBEADM, type PeerManifests } from "./peer-manifests.ts";
import { ASO_FILES, PEERS } from "./prerequisites.ts";
import { testCertificate } from "./servers.ts";
import { exec } from "./stack.ts";

// No flag binds an operator's webhooks to one address, so each runs on the API server's network, which has only loopback.

interface Peer {
  name: string;
  manager: string;
  manifests: PeerManifests;
  webhookPort: number;
  args: string[];
  readyText: string;
}

export type StartPeer = (env?: NodeJS.ProcessEnv) => Promise<Program>;

async function installCrds({ admin }: Environment, crds): Promise<void> {
  for (const crd of crds) {
    await admin.apply(crd, { fieldManager: "upstream" });
    await until(crd.metadata.name, async () => Boolean(await admin.discover(crd.spec.group, crd.spec.names.kind)));
  }
}

/** An administrator's requests would skip the authorisation and the queues that every operator's pass through. */
async function kubeconfigFor({ admin, pki }: Environment, name: string, rules): Promise<string> {
  for (const manifest of grant(name, rules)) await admin.apply(manifest);
  const file = pki.file(`${name}.kubeconfig`);
  await pki.writeKubeconfig(file, { name });
  return file;
}

/** Installs the CRDs, over Slipway's if those are there. Returns the function that starts the manager. */
async function installPeer(environment: Environment, peer: Peer): Promise<StartPeer> {
  const { admin, stack } = environment;
  const folder = join(stack.home, peer.name);
  mkdirSync(folder);
  const { cert, key, ca } = await testCertificate(folder);
  writeFileSync(join(folder, "tls.crt"), cert);
  writeFileSync(join(folder, "tls.key"), key);
  const url = `https://127.0.0.1:${peer.webhookPort}`;
  const { crds, webhooks } = peer.manifests((path) => ({ url: url + path, caBundle: btoa(ca) }));
  await installCrds(environment, crds);
  const KUBECONFIG = await kubeconfigFor(environment, peer.name, [
    { apiGroups: ["*"], resources: ["*"], verbs: ["*"] },
  ]);
  const webhookFlags = [`--webhook-cert-dir=${folder}`, `--webhook-port=${peer.webhookPort}`];
  const argv = environment.onPrivateNetwork([resolve(PEERS, peer.manager), ...webhookFlags, ...peer.args]);
  return async (env = {}) => {
    const program = await environment.run(peer.name, argv, peer.readyText, { KUBECONFIG, ...env });
    for (const configuration of webhooks) await admin.apply(configuration);
    return program;
  };
}

export async function startClusterApi(environment: Environment): Promise<Program> {
  const start = await installPeer(environment, {
    name: "cluster-api",
    manager: "cluster-api/manager",
    manifests: CLUSTER_API,
    webhookPort: 9443,
    args: [...addressFlags(9443), "--feature-gates=ClusterTopology=true"],
    readyText: '"Starting workers" controller="machinepool"',
  });
  return start();
}

export async function startKubeadm(environment: Environment): Promise<Program> {
  const start = await installPeer(environment, {
    name: "kubeadm",
    manager: "cluster-api/bootstrap/manager",
    manifests: KUBEADM,
    webhookPort: 9446,
    args: [...addressFlags(9446), "--feature-gates=ClusterTopology=true"],
    readyText: '"Starting workers" controller="kubeadmconfig"',
  });
  return start();
}

/** Core Cluster API's CRDs and ASO's must be there first. */
export async function startCapz(environment: Environment): Promise<Program> {
  // CAPZ watches kubeadm's configurations, of which there are none to convert here.
  await installCrds(environment, KUBEADM(() => ({ url: "https://127.0.0.1:1" })).crds);
  const start = await installPeer(environment, {
    name: "capz",
    manager: "cluster-api-provider-azure/manager",
    manifests: CAPZ,
    webhookPort: 9444,
    args: addressFlags(9444),
    readyText: '"Starting workers" controller="azureasomanagedmachinepool"',
  });
  return start();
}

/** The environment's local Azure must be on the private network. */
export async function installAsoProcess(environment: Environment, crdNames: string[]): Promise<StartPeer> {
  const start = await installPeer(environment, {
    name: "aso",
    manager: ASO_FILES.manager,
    manifests: asoManifests(crdNames),
    webhookPort: 9445,
    args: ["--crd-management=none", "--v=2"],
    readyText: "Starting workers",
  });
  const variables = Object.entries(await environment.stack.env()).filter(([name]) => /^(AZURE|SSL)_/.test(name));
  // With any other tenant, Azure's library for Go asks the public cloud about the authority.
  return (env) =>
    start({ ...Object.fromEntries(variables), AZURE_TENANT_ID: "adfs", POD_NAMESPACE: "default", ...env });
}

/** KubeRay may be told to log nothing, so the function that starts it does not wait. */
export async function installKuberay(environment: Environment): Promise<(flags?: string[]) => Promise<Program>> {
  await installCrds(environment, kuberayCrds());
  const env = { KUBECONFIG: await kubeconfigFor(environment, "kuberay", kuberayRules()) };
  return (flags = []) =>
    environment.run("kuberay", [KUBERAY_MANAGER, "--enable-leader-election=false", ...flags], "", env);
}

/** Runs clusterctl with none of the user's settings, and without its look-up of the latest release. */
export function clusterctl(home: string, ...args: string[]) {
  const env = { HOME: home, XDG_CONFIG_HOME: home, CLUSTERCTL_DISABLE_VERSIONCHECK: "true" };
  return exec(join(PEERS, "cluster-api/clusterctl"), args, { env });
}
