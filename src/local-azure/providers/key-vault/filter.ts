import { ArmError } from "../../../arm/errors.ts";
import { type Claims, requireToken } from "../../arm/sign-in.ts";
import { bodyWithin, jsonReply, type Reply, type Request } from "../../runtime/ingress/message.ts";
import type { Filter } from "../../runtime/ingress/virtual-host.ts";
import type { ProviderContext } from "../context.ts";
import { VAULT_ROUTES } from "./data-plane.ts";
import { denialOf } from "./permissions.ts";
import type { Vault } from "./secrets.ts";

const LARGEST_BODY_BYTES = 256 * 1024;

/** Answers the data plane of the vault with this key. */
export function vaultFilter(context: ProviderContext, key: string): Filter {
  return async (request) => {
    try {
      return await answer(context, key, request);
    } catch (error) {
      if (!(error instanceof ArmError)) throw error;
      // The SDKs send no token until they are challenged, and want the resource to be a parent of the host's name.
      const resource = `https://${request.authority.replace(/^[^.]*\./, "")}`;
      const challenge = `Bearer authorization="https://login.microsoftonline.com/${context.directory.tenant}", resource="${resource}"`;
      return jsonReply(error.status, error.toBody(), error.status === 401 ? { "www-authenticate": challenge } : {});
    }
  };
}

async function signedIn({ directory }: ProviderContext, { headers }: Request): Promise<Claims> {
  const claims = await requireToken(headers.authorization, directory);
  if (/^https:\/\/vault\./i.test(claims.audience)) return claims;
  throw new ArmError(
    401,
    "Unauthorized",
    "The token is for another service. Ask for https://vault.azure.net/.default.",
  );
}

async function answer(context: ProviderContext, key: string, request: Request): Promise<Reply> {
  const { resources } = context;
  const { principalId } = await signedIn(context, request);
  const body = await bodyWithin(request, LARGEST_BODY_BYTES);
  if (!body) throw new ArmError(413, "RequestEntityTooLarge", "A secret's value can be at most 25 KB.");
  const line = `${request.method} /${request.path.replace(/\?.*/, "").split("/").filter(Boolean).join("/")}`;
  const [vault, route] = [
    resources.get(key) as Vault | undefined,
    VAULT_ROUTES.find(([pattern]) => pattern.test(line)),
  ];
  if (!vault || !route)
    throw new ArmError(404, "NotFound", "A local vault holds secrets, and no keys or certificates.");
  const [pattern, operation, serve] = route;
  const [, name = "", version = ""] = pattern.exec(line) ?? [];
  const denial = denialOf(resources, vault, { principalId, operation, secret: name });
  if (denial)
    return jsonReply(403, { error: { code: "Forbidden", message: denial.message, innererror: { code: denial.code } } });
  const result = serve({ resources, vault, origin: `https://${request.authority}`, name, version, body });
  return result ? jsonReply(200, result) : { status: 204, headers: {} };
}
