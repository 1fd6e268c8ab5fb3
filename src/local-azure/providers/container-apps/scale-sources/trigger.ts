import type { ScaleRule } from "../../../../arm/types/container-app/body.ts";

/** Resolves a host name to an address, as a pod would. */
export type Resolve = (host: string) => Promise<string>;

/** A scale rule reads its app's settings through this. */
export interface RuleContext {
  /** Returns the value of one of the app's secrets. */
  secret(name: string): string | undefined;
  /** Returns a variable of the app's first container, for metadata such as `addressFromEnv`. */
  variable(name: string): string | undefined;
  /** Returns a connection string for the queues of a storage account, if the local Azure holds it. */
  queueConnection?(account: string): string | undefined;
  resolve: Resolve;
}

/** An event source, such as a queue, tells how much work is waiting for an app. */
export interface ScaleSource {
  /** Returns the replicas that the backlog calls for, before the app's limits. Its errors never hold a secret. */
  demand(signal: AbortSignal): Promise<number>;
}

export type CustomRule = NonNullable<ScaleRule["custom"]>;

/** This says why a rule cannot be evaluated as written. The message quotes no value, since any may be a secret. */
export class UnusableRuleError extends Error {}

/** Reads a rule's parameters from the places where KEDA looks for them. */
export class Trigger {
  constructor(
    private readonly rule: CustomRule,
    private readonly context: RuleContext,
  ) {}

  /** Looks in the secret that `auth` names, then in the metadata, then in the variable that `NAMEFromEnv` names. */
  text(name: string): string | undefined {
    const { auth = [], metadata = {} } = this.rule;
    const secret = auth.find(({ triggerParameter }) => triggerParameter === name)?.secretRef;
    const variable = metadata[`${name}FromEnv`];
    if (secret) return this.context.secret(secret) ?? throwUnusable(`the app has no secret ${secret}. Add it.`);
    if (metadata[name]) return metadata[name];
    if (!variable) return undefined;
    return (
      this.context.variable(variable) ?? throwUnusable(`the app's first container has no variable ${variable}. Add it.`)
    );
  }

  /** A rule that signs in by an identity names only its storage account. */
  accountConnection(): string | undefined {
    const account = this.text("accountName");
    return account && this.context.queueConnection?.(account);
  }

  required(name: string): string {
    return this.text(name) ?? throwUnusable(`it has no ${name}. Give one in its metadata or auth.`);
  }

  flag(name: string): boolean {
    return this.text(name)?.toLowerCase() === "true";
  }

  integer(name: string, fallback: number, least = 0): number {
    const value = Number(this.text(name) ?? fallback);
    return Number.isInteger(value) && value >= least
      ? value
      : throwUnusable(`its ${name} must be a whole number, ${least} or more.`);
  }

  /** Resolves a host as the app would. A failure does not quote the name, which may come from a secret. */
  resolve(host: string): Promise<string> {
    return this.context.resolve(host).catch(() => {
      throw Object.assign(new Error("The name does not resolve."), { code: "ENOTFOUND" });
    });
  }

  /** Turns a backlog into replicas: none up to the activation level, then one for each target's worth. */
  replicasFor(target: string, activation: string): (backlog: number) => number {
    const [each, ignored] = [this.integer(target, 5, 1), this.integer(activation, 0)];
    return (backlog) => (backlog > ignored ? Math.ceil(backlog / each) : 0);
  }
}

export function throwUnusable(reason: string): never {
  throw new UnusableRuleError(reason);
}
