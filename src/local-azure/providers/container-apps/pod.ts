import { createHash, createHmac } from "node:crypto";
import { lastName } from "../../../arm/id.ts";
import { canonical } from "../../../arm/json.ts";
import type { Share } from "../../../arm/types/environment-storage.ts";
import type { Manifest } from "../../../kube/api/object.ts";
import type { PodRuntime } from "../../runtime/pod-runtime.ts";
import { namePrefix, ownedMetadata, secretManifest } from "../../runtime/pods/manifest.ts";
import type { RegistrySetting } from "../container-registry/pulls.ts";
import { identitiesOf } from "../managed-identity/assigned.ts";
import { foldersOf, podSpec, secretData, sharesOf } from "./pod-spec.ts";
import { type App, environmentKey, ingressOf, type Records, type Revision, secretsOf } from "./records.ts";
import { hostOf } from "./traffic.ts";

export const APP_LABEL = "slipway.dev/container-app";
export const ANNOTATIONS = {
  environment: "slipway.dev/environment",
  revision: "slipway.dev/revision",
  templateHash: "slipway.dev/blueprint",
  port: "slipway.dev/target-port",
  secret: "slipway.dev/secret",
  pullAttempt: "slipway.dev/pull-attempt",
};
export const DEFAULT_PORT = 80;

export interface TemplateDependencies {
  records: Records;
  domain: string;
  identityEndpoint: string;
  runtime: PodRuntime;
  latestPush?: { at: number };
}

/** Builds the pods of one revision. */
export class ReplicaTemplate {
  /** Replicas with another hash are replaced. Of the secrets, only a vault's restart replicas when they change. */
  readonly hash: string;
  /** A replica whose pull failed under another value is replaced, as the kubelet would wait minutes to try again. */
  readonly pullAttempt: string;
  /** These folders must exist before a pod is created. */
  readonly folders: string[];
  readonly #port: number | undefined;
  readonly #identityEndpoint: string | undefined;
  readonly #shares: (Share | undefined)[];

  constructor(
    readonly app: App,
    readonly revision: Revision,
    private readonly deps: TemplateDependencies,
  ) {
    const ingress = ingressOf(app);
    this.#port = ingress && (ingress.targetPort || DEFAULT_PORT);
    this.#identityEndpoint = identitiesOf(app).length > 0 ? deps.identityEndpoint : undefined;
    this.#shares = sharesOf(deps.records, app, revision.template);
    this.pullAttempt = `${app.state.lastModifiedAt} ${deps.latestPush?.at ?? 0}`;
    this.folders = foldersOf(this.#shares);
    const versions = (app.state.vaultSecrets ?? []).map(({ version }) => version);
    const inputs = [revision.run, this.#port, this.#identityEndpoint, this.#shares, deps.domain, ...versions];
    this.hash = createHash("sha256").update(canonical(inputs)).digest("hex").slice(0, 16);
  }

  pod(name: string, secret: string): Manifest {
    const { app, revision, deps } = this;
    const annotations = {
      [ANNOTATIONS.environment]: environmentKey(app),
      [ANNOTATIONS.revision]: revision.name,
      [ANNOTATIONS.templateHash]: this.hash,
      [ANNOTATIONS.port]: String(this.#port ?? ""),
      [ANNOTATIONS.secret]: secret,
      [ANNOTATIONS.pullAttempt]: this.pullAttempt,
    };
    const spec = podSpec({
      template: revision.template,
      runtime: deps.runtime,
      secret: { name: secret, keys: (app.body.properties.configuration?.secrets ?? []).map((each) => each.name) },
      shares: this.#shares,
      identityEndpoint: this.#identityEndpoint,
      port: this.#port,
      variables: {
        CONTAINER_APP_NAME: lastName(app.id),
        CONTAINER_APP_REVISION: revision.name,
        CONTAINER_APP_REPLICA_NAME: name,
        CONTAINER_APP_HOSTNAME: hostOf(app, revision.name, deps.domain),
        CONTAINER_APP_ENV_DNS_SUFFIX: `${app.state.zone}.${deps.domain}`,
        CONTAINER_APP_PORT: this.#port?.toString(),
      },
    });
    return { apiVersion: "v1", kind: "Pod", metadata: ownedMetadata(APP_LABEL, app.id, { name, annotations }), spec };
  }
}

/** Builds the Secret for values that a pod's spec must not show. Its name hashes its content, so it never changes. */
export function secretFor(app: App, logins: RegistrySetting[]): Manifest {
  const data = secretData(secretsOf(app), logins, app.state.identityHeader);
  // The hash is keyed, so that nobody can use the name to test a guess at a value.
  const digest = createHmac("sha256", app.state.identityHeader).update(canonical(data)).digest("hex").slice(0, 12);
  return secretManifest(ownedMetadata(APP_LABEL, app.id, { name: `${namePrefix(app.id)}-${digest}` }), data);
}
