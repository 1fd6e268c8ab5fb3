import { createHmac } from "node:crypto";
import { type Context, Hono } from "hono";
import { errors, jwtVerify, SignJWT } from "jose";
import { ArmError } from "../../arm/errors.ts";
import { sameSecret } from "../../arm/same-secret.ts";

/** The local Azure's stand-in for Entra ID has one tenant, one subscription and one service principal. */
export interface Directory {
  tenant: string;
  subscription: string;
  clientId: string;
  clientSecret: string;
  /** This key signs access tokens. It is stored, so that tokens outlive a restart. */
  tokenKey: string;
}

export interface Principal {
  principalId: string;
  clientId: string;
}

export const TOKEN_SECONDS = 3600;
/** az skips its call to the public cloud only for an authority that ends in /adfs. */
const ANY_TENANT = ["adfs", "common", "organizations"];

/** Returns a secret that is always the same for the same parts, and that nobody without the home can work out. */
export function derivedSecret({ tokenKey }: Pick<Directory, "tokenKey">, ...parts: string[]): Buffer {
  return createHmac("sha256", tokenKey)
    .update(["derived", ...parts].join("\n"))
    .digest();
}

export function issueToken(
  directory: Directory,
  { principalId, clientId }: Principal,
  audience: string,
): Promise<string> {
  return new SignJWT({ oid: principalId, appid: clientId, tid: directory.tenant })
    .setProtectedHeader({ alg: "HS256", typ: "JWT" })
    .setIssuer(`https://sts.windows.net/${directory.tenant}/`)
    .setAudience(audience)
    .setNotBefore("5 minutes ago")
    .setIssuedAt()
    .setExpirationTime(`${TOKEN_SECONDS}s`)
    .sign(Buffer.from(directory.tokenKey));
}

/** This is what a valid token says. */
export interface Claims {
  principalId: string;
  audience: string;
}

export async function requireToken(authorization: string | undefined, directory: Directory): Promise<Claims> {
  const token = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
  if (!token)
    throw new ArmError(
      401,
      "AuthenticationFailed",
      "The request has no bearer token. Sign in with the credentials from `slipway env`.",
    );
  try {
    const { payload } = await jwtVerify(token, Buffer.from(directory.tokenKey), { algorithms: ["HS256"] });
    return { principalId: String(payload.oid), audience: String(payload.aud) };
  } catch (error) {
    const code = error instanceof errors.JWTExpired ? "ExpiredAuthenticationToken" : "InvalidAuthenticationToken";
    throw new ArmError(401, code, "The token is not valid here. Sign in again.");
  }
}

/** By these routes az, Terraform and the SDKs find the endpoints and get a token. */
export function signInRoutes(directory: Directory, suffixes: Record<string, string>): Hono {
  const originOf = (context: Context): string => new URL(context.req.url).origin;
  const configuration = (context: Context): Response => {
    const base = `${originOf(context)}/${encodeURIComponent(context.req.param("tenant") ?? "")}`;
    return context.json({
      issuer: `${base}/v2.0`,
      authorization_endpoint: `${base}/oauth2/v2.0/authorize`,
      token_endpoint: `${base}/oauth2/v2.0/token`,
      end_session_endpoint: `${base}/oauth2/v2.0/logout`,
      jwks_uri: `${base}/discovery/v2.0/keys`,
    });
  };
  return new Hono()
    .get("/metadata/endpoints", (context) =>
      context.json({ ...endpoints(originOf(context), context.req.query("api-version") ?? ""), suffixes }),
    )
    .get("/:tenant/.well-known/openid-configuration", configuration)
    .get("/:tenant/v2.0/.well-known/openid-configuration", configuration)
    .on("POST", ["/:tenant/oauth2/token", "/:tenant/oauth2/v2.0/token"], async (context) => {
      const form = new URLSearchParams(await context.req.text());
      const [status, error, description] = refusalOf(context.req.param("tenant"), form, directory) ?? [];
      if (status) return context.json({ error, error_description: description }, status);
      const audience = form.get("resource") ?? (form.get("scope") ?? "").replace(/\/\.default.*/, "");
      const { clientId } = directory;
      const token = await issueToken(directory, { principalId: clientId, clientId }, audience);
      return context.json({ token_type: "Bearer", expires_in: TOKEN_SECONDS, access_token: token });
    });
}

type OAuthError = [status: 400 | 401, error: string, description: string];

function refusalOf(tenant: string, form: URLSearchParams, directory: Directory): OAuthError | undefined {
  const cure = "Use the values from `slipway env`.";
  if (form.get("grant_type") !== "client_credentials")
    return [400, "unsupported_grant_type", "The local Azure signs in only a service principal, by its secret."];
  if (![directory.tenant, ...ANY_TENANT].includes(tenant.toLowerCase()))
    return [400, "invalid_request", `AADSTS90002: This is not the local Azure's tenant. ${cure}`];
  if (form.get("client_id")?.toLowerCase() !== directory.clientId)
    return [400, "unauthorized_client", `AADSTS700016: This is not the local Azure's client id. ${cure}`];
  if (sameSecret(form.get("client_secret") ?? "", directory.clientSecret)) return undefined;
  return [401, "invalid_client", `AADSTS7000215: The client secret is wrong. ${cure}`];
}

function endpoints(origin: string, apiVersion: string): object {
  // az asks in the oldest form. Terraform takes any other tenant or identity provider for Azure Stack, and refuses it.
  const loginEndpoint = apiVersion.startsWith("2015") || apiVersion === "1.0" ? `${origin}/adfs` : origin;
  return {
    name: "slipway",
    resourceManager: origin,
    microsoftGraphResourceId: origin,
    galleryEndpoint: origin,
    graphEndpoint: origin,
    portalEndpoint: origin,
    authentication: { loginEndpoint, audiences: [origin], tenant: "common", identityProvider: "AAD" },
  };
}
