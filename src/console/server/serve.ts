import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import type { Backend } from "./backend.ts";
import { Feed } from "./feed.ts";
import { browserRules, requireOwnOrigin, requireToken } from "./guard.ts";
import { OneTimeCodes } from "./one-time-codes.ts";
import { apiRoutes } from "./routes.ts";

export interface ConsoleOptions {
  token: string;
  /** This folder holds the built page. */
  pageFolder: string;
  connect(): Promise<Backend>;
  /** This is called when no request has been open for a while. Nothing is watched from then until the next one. */
  onIdle?(): void;
}

const IDLE_MS = 120_000;
const FILES = {
  "page.js": "text/javascript",
  "page.css": "text/css",
  "icon.svg": "image/svg+xml",
  "index.html": "text/html",
};

/** Serves the console on a free port of loopback, and returns that port. */
export async function serveConsole(options: ConsoleOptions): Promise<number> {
  let watching: { feed: Feed; stop: AbortController } | undefined;
  const feed = (): Feed => {
    if (watching) return watching.feed;
    watching = { feed: new Feed(() => options.connect()), stop: new AbortController() };
    void watching.feed.run(watching.stop.signal);
    return watching.feed;
  };
  const codes = new OneTimeCodes();
  const app = new Hono()
    .use(browserRules, requireOwnOrigin, (context, next) => {
      context.header("cache-control", "no-store");
      return next();
    })
    .use("/api/*", requireToken(options.token))
    .post("/api/codes", (context) => context.json({ code: codes.issue() }))
    .route("/api", apiRoutes(feed))
    .get("/open", (context) =>
      context.redirect(codes.redeem(context.req.query("code") ?? "") ? `/?token=${options.token}` : "/"),
    );
  for (const [file, type] of Object.entries(FILES)) {
    const text = await readFile(join(options.pageFolder, file), "utf8");
    // Every view's path gives the same page, which holds no data.
    app.get(file === "index.html" ? "*" : `/${file}`, (context) =>
      context.body(text, 200, { "content-type": `${type}; charset=utf-8` }),
    );
  }

  let openRequests = 0;
  const idle = setTimeout(() => {
    if (openRequests > 0) return;
    watching?.stop.abort();
    watching = undefined;
    options.onIdle?.();
  }, IDLE_MS);
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => {
    openRequests += 1;
    response.once("close", () => {
      openRequests -= 1;
      idle.refresh();
    });
    void listener(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}
