import { idKey, lastName, parseId } from "../../../arm/id.ts";
import { textAt } from "../../../arm/json.ts";
import type { AppIngress, ContainerAppBody, Template } from "../../../arm/types/container-app/body.ts";
import { containerAppType } from "../../../arm/types/container-app/type.ts";
import { containerJobType } from "../../../arm/types/container-job.ts";
import { type CertificateBody, environmentCertificateType } from "../../../arm/types/environment-certificate.ts";
import { environmentStorageType, type StorageBody } from "../../../arm/types/environment-storage.ts";
import { type EnvironmentBody, managedEnvironmentType } from "../../../arm/types/managed-environment.ts";
import type { Timestamps } from "../../arm/system-data.ts";
import type { OperationError, Resources, StoredResource } from "../../store/resources.ts";

export { profilesOf } from "../../../arm/types/environment-profiles.ts";

export interface Revision {
  name: string;
  template: Template;
  createdTime: string;
  active: boolean;
  lastActiveTime?: string;
  /** Its replicas have been ready at least once. Until then it keeps one, and takes no traffic from an older one. */
  proven: boolean;
  /** A restart changes this value, which makes the running replicas out of date. */
  run: string;
}

export interface VaultSecret {
  name: string;
  value: string;
  version: string;
}

/** An app or a job. */
export interface InEnvironment {
  body: { properties: { environmentId?: string } };
}

export interface AppState extends Timestamps {
  /** The oldest revision is first. */
  revisions: Revision[];
  /** This is the environment's DNS zone, without the local Azure's `domain` suffix. */
  zone: string;
  /** The app's containers authenticate to the identity endpoint with this value. */
  identityHeader: string;
  /** These secrets have been removed from the app, but the revision that is being replaced still needs them. */
  outgoingSecrets: { name: string; value?: string }[];
  /** These are the values that were last read for the secrets that have a `keyVaultUrl`. */
  vaultSecrets?: VaultSecret[];
  stopped?: boolean;
  /** This says why the last template was rejected and made no revision. */
  rejection?: OperationError;
}

export interface EnvironmentState extends Timestamps {
  zone: string;
}

export interface CertificateState extends Timestamps {
  /** This is absent for a certificate that is kept in a vault. */
  pem?: { cert: string; key: string };
}

export type App = StoredResource<ContainerAppBody, AppState>;
export type Environment = StoredResource<EnvironmentBody, EnvironmentState>;
export type Certificate = StoredResource<CertificateBody, CertificateState>;
export type Storage = StoredResource<StorageBody, Timestamps>;

const LONGEST_ID = 1024;

export function environmentKey({ body }: InEnvironment): string {
  return idKey(body.properties.environmentId ?? "");
}

export function ingressOf({ body }: Pick<App, "body">): AppIngress | undefined {
  return body.properties.configuration?.ingress;
}

export function isSingleMode({ body }: Pick<App, "body">): boolean {
  return body.properties.configuration?.activeRevisionsMode !== "Multiple";
}

export function activeTemplates({ state }: App): Template[] {
  return state.revisions.filter(({ active }) => active).map(({ template }) => template);
}

/** Returns each secret that a replica may be given. */
export function secretsOf({ body, state }: App): Map<string, string> {
  const secrets = [
    ...state.outgoingSecrets,
    ...(body.properties.configuration?.secrets ?? []),
    ...(state.vaultSecrets ?? []),
  ];
  return new Map(secrets.map(({ name, value = "" }) => [name, value]));
}

/** Reads Microsoft.App's resources from the store, each with its own type. */
export class Records {
  constructor(private readonly resources: Resources) {}

  app(id: string): App | undefined {
    return this.#get(id, containerAppType.name) as App | undefined;
  }

  apps(): App[] {
    return this.resources.list("", containerAppType.name) as App[];
  }

  appsIn(environmentId: string): App[] {
    return this.apps().filter((app) => environmentKey(app) === idKey(environmentId));
  }

  appNames(matches: (app: App) => boolean): string[] {
    return this.apps().flatMap((app) => (matches(app) ? lastName(app.id) : []));
  }

  /** A job that an earlier release stored as a plain record may have any body. */
  jobsIn(environmentId: string): StoredResource[] {
    const isHere = ({ body }: StoredResource): boolean =>
      idKey(textAt(body, "properties", "environmentId") ?? "") === idKey(environmentId);
    return this.resources.list("", containerJobType.name).filter(isHere);
  }

  environment(id: string): Environment | undefined {
    return this.#get(id, managedEnvironmentType.name) as Environment | undefined;
  }

  environments(): Environment[] {
    return this.resources.list("", managedEnvironmentType.name) as Environment[];
  }

  storage(app: InEnvironment, name = ""): Storage | undefined {
    return this.#get(`${environmentKey(app)}/storages/${name}`, environmentStorageType.name) as Storage | undefined;
  }

  /** An app can use only the certificates of its own environment. */
  certificate(app: App, id = ""): Certificate | undefined {
    if (!idKey(id).startsWith(`${environmentKey(app)}/`)) return undefined;
    return this.#get(id, environmentCertificateType.name) as Certificate | undefined;
  }

  /** Ids come from bodies, so they may name anything, or be longer than any key of the store. */
  #get(id: string, type: string): StoredResource | undefined {
    const plausible = Buffer.byteLength(id) <= LONGEST_ID && parseId(id)?.type.toLowerCase() === type.toLowerCase();
    return plausible ? this.resources.get(id) : undefined;
  }
}
