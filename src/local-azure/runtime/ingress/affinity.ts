import type { Reply, Request } from "./message.ts";

/** Container Apps gives its cookie this name. */
const COOKIE = "acaAffinity";

export function affinityOf({ headers }: Request): string | undefined {
  return new RegExp(`(?:^|;\\s*)${COOKIE}="?(\\w+)`).exec(headers.cookie ?? "")?.[1];
}

export function withAffinity(reply: Reply, affinity: string, { headers }: Request): Reply {
  // A client would not send a Secure cookie back over plain HTTP.
  const secure = headers["x-forwarded-proto"] === "https" ? "; SameSite=None; Secure" : "";
  const cookies = [reply.headers["set-cookie"] ?? [], `${COOKIE}="${affinity}"; Path=/; HttpOnly${secure}`].flat();
  return { ...reply, headers: { ...reply.headers, "set-cookie": cookies } };
}
