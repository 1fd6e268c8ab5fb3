import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { idKey } from "../../../arm/id.ts";
import { textAt } from "../../../arm/json.ts";
import { sameSecret } from "../../../arm/same-secret.ts";
import { APP_TYPE } from "../../../arm/types/container-app/body.ts";
import { containerGroupType } from "../../../arm/types/container-group/type.ts";
import { containerJobType } from "../../../arm/types/container-job.ts";
import { principalOf } from "../../arm/identities.ts";
import { type Directory, derivedSecret, issueToken, type Principal, TOKEN_SECONDS } from "../../arm/sign-in.ts";
import type { Resources, StoredResource } from "../../store/resources.ts";
import type { ProviderContext } from "../context.ts";
import { type IdentityHolder, identitiesOf } from "./assigned.ts";

/** The port is fixed because replicas outlive this process and keep it in a variable. It is on the node's network. */
const IDENTITY_PORT = 42_356;
export const IDENTITY_PATH = "/msi/token";
const HOLDER_TYPES = [APP_TYPE, containerJobType.name, containerGroupType.name];

/** Returns the value of a container's `IDENTITY_ENDPOINT` variable. */
export function identityEndpoint({ ingress }: Pick<ProviderContext, "ingress">): string {
  return `http://${ingress.podAddress}:${IDENTITY_PORT}${IDENTITY_PATH}`;
}

/** Returns the secret by which the holder's containers are known. An app has its own in its state. */
export function identityHeaderOf({ id, state }: Pick<StoredResource, "id" | "state">, directory: Directory): string {
  return textAt(state, "identityHeader") ?? derivedSecret(directory, "identity", idKey(id)).toString("hex");
}

export async function serveIdentity({ resources, directory, ingress, signal }: ProviderContext): Promise<void> {
  const listener = getRequestListener(identityRoutes(resources, directory).fetch);
  const server = createServer((request, response) => void listener(request, response));
  await once(server.listen({ port: IDENTITY_PORT, host: ingress.podAddress, signal }), "listening");
}

/** Issues managed identity tokens by App Service's protocol, which Container Apps also uses. */
export function identityRoutes(resources: Pick<Resources, "list">, directory: Directory): Hono {
  return new Hono().on("GET", [IDENTITY_PATH, `${IDENTITY_PATH}/`], async (context) => {
    const refuse = (statusCode: 400 | 401, message: string): Response =>
      context.json({ statusCode, message }, statusCode);
    const header = context.req.header("x-identity-header") ?? "";
    const holders = HOLDER_TYPES.flatMap((type) => resources.list("", type));
    const holder = holders.find((each) => sameSecret(header, identityHeaderOf(each, directory)));
    if (!holder) return refuse(401, "Send the value of IDENTITY_HEADER in the header X-IDENTITY-HEADER.");
    const query = context.req.query();
    const { resource } = query;
    if (!resource) return refuse(400, "Say what the token is for with ?resource=.");
    const principal = principalFor(holder, query);
    if (!principal)
      return refuse(
        400,
        "The resource has no such identity. Name a user-assigned one by client_id, principal_id or mi_res_id.",
      );
    return context.json({
      access_token: await issueToken(directory, principal, resource),
      expires_on: String(Math.floor(Date.now() / 1000) + TOKEN_SECONDS),
      resource,
      token_type: "Bearer",
      client_id: principal.clientId,
    });
  });
}

/** Returns the identity that the query names, or else the system-assigned one. A group's only identity needs no name. */
function principalFor(holder: IdentityHolder, query: Record<string, string>): Principal | undefined {
  const identities = identitiesOf(holder);
  const isGroup = idKey(holder.id).includes(idKey(`/${containerGroupType.name}/`));
  const usual = isGroup && identities.length === 1 ? identities.join() : holder.id;
  const named = idKey(query.client_id ?? query.principal_id ?? query.object_id ?? query.mi_res_id ?? usual);
  const found = identities.find((id) =>
    [idKey(id), principalOf(id).clientId, principalOf(id).principalId].includes(named),
  );
  return found === undefined ? undefined : principalOf(found);
}
