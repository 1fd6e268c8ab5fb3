import type { ContainerTemplate } from "./kubernetes.ts";
import type { PodManifest } from "./pod.ts";

type Mount = NonNullable<ContainerTemplate["volumeMounts"]>[number];
type Volume = NonNullable<PodManifest["spec"]["volumes"]>[number];

/** Adds a mount, unless the container has one at that path. */
export function withMount(container: ContainerTemplate, mount: Mount): ContainerTemplate {
  const { volumeMounts = [] } = container;
  if (volumeMounts.some(({ mountPath }) => mountPath === mount.mountPath)) return container;
  return { ...container, volumeMounts: [...volumeMounts, mount] };
}

/** Adds a volume, unless the pod has one of that name. */
export function withVolume(pod: PodManifest, volume: Volume): PodManifest {
  const { volumes = [] } = pod.spec;
  if (volumes.some(({ name }) => name === volume.name)) return pod;
  return { ...pod, spec: { ...pod.spec, volumes: [...volumes, volume] } };
}

export function withRayContainer(pod: PodManifest, edit: (ray: ContainerTemplate) => ContainerTemplate): PodManifest {
  const [ray, ...others] = pod.spec.containers;
  return { ...pod, spec: { ...pod.spec, containers: [edit(ray), ...others] } };
}
