import type { ScaleRule } from "../../../../arm/types/container-app/body.ts";
import { azureQueue } from "./azure-queue.ts";
import { redisList } from "./redis.ts";
import { type CustomRule, type RuleContext, type ScaleSource, Trigger, UnusableRuleError } from "./trigger.ts";

/** The keys are KEDA's names for the scaler types. */
const TYPES = new Map<string, (trigger: Trigger) => ScaleSource>([
  ["azure-queue", azureQueue],
  ["redis", redisList],
]);

/** Makes the event source for a rule, or says why the rule cannot be evaluated. */
export function sourceFor(rule: ScaleRule, context: RuleContext): ScaleSource | { notEvaluated: string } {
  const custom = asCustom(rule);
  if (!custom) return { notEvaluated: "it names no event source." };
  const make = TYPES.get(custom.type);
  if (!make)
    return {
      notEvaluated: `the local Azure cannot poll the type ${custom.type}, only ${[...TYPES.keys()].join(" and ")}.`,
    };
  try {
    return make(new Trigger(custom, context));
  } catch (error) {
    if (error instanceof UnusableRuleError) return { notEvaluated: error.message };
    throw error;
  }
}

/** An `azureQueue` rule is Azure's shorthand for a custom one. */
function asCustom({ azureQueue: queue, custom }: ScaleRule): CustomRule | undefined {
  if (!queue) return custom;
  const metadata = {
    queueName: queue.queueName ?? "",
    queueLength: String(queue.queueLength ?? ""),
    accountName: queue.accountName ?? "",
  };
  return { type: "azure-queue", auth: queue.auth, metadata };
}
