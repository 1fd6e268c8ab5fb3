import { allContainers } from "../../../arm/types/container-group/rules.ts";
import { type Puller, pullLogins, pullRefusal, type RegistrySetting } from "../container-registry/pulls.ts";
import type { ProviderContext } from "../context.ts";
import { identitiesOf } from "../managed-identity/assigned.ts";
import { identityEndpoint, identityHeaderOf } from "../managed-identity/endpoint.ts";
import type { Group } from "./group.ts";

/** A group's pod signs in to other services with these. */
export interface GroupAccess {
  logins: RegistrySetting[];
  /** Every container gets these variables. */
  variables: { name: string; value?: string; secureValue?: string }[];
}

function pullerOf(group: Group): Puller {
  return { holder: group, registries: group.body.properties.imageRegistryCredentials ?? [] };
}

export function imagesOf({ body }: Group): string[] {
  return allContainers(body.properties).map(({ properties }) => properties.image);
}

/** Azure gives a group its tokens at the metadata address. Here they come as an app's do, which the SDKs try first. */
export function accessOf(context: ProviderContext, group: Group): GroupAccess {
  const variables = [
    { name: "IDENTITY_ENDPOINT", value: identityEndpoint(context) },
    { name: "IDENTITY_HEADER", secureValue: identityHeaderOf(group, context.directory) },
  ];
  return { logins: pullLogins(context, pullerOf(group)), variables: identitiesOf(group).length > 0 ? variables : [] };
}

/** Says why a local registry would refuse one of the group's images, if it would. */
export function imageRefusal(context: ProviderContext, group: Group): string | undefined {
  return pullRefusal(context, pullerOf(group), imagesOf(group));
}
