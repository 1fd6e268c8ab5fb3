import { scrub } from "../../../arm/secrets.ts";
import type { ScaleRule, Template } from "../../../arm/types/container-app/body.ts";
import type { ProviderContext } from "../context.ts";
import { localAuthority } from "../shared/host-names.ts";
import { accountNamed } from "../storage/accounts.ts";
import { sourceFor } from "./scale-sources/catalogue.ts";
import type { Resolve, RuleContext } from "./scale-sources/trigger.ts";
import { concurrencyOf } from "./scaling.ts";

const POLL_TIMEOUT_MS = 10_000;

/** Returns the scale rules that poll an event source, as opposed to counting traffic. */
export function eventRules({ scale }: Template): ScaleRule[] {
  return (scale?.rules ?? []).filter((rule) => concurrencyOf(rule) === undefined);
}

/** These are the event rules of a revision or a job, with the settings that they read. */
export interface Scaled {
  rules: ScaleRule[];
  template: Template;
  secrets: Map<string, string>;
}

export type PollDependencies = Pick<ProviderContext, "resources" | "domain" | "ingressPort"> & { resolve: Resolve };

export function ruleContext(deps: PollDependencies, { template, secrets }: Scaled): RuleContext {
  return {
    secret: (name) => secrets.get(name),
    variable(name) {
      const variable = template.containers[0]?.env?.find((entry) => entry.name === name);
      return variable?.secretRef ? secrets.get(variable.secretRef) : variable?.value;
    },
    queueConnection(name) {
      const account = accountNamed(deps.resources, name);
      const endpoint = account && `QueueEndpoint=https://${localAuthority(deps, "queue", account.id)}`;
      return (
        account &&
        `DefaultEndpointsProtocol=https;AccountName=${name};AccountKey=${account.state.keys.key1};EndpointSuffix=core.${deps.domain};${endpoint}`
      );
    },
    resolve: deps.resolve,
  };
}

export function unevaluatedRules(deps: Omit<PollDependencies, "resolve">, scaled: Scaled): string[] {
  // A source resolves names only when it is polled, so this resolver is never called.
  const context = ruleContext({ ...deps, resolve: (host) => Promise.resolve(host) }, scaled);
  return scaled.rules.flatMap((rule) => {
    const source = sourceFor(rule, context);
    return "notEvaluated" in source ? `Scale rule ${rule.name} is not evaluated: ${source.notEvaluated}` : [];
  });
}

/** Polls one revision's or job's event sources in the background, so that a slow source never delays a reconcile. */
export class ScaleRulePoller {
  /** This maps a rule's name to the error of its last poll. The rule keeps its last demand meanwhile. */
  readonly errors = new Map<string, string>();
  readonly #demands = new Map<string, number>();
  #dueAt = 0;

  constructor(
    private readonly deps: PollDependencies,
    private readonly onPolled: () => void,
  ) {}

  get demand(): number {
    return Math.max(0, ...this.#demands.values());
  }

  get warnings(): string[] {
    return [...this.errors].map(([rule, error]) => `Scale rule ${rule} could not read its source: ${error}`);
  }

  pollIfDue(scaled: Scaled, intervalSeconds: number, now: number): void {
    const { rules } = scaled;
    for (const known of [this.#demands, this.errors])
      for (const name of known.keys()) if (!rules.some((rule) => rule.name === name)) known.delete(name);
    if (rules.length === 0 || now < this.#dueAt) return;
    this.#dueAt = Infinity;
    void Promise.all(rules.map((rule) => this.#poll(scaled, rule))).then(() => {
      this.#dueAt = now + intervalSeconds * 1000;
      this.onPolled();
    });
  }

  async #poll(scaled: Scaled, rule: ScaleRule): Promise<void> {
    try {
      // The source is made again for each poll, so that a changed secret is used at once.
      const source = sourceFor(rule, ruleContext(this.deps, scaled));
      this.#demands.set(rule.name, "demand" in source ? await source.demand(AbortSignal.timeout(POLL_TIMEOUT_MS)) : 0);
      this.errors.delete(rule.name);
    } catch (error) {
      const message = error instanceof Error ? error.message : String(error);
      this.errors.set(rule.name, scrub(message, scaled.secrets.values()));
    }
  }
}
