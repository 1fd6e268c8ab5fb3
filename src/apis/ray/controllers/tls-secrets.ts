import type { ReconcileRequest } from "../../../controller/request.ts";
import { ownedMetadata } from "../../../kind/object.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { controllerOf, type KubeObject, secrets } from "../../../kube/api/object.ts";
import type { KubeClient } from "../../../kube/client.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { KUBERAY_LABELS, LABELS } from "../kinds/names.ts";
import { authoritySecretName, type NodeType, nodeSecretName } from "../kinds/tls.ts";
import { covers, isDue, isKeyPair, issueAuthority, issueNode, type KeyPair } from "./certificates.ts";

interface Secret extends KubeObject {
  data?: Record<string, string>;
}

interface Stored {
  name: string;
  secret?: Secret;
  /** This is absent if the Secret is missing or holds nothing usable. */
  pair?: KeyPair;
}

const CERT_MANAGER_NAME = "cert-manager.io/certificate-name";

/** The three Secrets that hold one cluster's certificates, for the length of one reconcile. */
export class TlsSecrets {
  constructor(
    private readonly kube: KubeClient,
    private readonly request: ReconcileRequest<RayCluster>,
    private readonly now: number,
  ) {}

  /** Returns the cluster's authority, and whether it had to be made from nothing. */
  async authority(): Promise<{ pair: KeyPair; isNew: boolean }> {
    const { object } = this.request;
    const stored = await this.#read(authoritySecretName(object), "ray-ca-certificate");
    const former = stored.pair;
    const pair =
      former && !isDue(former, "authority", this.now)
        ? former
        : await issueAuthority(`ray-ca-${object.metadata.name}`, this.now, former);
    await this.#write(stored, pair, pair);
    return { pair, isNew: !former };
  }

  /** Makes the certificate of one type of node name `hosts`. Returns it, with the one that was there before. */
  async node(type: NodeType, authority: KeyPair, hosts: string[]): Promise<{ pair: KeyPair; former?: KeyPair }> {
    const stored = await this.#read(nodeSecretName(this.request.object, type), `ray-${type}-cert`);
    // The key of a certificate from another authority may have leaked with that authority's, so it is not kept.
    const former = stored.pair && covers(stored.pair, authority, []) ? stored.pair : undefined;
    const pair =
      former && covers(former, authority, hosts) && !isDue(former, "node", this.now)
        ? former
        : await issueNode(authority, { name: `ray-${type}`, hosts }, this.now, former);
    await this.#write(stored, pair, authority);
    return { pair, former };
  }

  /** Only a Secret that is the cluster's, or that cert-manager made for it under KubeRay, is read or changed. */
  async #read(name: string, certificatePrefix: string): Promise<Stored> {
    const { uid, namespace, name: cluster } = this.request.object.metadata;
    const secret = await this.kube.get<Secret>(secrets, { namespace, name });
    if (!secret) return { name };
    const isKubeRays = secret.metadata.annotations?.[CERT_MANAGER_NAME] === `${certificatePrefix}-${cluster}`;
    if (controllerOf(secret) !== uid && !isKubeRays) {
      const message = `Secret ${name} already exists and is not this cluster's, so it was left alone. Delete it, or use another name. Until then no pod is made.`;
      throw new ReconcileError("retryable", "MTLSFailedToReconcile", message);
    }
    const text = (key: string): string => Buffer.from(secret.data?.[key] ?? "", "base64").toString();
    const pair = { cert: text("tls.crt"), key: text("tls.key") };
    return { name, secret, pair: isKeyPair(pair) ? pair : undefined };
  }

  async #write({ name, secret }: Stored, { cert, key }: KeyPair, authority: KeyPair): Promise<void> {
    const { object } = this.request;
    const files = Object.entries({ "tls.crt": cert, "tls.key": key, "ca.crt": authority.cert });
    const data = Object.fromEntries(files.map(([file, text]) => [file, Buffer.from(text).toString("base64")]));
    const labels = { ...KUBERAY_LABELS, [LABELS.cluster]: object.metadata.name };
    const metadata = ownedMetadata(object, name, { labels });
    if (!secret) {
      await this.kube.create(secrets, { apiVersion: "v1", kind: "Secret", type: "kubernetes.io/tls", metadata, data });
      return;
    }
    const isOurs = controllerOf(secret) === object.metadata.uid;
    if (isOurs && files.every(([file]) => secret.data?.[file] === data[file])) return;
    const { resourceVersion } = secret.metadata;
    await this.kube.patch(secrets, metadata, { metadata: { ...metadata, resourceVersion }, data });
    if (isOurs) return;
    const certificate = secret.metadata.annotations?.[CERT_MANAGER_NAME] ?? "";
    const message = `The operator now keeps Secret ${name}. Delete the Certificate ${certificate}, so that cert-manager does not write to it too.`;
    this.request.event({ type: "Warning", reason: "MTLSSecretAdopted", message });
  }
}
