import { createHash } from "node:crypto";
import type { Dispatcher } from "undici";
import type { Cloud, Credential } from "../arm/credential.ts";
import { canonical } from "../arm/json.ts";
import { RequestBudget } from "./budget.ts";
import type { ArmClient } from "./client.ts";
import { IssuedCredentials } from "./issued.ts";
import { ListCache } from "./list-cache.ts";
import { PartAwareClient } from "./parts.ts";
import { RecentReads } from "./recent-reads.ts";
import { ResponseCache } from "./response-cache.ts";
import { type TokenSource, tokenSource } from "./tokens.ts";

export interface SessionSettings {
  cloud: Cloud;
  federatedTokenFile?: string;
  userAgent: string;
}

export interface Session {
  client: ArmClient;
  issued: IssuedCredentials;
  lists: ListCache;
  recent: RecentReads;
  responses: ResponseCache;
  tokens: TokenSource;
}

/** Beyond this number the least recently used session is evicted, so that rotated credentials do not pile up. */
const MAX_SESSIONS = 1000;

/** Keeps a session for each credential. All the sessions of one subscription share a request budget. */
export class Sessions {
  readonly #sessions = new Map<string, Session>();
  readonly #budgets = new Map<string, RequestBudget>();

  constructor(
    private readonly settings: SessionSettings,
    private readonly dispatcher: Dispatcher,
    private readonly signIn: typeof tokenSource = tokenSource,
  ) {}

  /** This is the cloud that the operator is configured with. A credential may name another. */
  get cloud(): Cloud {
    return this.settings.cloud;
  }

  budgets(): { subscription: string; budget: RequestBudget }[] {
    return [...this.#budgets].map(([key, budget]) => ({ subscription: key.slice(key.indexOf(" ") + 1), budget }));
  }

  for(credential: Credential): Session {
    const key = createHash("sha256").update(canonical(credential)).digest("hex");
    const session = this.#sessions.get(key) ?? this.#open(credential);
    this.#sessions.delete(key);
    this.#sessions.set(key, session);
    const [oldest] = this.#sessions.keys();
    if (oldest && this.#sessions.size > MAX_SESSIONS) this.#sessions.delete(oldest);
    return session;
  }

  #open(credential: Credential): Session {
    const { federatedTokenFile, userAgent } = this.settings;
    const cloud = credential.cloud ?? this.settings.cloud;
    const subscription = `${cloud.endpoint} ${credential.subscription}`.toLowerCase();
    const budget = this.#budgets.get(subscription) ?? new RequestBudget();
    this.#budgets.set(subscription, budget);
    const tokens = this.signIn(credential, cloud, federatedTokenFile);
    const client = new PartAwareClient({
      endpoint: cloud.endpoint,
      tokens,
      budget,
      dispatcher: this.dispatcher,
      userAgent,
    });
    return {
      client,
      tokens,
      issued: new IssuedCredentials(client),
      lists: new ListCache(client),
      recent: new RecentReads(client),
      responses: new ResponseCache(client),
    };
  }
}
