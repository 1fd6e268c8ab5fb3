import type {
  Container,
  GroupProperties,
  InitContainer,
  Probe,
  Volume,
} from "../../../arm/types/container-group/body.ts";
import type { Manifest } from "../../../kube/api/object.ts";
import type { PodRuntime } from "../../runtime/pod-runtime.ts";
import { shareFolder } from "../../runtime/pods/folders.ts";
import {
  base64,
  commonPodSpec,
  containerSpec,
  escapeVariables,
  httpGetAction,
  ownedMetadata,
  registryData,
  secretManifest,
  secretVolume,
} from "../../runtime/pods/manifest.ts";
import type { GroupAccess } from "./access.ts";
import { GROUP_LABEL, type Group, podName, RUN_LABEL } from "./group.ts";

/** Returns the persistent folder behind a file share or Git volume. */
export function folderOf(group: Group, volume: Volume): string | undefined {
  if (volume.azureFile) return shareFolder(volume.azureFile.storageAccountName, volume.azureFile.shareName);
  return volume.gitRepo && `git/${podName(group)}/${String(group.body.properties.volumes?.indexOf(volume))}`;
}

/** Builds the pod that runs a group, and the Secret for the values that the pod's spec must not show. */
export function podFor(group: Group, runtime: PodRuntime, access: GroupAccess): { pod: Manifest; secret: Manifest } {
  const { properties } = group.body;
  const name = podName(group);
  const data = registryData(access.logins);
  const addToSecret = (encoded: string): string => {
    const key = `value-${Object.keys(data).length}`;
    data[key] = encoded;
    return key;
  };
  // Azure allows volume names that Kubernetes does not.
  const volumeName = (azureName: string): string =>
    `volume-${String(properties.volumes?.findIndex((volume) => volume.name === azureName))}`;
  const isReadOnly = (azureName: string): boolean =>
    properties.volumes?.find((volume) => volume.name === azureName)?.azureFile?.readOnly ?? false;

  const toContainer = ({ name: containerName, properties: settings }: Container | InitContainer): object => {
    const { image, command, environmentVariables = [] } = settings;
    const env = [...access.variables, ...environmentVariables].map(({ secureValue, ...variable }) => ({
      ...variable,
      secretRef: secureValue && addToSecret(base64(secureValue)),
    }));
    const volumeMounts = settings.volumeMounts?.map((mount) => ({
      name: volumeName(mount.name),
      mountPath: mount.mountPath,
      readOnly: mount.readOnly === true || isReadOnly(mount.name),
    }));
    const container = containerSpec({ name: containerName, image, command, env }, name);
    return { ...container, volumeMounts, securityContext: securityContext(settings) };
  };

  const source = (volume: Volume): object => {
    const folder = folderOf(group, volume);
    if (folder) return runtime.folders.source(folder);
    const items = Object.entries(volume.secret ?? {}).map(([path, content]) => ({
      path,
      key: addToSecret(Buffer.from(content, "base64").toString("base64")),
    }));
    return secretVolume(name, items);
  };

  const spec = {
    restartPolicy: properties.restartPolicy ?? "Always",
    ...commonPodSpec(runtime, name),
    initContainers: properties.initContainers?.map(toContainer),
    containers: properties.containers.map((container) => ({
      ...toContainer(container),
      // Kubernetes allows no other threshold for liveness, and a failure restarts the container anyway.
      livenessProbe: probe(
        container.properties.livenessProbe && { ...container.properties.livenessProbe, successThreshold: 1 },
      ),
      readinessProbe: probe(container.properties.readinessProbe),
    })),
    volumes: properties.volumes?.map((volume) => ({ name: volumeName(volume.name), ...source(volume) })),
    ...dns(properties),
  };
  const metadata = ownedMetadata(GROUP_LABEL, group.id, { name, labels: { [RUN_LABEL]: group.state.run } });
  return { pod: { apiVersion: "v1", kind: "Pod", metadata, spec }, secret: secretManifest(metadata, data) };
}

function securityContext({ securityContext: wanted }: InitContainer["properties"]): object | undefined {
  if (!wanted) return undefined;
  const { runAsUser, runAsGroup, allowPrivilegeEscalation, capabilities } = wanted;
  return { runAsUser, runAsGroup, allowPrivilegeEscalation, capabilities: { drop: capabilities?.drop } };
}

function probe({ exec, httpGet, ...timing }: Probe = {}): object | undefined {
  if (exec?.command?.length) return { ...timing, exec: { command: exec.command.map(escapeVariables) } };
  return httpGet && { ...timing, httpGet: httpGetAction(httpGet) };
}

function dns({ dnsConfig }: GroupProperties): object {
  if (!dnsConfig?.nameServers.length) return {};
  const words = (text = ""): string[] => text.split(/[\s,]+/).filter(Boolean);
  const options = words(dnsConfig.options).map((option) => ({
    name: option.split(":")[0],
    value: option.split(":")[1],
  }));
  return {
    dnsPolicy: "None",
    dnsConfig: { nameservers: dnsConfig.nameServers, searches: words(dnsConfig.searchDomains), options },
  };
}
