import { Readable } from "node:stream";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { stream } from "hono/streaming";
import { familyOf } from "../../apis/families.ts";
import { ArmError } from "../../arm/errors.ts";
import type { Json } from "../../arm/json.ts";
import type { Row } from "../../kind/status-row.ts";
import { KubeError } from "../../kube/client.ts";
import { restartPods } from "../../status/workloads.ts";
import type { LocalAzure } from "./backend.ts";
import { comparisonOf } from "./comparison.ts";
import { detailsOf } from "./details.ts";
import { eventsOf } from "./events.ts";
import { type Feed, OutageError, type Snapshot } from "./feed.ts";
import { followWorkload } from "./logs.ts";

const MAX_BODY_BYTES = 16 * 1024;

/** Builds the routes below /api. A resource is named by the query's `path`, which is that of its page. */
export function apiRoutes(feed: () => Feed): Hono {
  const find = async (context: Context): Promise<[Snapshot, Row]> => {
    const snapshot = await feed().snapshot();
    const row = snapshot.rows.get(context.req.query("path") ?? "");
    if (!row) throw new HTTPException(404, { message: "There is no such resource. It may have been deleted." });
    return [snapshot, row];
  };
  const local = async (): Promise<LocalAzure> => {
    const { localAzure } = (await feed().snapshot()).backend;
    if (!localAzure) throw new HTTPException(404, { message: "Only the local Azure has a journal and fault rules." });
    return localAzure;
  };
  return new Hono()
    .get("/status", async (context) =>
      context.json([...(await feed().snapshot()).rows.values()].map(({ entry }) => entry)),
    )
    .get("/changes", (context) => {
      context.header("content-type", "application/x-ndjson");
      return stream(context, async (output) => {
        for await (const change of feed().changes(context.req.raw.signal)) await output.writeln(JSON.stringify(change));
      });
    })
    .get("/details", async (context) => context.json(await detailsOf(...(await find(context)))))
    .get("/events", async (context) => context.json(await eventsOf(...(await find(context)))))
    .get("/comparison", async (context) => {
      const [{ backend }, row] = await find(context);
      return context.json(await comparisonOf(backend, row));
    })
    .get("/logs", async (context) => {
      await find(context);
      const { path = "", execution } = context.req.query();
      const log = followWorkload(() => feed().snapshot(), path, execution);
      context.req.raw.signal.addEventListener("abort", () => log.destroy());
      return context.body(Readable.toWeb(log) as ReadableStream, 200, { "content-type": "text/plain; charset=utf-8" });
    })
    .get("/requests", async (context) => {
      const { after, id } = context.req.query();
      return context.json(await (await local()).journal(Number(after) || 0, id));
    })
    .get("/faults", async (context) => context.json(await (await local()).faults()))
    .post("/faults", bodyLimit({ maxSize: MAX_BODY_BYTES }), async (context) =>
      context.json(await (await local()).addFault(await context.req.json<Json>())),
    )
    .delete("/faults", async (context) =>
      context.json(await (await local()).clearFaults((context.req.queries("id") ?? []).map(Number))),
    )
    .post("/restart", async (context) => {
      await restart(...(await find(context)));
      return context.json({});
    })
    .all("*", () => {
      throw new HTTPException(404, { message: "The console has no such route." });
    })
    .onError((error) => Response.json({ error: error.message }, { status: statusFor(error) }));
}

function restart({ backend: { sources, localAzure } }: Snapshot, row: Row): Promise<void> {
  const mainPod = row.source && familyOf(row.source.kind)?.status?.workload?.mainPod;
  if (sources.kube && mainPod) return restartPods(sources.kube, row, mainPod);
  if (localAzure && row.report) return localAzure.restart(row.report.id);
  throw new HTTPException(400, { message: "This runs nothing that the console could restart." });
}

/** Only the console's own refusal of a token is a 401, so that the page can tell it from the cluster's or Azure's. */
function statusFor(error: Error): number {
  if (error instanceof OutageError) return 503;
  if (error instanceof HTTPException) return error.status;
  const isRefusal = (error instanceof ArmError || error instanceof KubeError) && error.status < 500;
  return isRefusal || error instanceof SyntaxError ? 400 : 500;
}
