import { isIP } from "node:net";
import { createSecureContext, type SecureContext } from "node:tls";
import { isAzureName } from "./azure-domains.ts";
import type { KeyPair } from "./virtual-host.ts";

/** Clients choose the names, so the cache needs a limit. */
const MAX_CACHED = 1000;

/** Issues and caches a TLS certificate for each host name. */
export class CertificateCache {
  readonly #issued = new Map<string, Promise<SecureContext>>();

  constructor(
    private readonly domain: string,
    private readonly certify: (host: string) => Promise<KeyPair>,
  ) {}

  /** A local name gets a certificate even if nothing serves it, so that the caller can read the 404. */
  async for(host: string, own: KeyPair | undefined): Promise<SecureContext> {
    const local = host.endsWith(`.${this.domain}`);
    if (own && !local) return createSecureContext(own);
    const name = local || isAzureName(host) || isIP(host) ? host : this.domain;
    if (this.#issued.size >= MAX_CACHED) this.#issued.clear();
    const context = this.#issued.get(name) ?? this.certify(name).then((pair) => createSecureContext(pair));
    this.#issued.set(name, context);
    return context.catch((error: unknown) => {
      this.#issued.delete(name);
      throw error;
    });
  }
}
