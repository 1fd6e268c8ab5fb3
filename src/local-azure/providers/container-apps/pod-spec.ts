import type { AppContainer, AppProbe, AppVolume, Template } from "../../../arm/types/container-app/body.ts";
import { type Share, shareOf } from "../../../arm/types/environment-storage.ts";
import type { PodRuntime } from "../../runtime/pod-runtime.ts";
import { shareFolder } from "../../runtime/pods/folders.ts";
import {
  base64,
  commonPodSpec,
  containerSpec,
  httpGetAction,
  registryData,
  secretVolume,
} from "../../runtime/pods/manifest.ts";
import type { RegistrySetting } from "../container-registry/pulls.ts";
import type { InEnvironment, Records } from "./records.ts";

/** The pods of an app's revision and of a job's execution are both built from these. */
export interface PodInputs {
  template: Template;
  runtime: PodRuntime;
  /** This is the name of the pod's Secret, and those of the secrets that a volume with no list of its own shows. */
  secret: { name: string; keys: string[] };
  /** Each volume has its share here, if it has one. */
  shares: (Share | undefined)[];
  /** Each container gets those of these variables that have a value. */
  variables: Record<string, string | undefined>;
  identityEndpoint: string | undefined;
  /** The first container is probed at this port. */
  port?: number;
}

/** An app's secrets have lower-case names, so none can collide with this key. */
const IDENTITY_KEY = "IDENTITY_HEADER";

/** These are Azure's default probes, without the initial delays, which would only slow a wake from zero. */
const DEFAULT_PROBES: AppProbe[] = [
  { type: "Startup", periodSeconds: 1, timeoutSeconds: 3, failureThreshold: 240 },
  { type: "Readiness", periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 48 },
  { type: "Liveness", periodSeconds: 10, timeoutSeconds: 1, failureThreshold: 3 },
];

export function sharesOf(records: Records, owner: InEnvironment, { volumes = [] }: Template): (Share | undefined)[] {
  return volumes.map(({ storageType, storageName }) => {
    const storage = storageType?.endsWith("AzureFile") && records.storage(owner, storageName);
    return storage ? shareOf(storage.body) : undefined;
  });
}

/** These folders must exist before a pod is created. */
export function foldersOf(shares: (Share | undefined)[]): string[] {
  return shares.flatMap((share) => (share ? shareFolder(share.account, share.name) : []));
}

/** Builds the data of the Secret for values that a pod's spec must not show. */
export function secretData(
  secrets: Map<string, string>,
  logins: RegistrySetting[],
  identityHeader: string,
): Record<string, string> {
  return {
    ...Object.fromEntries([...secrets].map(([name, value]) => [name, base64(value)])),
    ...registryData(logins),
    [IDENTITY_KEY]: base64(identityHeader),
  };
}

export function podSpec(inputs: PodInputs): object {
  const { containers, initContainers, volumes, terminationGracePeriodSeconds } = inputs.template;
  return {
    ...commonPodSpec(inputs.runtime, inputs.secret.name, terminationGracePeriodSeconds),
    initContainers: initContainers?.map((container) => containerOf(container, inputs)),
    containers: containers.map((container, index) => ({
      ...containerOf(container, inputs),
      ...probes(container, index === 0 ? inputs.port : undefined),
    })),
    volumes: volumes?.map((volume, index) => ({ name: `volume-${index}`, ...volumeSource(volume, index, inputs) })),
  };
}

function containerOf(
  container: AppContainer,
  { template, secret, shares, variables, identityEndpoint }: PodInputs,
): object {
  const env = [
    ...Object.entries({ ...variables, IDENTITY_ENDPOINT: identityEndpoint }).flatMap(([name, value]) =>
      value ? { name, value } : [],
    ),
    ...(identityEndpoint ? [{ name: IDENTITY_KEY, secretRef: IDENTITY_KEY }] : []),
    ...(container.env ?? []),
  ];
  const volumeMounts = container.volumeMounts?.map(({ volumeName, mountPath, subPath }) => {
    // Azure allows volume names that Kubernetes does not.
    const index = template.volumes?.findIndex((volume) => volume.name === volumeName) ?? -1;
    return { name: `volume-${index}`, mountPath, subPath, readOnly: shares[index]?.readOnly };
  });
  return { ...containerSpec({ ...container, env }, secret.name), volumeMounts };
}

function volumeSource(
  { storageType, secrets }: AppVolume,
  index: number,
  { shares, runtime, secret }: PodInputs,
): object {
  const share = shares[index];
  if (share) return runtime.folders.source(shareFolder(share.account, share.name));
  const items = secrets?.length
    ? secrets.map(({ secretRef, path }) => ({ key: secretRef, path: path || secretRef }))
    : secret.keys.map((name) => ({ key: name, path: name }));
  return secretVolume(secret.name, storageType === "Secret" ? items : []);
}

/** Given a `port`, each type of probe that the container lacks defaults to a TCP connection to that port. */
function probes({ probes: own = [] }: AppContainer, port: number | undefined): object {
  const defaults =
    port === undefined ? [] : DEFAULT_PROBES.map((probe): AppProbe => ({ ...probe, tcpSocket: { port } }));
  const entries = [...defaults, ...own].map(({ type, httpGet, tcpSocket, ...timing }): [string, object] => [
    `${type.toLowerCase()}Probe`,
    {
      ...timing,
      httpGet: httpGet && httpGetAction(httpGet),
      tcpSocket: tcpSocket && { port: tcpSocket.port },
      // Kubernetes allows each of these for some types only, and they mean nothing for the others.
      successThreshold: type === "Readiness" ? timing.successThreshold : 1,
      terminationGracePeriodSeconds: (type !== "Readiness" && timing.terminationGracePeriodSeconds) || undefined,
    },
  ]);
  return Object.fromEntries(entries);
}
