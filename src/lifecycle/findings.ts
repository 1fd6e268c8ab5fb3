import { canonical, type JsonObject } from "../arm/json.ts";
import type { Health } from "../arm/resource-type.ts";
import { scrub } from "../arm/secrets.ts";
import type { AzureKind, Progress } from "../kinds/azure-kind.ts";
import { type Condition, conditionOf, stamped } from "../kinds/conditions.ts";
import { type Memory, memoryOf } from "../kinds/memory.ts";
import type { CustomObject } from "../kinds/object.ts";
import type { Notice, Records } from "./ports.ts";

const LONGEST_MESSAGE = 1000;

/** What one pass has learnt of an object. All status and all Events leave through here, scrubbed of secrets. */
export class Findings {
  memory: Memory;
  /** Azure's latest answer without its secrets, `null` if it has no such resource, `undefined` if not asked. */
  resource: JsonObject | null | undefined;
  /** Azure could not be asked. */
  unreadable = false;
  readonly secrets = new Set<string>();

  constructor(
    private readonly kind: AzureKind,
    public object: CustomObject,
    private readonly records: Records,
  ) {
    this.memory = memoryOf(object);
  }

  get health(): Health | undefined {
    if (!this.kind.type.health || this.resource === undefined) return undefined;
    return this.resource ? this.kind.type.health(this.resource) : NOT_CREATED;
  }

  clean(message: string): string {
    return scrub(message, this.secrets).slice(0, LONGEST_MESSAGE);
  }

  notify(type: Notice["type"], reason: string, message: string): void {
    this.records.notify(this.object, { type, reason, message: this.clean(message) });
  }

  /** The status that the object would have, given this progress. */
  status(progress: Progress): JsonObject & { conditions: Condition[] } {
    const { conditions: previous = [], slipway, ...observedBefore } = this.object.status ?? {};
    const observed = this.resource === undefined ? observedBefore : this.resource && this.kind.status(this.resource);
    const conditions = [...this.kind.dialect.conditions(this.object, progress), ...this.#healthy()].map(
      (condition) => ({
        ...condition,
        message: condition.message && this.clean(condition.message),
      }),
    );
    return { ...observed, conditions: stamped(conditions, previous, new Date()), slipway: this.memory };
  }

  /** Writes the status, unless it already says just this. */
  async save(progress: Progress): Promise<void> {
    const status = this.status(progress);
    if (canonical(status) === canonical(this.object.status)) return;
    await this.records.saveStatus(this.object, status);
    for (const condition of status.conditions) this.#announce(condition);
    this.object = { ...this.object, status };
  }

  #healthy(): Condition[] {
    if (!this.kind.type.health) return [];
    const previous = conditionOf(this.object, "Healthy");
    const health = this.health ?? (previous ? undefined : NOT_CREATED);
    const said = health && {
      status: health.healthy ? ("True" as const) : ("False" as const),
      reason: health.reason,
      message: health.message,
    };
    const condition = said ?? (this.unreadable && this.memory.id ? UNKNOWN : previous);
    return condition ? [{ ...condition, type: "Healthy", observedGeneration: this.object.metadata.generation }] : [];
  }

  #announce({ type, status, reason, message, severity }: Condition): void {
    const before = conditionOf(this.object, type);
    if (before?.status === status && before.reason === reason) return;
    const underWay = severity === "Info" || (type === "Healthy" && (this.health ?? NOT_CREATED).starting);
    if (!underWay) this.notify(status === "True" ? "Normal" : "Warning", reason, message ?? `${type} is ${status}.`);
  }
}

const NOT_CREATED: Health = {
  healthy: false,
  reason: "NotCreated",
  message: "Azure does not have the resource.",
  starting: true,
};

const UNKNOWN = { status: "Unknown", reason: "NotObserved", message: "Azure cannot be asked at present." } as const;
