import { generateKeyPairSync } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { issue, type KeyPair, openAuthority, type Subject } from "./certificates.ts";
import { API_SERVICE_ADDRESS, type ClusterSettings, NODE_ADDRESS, NODE_NAME } from "./layout.ts";

export const DNS_USER = "slipway:dns";
const ADMINISTRATORS = "system:masters";

const API_NAMES = [
  "kubernetes",
  "kubernetes.default",
  "kubernetes.default.svc",
  "kubernetes.default.svc.cluster.local",
];

/** Written as NAME.crt and NAME.key. */
const KEY_PAIRS: Record<string, Subject> = {
  apiserver: {
    name: "kube-apiserver",
    hosts: ["127.0.0.1", "localhost", NODE_ADDRESS, API_SERVICE_ADDRESS, ...API_NAMES],
  },
  "apiserver-client": { name: "kube-apiserver", group: ADMINISTRATORS },
  kubelet: { name: NODE_NAME, hosts: [NODE_ADDRESS, NODE_NAME] },
};

/** Written as NAME.kubeconfig. */
const CLIENTS: Record<string, Subject> = {
  "controller-manager": { name: "system:kube-controller-manager", group: ADMINISTRATORS },
  scheduler: { name: "system:kube-scheduler" },
  kubelet: { name: `system:node:${NODE_NAME}`, group: "system:nodes" },
  proxy: { name: "system:kube-proxy" },
  dns: { name: DNS_USER },
};

export const ADMINISTRATOR: Subject = { name: "slipway:admin", group: ADMINISTRATORS };

/** The cluster's certificates. The authority is kept; what it signs is issued anew at every start, so never expires. */
export class Identities {
  private constructor(
    private readonly settings: ClusterSettings,
    private readonly authority: KeyPair,
  ) {}

  static async open(settings: ClusterSettings): Promise<Identities> {
    const folder = join(settings.folder, "pki");
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const identities = new Identities(settings, await openAuthority(join(folder, "authority.json"), "Slipway cluster"));
    await identities.#writeAll();
    return identities;
  }

  file(name: string): string {
    return join(this.settings.folder, "pki", name);
  }

  async writeKubeconfig(path: string, subject: Subject): Promise<void> {
    const { cert, key } = await issue(this.authority, subject);
    const cluster = {
      server: `https://127.0.0.1:${this.settings.apiPort}`,
      "certificate-authority-data": btoa(this.authority.cert),
    };
    const kubeconfig = {
      apiVersion: "v1",
      kind: "Config",
      "current-context": "slipway",
      contexts: [{ name: "slipway", context: { cluster: "slipway", user: subject.name } }],
      clusters: [{ name: "slipway", cluster }],
      users: [{ name: subject.name, user: { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) } }],
    };
    await writePrivate(path, JSON.stringify(kubeconfig, null, 2));
  }

  async #writeAll(): Promise<void> {
    await writePrivate(this.file("ca.crt"), this.authority.cert);
    for (const [name, subject] of Object.entries(KEY_PAIRS)) {
      const { cert, key } = await issue(this.authority, subject);
      await writePrivate(this.file(`${name}.crt`), cert);
      await writePrivate(this.file(`${name}.key`), key);
    }
    for (const [name, subject] of Object.entries(CLIENTS)) {
      await this.writeKubeconfig(this.file(`${name}.kubeconfig`), subject);
    }
    // Kept, because the tokens that it has signed must outlive a restart.
    if (!existsSync(this.file("service-accounts.key"))) {
      const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
      await writePrivate(
        this.file("service-accounts.key"),
        privateKey.export({ type: "sec1", format: "pem" }).toString(),
      );
    }
  }
}

async function writePrivate(path: string, content: string): Promise<void> {
  await writeFile(`${path}.new`, content, { mode: 0o600 });
  await rename(`${path}.new`, path);
}
