import { Hono } from "hono";
import { badRequest } from "../../arm/errors.ts";
import { readRule } from "./rule.ts";
import type { FaultRules } from "./rules.ts";

/** What `slipway azure fault` asks for. `onChanged` is called once a rule has been added or cleared. */
export function faultRoutes(rules: FaultRules, onChanged: () => void): Hono {
  return new Hono()
    .get("/", (context) => context.json(rules.all()))
    .post("/", async (context) => {
      const body = await context.req.json<unknown>().catch(() => {
        throw badRequest("InvalidFaultRule", "The body is not JSON.");
      });
      const rule = rules.add(readRule(body));
      onChanged();
      return context.json(rule);
    })
    .delete("/", (context) => {
      const cleared = rules.clear((context.req.queries("id") ?? []).map(Number));
      onChanged();
      return context.json(cleared);
    });
}
