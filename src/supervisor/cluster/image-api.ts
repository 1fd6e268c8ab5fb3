import { lookup } from "node:dns/promises";
import { createReadStream } from "node:fs";
import type { ImageApi } from "../../local-azure/runtime/pod-runtime.ts";
import { type CondaImage, ensureCondaImage } from "../../local-cluster/conda-image.ts";
import { fullImageName } from "../../local-cluster/image-name.ts";
import { Images } from "../../local-cluster/images.ts";
import type { ClusterSettings } from "../../local-cluster/layout.ts";
import type { NamespaceHandle } from "../../local-cluster/namespaces.ts";
import { PROXY_VARIABLES } from "../../local-cluster/proxy.ts";
import { writeRegistryHosts } from "../../local-cluster/registry-hosts.ts";
import type { SupervisorDependencies } from "../dependencies.ts";
import type { GuestClusters } from "../guests/guest-clusters.ts";
import { imageOf } from "./programs.ts";

interface ImageDependencies extends Pick<SupervisorDependencies, "home" | "env" | "log"> {
  node: NamespaceHandle;
  settings: ClusterSettings;
  guests: GuestClusters;
}

export function imageApi({ home, env, log, node, settings, guests }: ImageDependencies): ImageApi {
  const images = new Images(node);
  const providing = new Map<string, Promise<string>>();
  let mirrored: string[] = [];

  async function provide(image: CondaImage): Promise<string> {
    if ((await images.list()).includes(image.name)) return image.name;
    const context = { env: { ...env, PATH: node.path }, report: (step: string) => log.debug(step) };
    await images.load(createReadStream(await ensureCondaImage(home.cache, image, context)));
    return image.name;
  }

  /** An image is kept where its registry cannot be asked, so that a laptop with no network goes on working. */
  async function isInReach(name: string): Promise<boolean> {
    const [registry = ""] = name.split("/");
    const [host = ""] = registry.split(":");
    if (mirrored.includes(registry) || ["localhost", "127.0.0.1"].includes(host)) return true;
    if (settings.offline) return false;
    return PROXY_VARIABLES.some((variable) => env[variable]) || lookup(host).then(Boolean, () => false);
  }

  return {
    provideImage(program) {
      const image = imageOf(program);
      const provided = providing.get(image.name) ?? provide(image).finally(() => providing.delete(image.name));
      providing.set(image.name, provided);
      return provided;
    },
    async mirrorRegistries(hosts) {
      mirrored = hosts;
      await writeRegistryHosts(settings.registriesFolder, hosts);
      await guests.mirrorRegistries(hosts);
    },
    async expirePulledImages(given) {
      const pulled = await images.pulledAmong(given.flatMap(taggedName));
      const inReach = await Promise.all(pulled.map(isInReach));
      if (inReach.includes(true)) await images.untag(pulled.filter((_, index) => inReach[index]));
    },
    async expireImages(given) {
      const names = given.flatMap(taggedName);
      await Promise.all([images.untag(names), guests.untagImages(names)]);
    },
  };
}

/** An image that is named by its digest never changes, and the kubelet reports one whose name is malformed. */
function taggedName(image: string): string[] {
  try {
    return image.includes("@") ? [] : [fullImageName(image)];
  } catch {
    return [];
  }
}
