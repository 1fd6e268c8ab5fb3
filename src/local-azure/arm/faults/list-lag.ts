import { idKey, parentOf, parseId } from "../../../arm/id.ts";
import type { JsonObject } from "../../../arm/json.ts";
import type { ResourceRange, Resources, StoredResource } from "../../store/resources.ts";
import type { HandlerLookup } from "../handler.ts";
import { present } from "../present.ts";
import type { ArmRequest } from "../request.ts";
import type { FaultRules } from "./rules.ts";

/** An item of a list. An item from a lagging list has the reply that it had at that time in `shown`. */
export type Listed = StoredResource & { shown?: JsonObject };

/** The version of a resource from `since` onwards. `listed` is absent while the resource does not exist. */
interface Version {
  since: number;
  listed?: Listed;
}

/** Makes lists show the past. While a rule asks for that, it keeps each resource's recent versions, oldest first. */
export class ListLag {
  readonly #versions = new Map<string, Version[]>();
  /** This is the longest lag of the rules in force, or 0 if there is none. */
  #longestMs = 0;

  constructor(
    private readonly resources: Resources,
    private readonly rules: FaultRules,
    private readonly handlerFor: HandlerLookup,
  ) {
    resources.watchAll((key) => {
      if (this.#longestMs === 0) return;
      // A parent's reply may hold its children.
      for (const changed of parseId(key)?.names[1] ? [key, parentOf(key)] : [key]) this.#record(changed);
    });
  }

  /** Call this whenever the rules have changed. A list never shows a time before the first lag rule was added. */
  followRules(): void {
    const wasKeeping = this.#longestMs > 0;
    this.#longestMs = Math.max(0, ...this.rules.all().map((rule) => (rule.fault === "list-lag" ? rule.lagMs : 0)));
    if (this.#longestMs === 0) this.#versions.clear();
    else if (!wasKeeping)
      for (const resource of this.resources.list(""))
        this.#versions.set(idKey(resource.id), [{ since: -Infinity, listed: this.#listed(resource) }]);
  }

  /** Returns the items of a list in no order, or `undefined` if no rule makes it lag. */
  asSeenBy(request: ArmRequest, { scope, type }: ResourceRange): Listed[] | undefined {
    const rule = request.byDeployment ? undefined : this.rules.fire(request, "list-lag");
    if (!rule) return undefined;
    const current = this.resources.list(scope, type);
    const then = Date.now() - rule.lagMs;
    const members = new Map<string, Listed | undefined>(current.map((member) => [idKey(member.id), member]));
    for (const [key, versions] of this.#versions) {
      const changedSince = versions.some(({ since }) => since > then);
      if (!changedSince || !key.startsWith(`${idKey(scope)}/`)) continue;
      if (type === undefined || parseId(key)?.type.toLowerCase() === type.toLowerCase())
        members.set(key, (versions.findLast(({ since }) => since <= then) ?? versions[0])?.listed);
    }
    return [...members.values()].filter((member) => member !== undefined);
  }

  #record(key: string): void {
    const now = Date.now();
    const resource = this.resources.get(key);
    const versions = this.#versions.get(key) ?? [{ since: -Infinity }];
    this.#versions.set(key, [...versions, { since: now, listed: resource && this.#listed(resource) }]);
    this.#forgetBefore(now - this.#longestMs);
  }

  #forgetBefore(time: number): void {
    for (const [key, versions] of this.#versions) {
      const oldestNeeded = versions.findLastIndex(({ since }) => since <= time);
      versions.splice(0, oldestNeeded);
      if (versions.length === 1 && !versions[0]?.listed) this.#versions.delete(key);
    }
  }

  /** The reply is built at once, because it may draw on other resources that will have changed or gone. */
  #listed(resource: StoredResource): Listed {
    const handler = this.handlerFor(resource.id);
    return { ...resource, shown: handler && present(handler, resource, false) };
  }
}
