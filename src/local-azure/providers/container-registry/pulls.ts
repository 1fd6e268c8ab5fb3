import { lastName } from "../../../arm/id.ts";
import { principalOf } from "../../arm/identities.ts";
import type { ProviderContext } from "../context.ts";
import { type IdentityHolder, identityNamed } from "../managed-identity/assigned.ts";
import { azureHost, localAuthority, nameIn } from "../shared/host-names.ts";
import { named } from "../shared/named-records.ts";
import { type Login, loginOf, REGISTRY_TYPE, type Registry, refusalOf } from "./logins.ts";

export type PullDependencies = Pick<ProviderContext, "resources" | "directory" | "domain" | "ingressPort" | "runtime">;

/** This is how a workload is told to sign in to one registry. */
export interface RegistrySetting extends Login {
  server: string;
  identity?: string;
}

/** A workload pulls as itself or, if it has one, as its environment. */
export interface Puller {
  holder: IdentityHolder;
  environment?: IdentityHolder;
  registries: RegistrySetting[];
}

/** Returns the registry that answers at a server's name, if one of the local Azure's does. */
export function registryAt(deps: PullDependencies, server: string): Registry | undefined {
  const name = deps.runtime?.host && nameIn(deps, "registry", server.replace(/^https?:\/\/|\/$/g, ""));
  return name ? (named(deps.resources, REGISTRY_TYPE, name) as Registry | undefined) : undefined;
}

export function serversOf(deps: PullDependencies, id: string): string[] {
  return [localAuthority(deps, "registry", id), azureHost("registry", id)];
}

function identityFor({ holder, environment }: Puller, setting: string): string | undefined {
  const own = identityNamed(holder, setting);
  if (own !== undefined || !environment || setting.toLowerCase() === "system") return own;
  return identityNamed(environment, setting.replace(/^system-environment$/i, "system"));
}

/** Returns the logins for a pull secret. One for a local registry goes under both its names, since templates mix them. */
export function pullLogins(deps: PullDependencies, puller: Puller): RegistrySetting[] {
  return puller.registries.flatMap((setting) => {
    const registry = registryAt(deps, setting.server);
    if (!registry) return setting;
    const identity = setting.identity && identityFor(puller, setting.identity);
    const login = identity ? loginOf(deps.directory, registry, principalOf(identity).principalId) : setting;
    return serversOf(deps, registry.id).map((server) => ({ ...login, server }));
  });
}

/**
 * Says why a local registry would refuse one of the images. A node that already has an image would not ask the
 * registry, so this is what makes a missing role fail every time.
 */
export function pullRefusal(deps: PullDependencies, puller: Puller, images: string[]): string | undefined {
  for (const image of images) {
    const registry = registryAt(deps, image.split("/")[0] ?? "");
    if (!registry) continue;
    const [server] = serversOf(deps, registry.id);
    const login = pullLogins(deps, puller).find((each) => each.server === server);
    const refusal = refusalOf(deps, registry, login ?? {}, "pull");
    const unassigned =
      login?.identity &&
      `The identity "${login.identity}" is not assigned to ${lastName(puller.holder.id)}. Assign it.`;
    if (refusal) return `The image ${image} could not be pulled (UNAUTHORIZED). ${unassigned || refusal}`;
  }
  return undefined;
}

/** Providers pass this to `ProviderContext.shared`. It tells a pull that has failed when it is worth trying again. */
export function latestPush(): { at: number } {
  return { at: 0 };
}
