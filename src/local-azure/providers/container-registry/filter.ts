import { Readable } from "node:stream";
import { ArmError } from "../../../arm/errors.ts";
import { requireToken } from "../../arm/sign-in.ts";
import { bodyWithin, jsonReply, type Reply, type Request } from "../../runtime/ingress/message.ts";
import type { Filter } from "../../runtime/ingress/virtual-host.ts";
import { isTrue, propertiesOf } from "../shared/named-records.ts";
import {
  type Access,
  authenticate,
  type Login,
  type LoginDependencies,
  loginOf,
  type Registry,
  refusalOf,
  tokenLogin,
} from "./logins.ts";
import type { Manifests } from "./manifests.ts";

export interface FilterDependencies extends LoginDependencies {
  manifestsOf: (registry: Registry) => Manifests;
  /** This is called with `REPOSITORY:TAG` once a tag has been pushed, before the client hears of it. */
  onTagPushed: (registry: Registry, image: string) => Promise<void>;
}

type Forward = Parameters<Filter>[1];

const LARGEST_MANIFEST_BYTES = 4 * 1024 * 1024;
const LARGEST_FORM_BYTES = 64 * 1024;
const MANIFEST_PATH = /^\/v2\/([\w./-]+)\/manifests\/([\w.:-]+)$/;

/** Does what Azure Container Registry adds to a plain registry: its sign-in and its roles. */
export function registryFilter(deps: FilterDependencies, key: string): Filter {
  return async (request, forward) => {
    const registry = deps.resources.get(key) as Registry | undefined;
    const path = request.path.replace(/\?.*/, "");
    if (!registry) return failure(404, "NAME_UNKNOWN", "The registry has been deleted.");
    if (path === "/oauth2/exchange") return exchange(deps, registry, request);
    if (path === "/oauth2/token") return issueAccessToken(deps, registry, request);
    const login = loginIn(request);
    if (/^\/v2\/?$/.test(path))
      return authenticate(deps, registry, login) ? jsonReply(200, {}) : challenge(request, "Sign in first.");
    const refusal = refusalOf(deps, registry, login, accessFor(request));
    if (refusal) return challenge(request, refusal);
    const [, repository, reference] = MANIFEST_PATH.exec(path) ?? [];
    if (!repository || !reference || accessFor(request) === "pull") return forward(request);
    return changeManifest(deps, registry, { repository, reference, request }, forward);
  };
}

function accessFor({ method }: Request): Access {
  if (method === "DELETE") return "delete";
  return method === "GET" || method === "HEAD" ? "pull" : "push";
}

function failure(status: number, code: string, message: string, headers = {}): Reply {
  return jsonReply(
    status,
    { errors: [{ code, message }] },
    { "docker-distribution-api-version": "registry/2.0", ...headers },
  );
}

/** A node pulls over plain HTTP, by an address, and could not resolve the name in a bearer challenge. */
function challenge({ authority, headers }: Request, message: string): Reply {
  const bearer = `Bearer realm="https://${authority}/oauth2/token",service="${authority}"`;
  const wanted = headers["x-forwarded-proto"] === "https" ? bearer : 'Basic realm="Azure Container Registry"';
  return failure(401, "UNAUTHORIZED", message, { "www-authenticate": wanted });
}

/** An access token is the login itself, as in basic authentication, so a changed password ends it too. */
function loginIn({ headers }: Request): Login {
  const encoded = /^(?:Basic|Bearer) +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  const [, username, password] = /^([^:]*):(.*)$/s.exec(Buffer.from(encoded, "base64").toString()) ?? [];
  return { username, password };
}

async function formOf(request: Request): Promise<URLSearchParams> {
  return new URLSearchParams((await bodyWithin(request, LARGEST_FORM_BYTES))?.toString());
}

/** Exchanges a token from Entra ID for the registry's refresh token, as `az acr login` asks. */
async function exchange({ directory }: FilterDependencies, registry: Registry, request: Request): Promise<Reply> {
  const token = (await formOf(request)).get("access_token") ?? "";
  try {
    const { principalId } = await requireToken(`Bearer ${token}`, directory);
    return jsonReply(200, { refresh_token: loginOf(directory, registry, principalId).password });
  } catch (error) {
    if (!(error instanceof ArmError)) throw error;
    return failure(401, "UNAUTHORIZED", error.message);
  }
}

async function issueAccessToken(deps: FilterDependencies, registry: Registry, request: Request): Promise<Reply> {
  const form = await formOf(request);
  const refreshToken = form.get("refresh_token");
  const posted = { username: form.get("username") ?? undefined, password: form.get("password") ?? undefined };
  const login = refreshToken ? tokenLogin(refreshToken) : posted.username ? posted : loginIn(request);
  const isAnonymous = !login.password && isTrue(propertiesOf(registry).anonymousPullEnabled);
  if (!isAnonymous && !authenticate(deps, registry, login))
    return failure(401, "UNAUTHORIZED", "The login is missing or wrong. Get one with: az acr login --expose-token");
  const token = Buffer.from(`${login.username ?? ""}:${login.password ?? ""}`).toString("base64");
  return jsonReply(200, { access_token: token, token });
}

async function changeManifest(
  deps: FilterDependencies,
  registry: Registry,
  { request, ...name }: { repository: string; reference: string; request: Request },
  forward: Forward,
): Promise<Reply> {
  const body = await bodyWithin(request, LARGEST_MANIFEST_BYTES);
  if (!body) return failure(413, "MANIFEST_INVALID", "A manifest can be at most 4 MB.");
  const reply = await forward({ ...request, body: request.body && Readable.from([body]) });
  if (reply.status >= 300) return reply;
  const manifests = deps.manifestsOf(registry);
  if (request.method === "DELETE") await manifests.remove(name);
  else
    await manifests.save({
      ...name,
      contentType: request.headers["content-type"] ?? "",
      base64: body.toString("base64"),
    });
  if (!name.reference.includes(":")) await deps.onTagPushed(registry, `${name.repository}:${name.reference}`);
  return reply;
}
