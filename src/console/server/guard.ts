import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { sameSecret } from "../../arm/same-secret.ts";

/** Workloads have the other names below `.localhost`, and the other addresses of 127.0.0.0/8. */
const OWN_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/;

/** The page may load only its own files, and no other page may frame it, open it as its own window, or embed its data. */
export const browserRules: MiddlewareHandler = secureHeaders({
  strictTransportSecurity: false,
  xFrameOptions: "DENY",
  contentSecurityPolicy: {
    defaultSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
    requireTrustedTypesFor: ["'script'"],
  },
});

/** Refuses a request under another name, by which a site could reach loopback, and one that another origin made. */
export const requireOwnOrigin: MiddlewareHandler = async (context, next) => {
  const [host = "", origin] = [context.req.header("host"), context.req.header("origin")];
  if (OWN_HOST.test(host) && (origin === undefined || origin === `http://${host}`)) return next();
  return context.json(
    { error: "The console answers only its own page, at the URL that `slipway console` prints." },
    403,
  );
};

/** The token is never a cookie, because a browser would send that to workloads on this machine's other ports too. */
export function requireToken(token: string): MiddlewareHandler {
  return async (context, next) => {
    const given = /^Bearer (.+)$/.exec(context.req.header("authorization") ?? "")?.[1] ?? context.req.query("token");
    if (sameSecret(given ?? "", token)) return next();
    return context.json({ error: "This needs the console's token. Open the URL that `slipway console` prints." }, 401);
  };
}
