import { readFileSync } from "node:fs";
import type { Readable } from "node:stream";
import { json, text } from "node:stream/consumers";
import { Agent, type Dispatcher, request } from "undici";
import { ArmError } from "../../arm/errors.ts";
import type { JournalEntry, JournalPage } from "../../arm/journal.ts";
import type { Json, JsonObject } from "../../arm/json.ts";
import { type SessionSettings, Sessions } from "../../arm-client/sessions.ts";
import type { Pod } from "../../kube/api/pod.ts";
import { until } from "../../kube/until.ts";
import type { Rule, RuleDraft } from "../../local-azure/arm/faults/rule.ts";
import type { ResourceReport } from "../../local-azure/arm/gateway/command-routes.ts";
import type { LogRequest, ReplicaSample } from "../../local-azure/arm/handler.ts";
import type { StoredOperation } from "../../local-azure/store/resources.ts";
import { verifiedSettings } from "../control-socket.ts";
import { armEndpoint, type Home, type HomeSettings, NotRunningError } from "../home.ts";

type RequestOptions = Partial<Pick<Dispatcher.RequestOptions, "method" | "query" | "body">>;

/** A client of the local Azure's own `/slipway/` routes, which have no counterpart in ARM. */
export class LocalAzureClient {
  #agent: Agent | undefined;

  constructor(
    private readonly home: Home,
    readonly settings: HomeSettings,
  ) {}

  /** Throws if the home has never been started, or if its ports lead to the stack of a copy. */
  static async open(home: Home): Promise<LocalAzureClient> {
    return new LocalAzureClient(home, await verifiedSettings(home));
  }

  async resources(): Promise<ResourceReport[]> {
    return (await json(await this.#request("resources"))) as ResourceReport[];
  }

  async deployments(): Promise<ResourceReport[]> {
    return (await json(await this.#request("deployments"))) as ResourceReport[];
  }

  /** Returns a resource as a GET would, whatever its type's api-versions are. */
  async resource(id: string): Promise<JsonObject> {
    return (await json(await this.#request("resource", { query: { id } }))) as JsonObject;
  }

  async replicaHistory(id: string): Promise<ReplicaSample[]> {
    return (await json(await this.#request("replicas", { query: { id } }))) as ReplicaSample[];
  }

  async journal(after: number, id: string | undefined): Promise<JournalPage> {
    return (await json(await this.#request("journal", { query: { after, id } }))) as JournalPage;
  }

  untilAnswering(): Promise<void> {
    return until("the local Azure", async () => Array.isArray(await this.resources()));
  }

  async requests(): Promise<JournalEntry[]> {
    return (await json(await this.#request("requests"))) as JournalEntry[];
  }

  async faults(): Promise<Rule[]> {
    return (await json(await this.#request("faults"))) as Rule[];
  }

  async addFault(draft: RuleDraft | Json): Promise<Rule> {
    return (await json(await this.#request("faults", { method: "POST", body: JSON.stringify(draft) }))) as Rule;
  }

  /** Clears every rule if `ids` is empty. */
  async clearFaults(ids: number[]): Promise<Rule[]> {
    return (await json(await this.#request("faults", { method: "DELETE", query: { id: ids } }))) as Rule[];
  }

  async kubeconfig(id: string): Promise<string> {
    return text(await this.#request("kubeconfig", { query: { id } }));
  }

  /** Returns the version to which the cluster's channel has begun to upgrade it. */
  async autoUpgrade(id: string, version: string | undefined): Promise<string> {
    const query = { id, version };
    return ((await json(await this.#request("upgrade", { method: "POST", query }))) as { version: string }).version;
  }

  /** With `masked`, the local Azure masks the resource's secrets, some of which it gives to no client. */
  logs(id: string, request: LogRequest & { masked?: boolean }): Promise<Readable> {
    return this.#request("logs", { query: { id, ...request } });
  }

  async operations(id: string): Promise<StoredOperation[]> {
    return (await json(await this.#request("operations", { query: { id } }))) as StoredOperation[];
  }

  /** Returns a pod in which the container runs, after waking the workload if it is idle. */
  async runningPod(id: string, container: string | undefined): Promise<Pod> {
    return (await json(await this.#request("pod", { method: "POST", query: { id, container } }))) as Pod;
  }

  /** Resolves once the new containers run. */
  async restart(id: string): Promise<void> {
    await text(await this.#request("restart", { method: "POST", query: { id } }));
  }

  /** Creates ARM clients. They get their token from here, as @azure/identity would need the CA in the environment. */
  async sessions(settings: SessionSettings): Promise<Sessions> {
    let token: string | undefined = await this.#signIn();
    const tokens = { token: async () => (token ??= await this.#signIn()), forget: () => void (token = undefined) };
    return new Sessions(settings, this.#dispatcher(), () => tokens);
  }

  #dispatcher(): Agent {
    // Only the first certificate, the local Azure's CA, is loaded. The rest would take longer than the request.
    this.#agent ??= new Agent({
      connect: { ca: /^[^]*?END CERTIFICATE-+/.exec(readFileSync(this.home.trustBundle, "utf8"))?.[0] },
    });
    return this.#agent;
  }

  async #request(route: string, options: RequestOptions = {}): Promise<Readable> {
    const headers = { authorization: `Bearer ${await this.#signIn()}` };
    const url = `${armEndpoint(this.settings)}/slipway/${route}`;
    const query = Object.fromEntries(Object.entries(options.query ?? {}).filter(([, value]) => value !== undefined));
    const reply = await request(url, { dispatcher: this.#dispatcher(), ...options, query, headers, bodyTimeout: 0 });
    if (reply.statusCode === 200) return reply.body;
    throw ArmError.fromReply(reply.statusCode, (await reply.body.json()) as Json);
  }

  async #signIn(): Promise<string> {
    const { tenant, clientId, clientSecret } = this.settings.directory;
    const form = new URLSearchParams({
      grant_type: "client_credentials",
      client_id: clientId,
      client_secret: clientSecret,
    });
    try {
      const url = `${armEndpoint(this.settings)}/${tenant}/oauth2/v2.0/token`;
      const reply = await request(url, { dispatcher: this.#dispatcher(), method: "POST", body: form.toString() });
      return ((await reply.body.json()) as { access_token: string }).access_token;
    } catch {
      throw new NotRunningError(this.home);
    }
  }
}
