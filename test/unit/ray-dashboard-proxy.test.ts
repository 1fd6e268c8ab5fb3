import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { endianness } from "node:os";
import { text } from "node:stream/consumers";
import { afterAll, describe, expect, test } from "vitest";
import { localSockets } from "../../src/supervisor/ports/node-sockets.ts";
import { peerUidIn } from "../../src/supervisor/ports/socket-owner.ts";
import { dashboardProxy } from "../../src/supervisor/ray/dashboard-proxy.ts";
import { localWorkload } from "../../src/supervisor/ray/report.ts";
import { needs } from "../support/prerequisites.ts";

const servers = [];
async function portOf(server) {
  servers.push(server.listen(0, "127.0.0.1"));
  await once(server, "listening");
  return server.address().port;
}
afterAll(() => servers.map((server) => server.close()));

describe("the proxy to a dashboard", needs("linux"), async () => {
  const dashboard = createServer(async (incoming, reply) =>
    reply.setHeader("x-path", incoming.url).end(`ran ${await text(incoming)}`),
  );
  dashboard.on("upgrade", (_, socket) =>
    socket.end("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\na line of log"),
  );
  const behind = await portOf(dashboard);
  const proxyFor = (users, secret = undefined) =>
    portOf(dashboardProxy(() => localSockets.connect("127.0.0.1", behind), { users, secret }));
  const port = await proxyFor([process.getuid?.()]);
  const own = `127.0.0.1:${port}`;
  const submit = async (headers, to = port) => {
    const options = { host: "127.0.0.1", port: to, method: "POST", path: "/api/jobs/", headers, agent: false };
    const [reply] = await once(request(options).end("a job"), "response");
    return [reply.statusCode, await text(reply)];
  };
  const tail = (more) => {
    const socket = connect(port, "127.0.0.1");
    socket.write(`GET /tail HTTP/1.1\r\nHost: ${own}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n${more}\r\n`);
    return text(socket);
  };

  // The headers are those of the Fetch standard and of Fetch Metadata Request Headers.
  test.for([
    ["Ray's client", {}],
    ["a client behind a port forward", { host: "localhost:9000" }],
    ["an address that the user typed", { "sec-fetch-site": "none" }],
    ["the dashboard's own page", { origin: `http://${own}`, "sec-fetch-site": "same-origin" }],
  ])("serves %s", async ([, headers]) => {
    expect(await submit(headers)).toEqual([200, "ran a job"]);
  });

  test.for([
    ["another site's form", { origin: "https://shop.example" }],
    ["a sandboxed frame", { origin: "null" }],
    ["a page on another local port", { origin: "http://127.0.0.1:1", "sec-fetch-site": "same-site" }],
    ["another site's link or image", { "sec-fetch-site": "cross-site" }],
    ["a rebound name", { host: "shop.example", origin: "http://shop.example", "sec-fetch-site": "same-origin" }],
    ["a name that begins as an address does", { host: "127.0.0.1.shop.example" }],
  ])("refuses %s", async ([, headers]) => {
    expect(await submit(headers)).toEqual([403, expect.not.stringContaining("ran")]);
  });

  test("carries a WebSocket, unless another site opens it", async () => {
    expect(await tail("")).toMatch(/^HTTP\/1.1 101.*a line of log$/s);
    expect(await tail("Origin: https://shop.example\r\n")).toMatch(/^HTTP\/1.1 403/);
  });

  test("with a secret, serves only the paths below it", async () => {
    const guarded = await proxyFor([process.getuid()], "s3cret");
    const get = async (path) => {
      const [reply] = await once(request({ host: "127.0.0.1", port: guarded, path, agent: false }).end(), "response");
      return [reply.resume().statusCode, reply.headers["x-path"] ?? reply.headers.location];
    };
    expect(await get("/s3cret/api/jobs/?all=1")).toEqual([200, "/api/jobs/?all=1"]);
    expect(await get("/s3cret")).toEqual([308, "/s3cret/"]);
    for (const path of ["/", "/api/jobs/", "/s3cretx/api/jobs/", "//s3cret/"])
      expect(await get(path)).toEqual([403, undefined]);
  });

  test("refuses another user of the machine", async () => {
    const theirs = await proxyFor([process.getuid() + 1]);
    expect(await submit({}, theirs)).toEqual([403, "Only the user who started Slipway may use this dashboard.\n"]);
  });
});

// The format is in Linux's Documentation/networking/proc_net_tcp.rst.
test.runIf(endianness() === "LE")("a connection's user is its client's, and a closed socket has none", () => {
  const connection = { localAddress: "127.0.0.2", localPort: 8265, remoteAddress: "127.0.0.1", remotePort: 40000 };
  const line = (from, to, uid, inode) =>
    `  1: ${from} ${to} 01 00000000:00000000 00:00000000 00000000 ${uid} 0 ${inode} 1`;
  const [server, client, mapped] = ["0200007F:2049", "0100007F:9C40", "0000000000000000FFFF0000"];
  const tables = [
    `${line(server, client, 1000, 7)}\n${line(client, server, 1001, 8)}`,
    line(mapped + client, mapped + server, 1002, 8),
    `${line(server, client, 1000, 7)}\n${line(client, server, 0, 0)}`,
  ];
  expect(tables.map((table) => peerUidIn(table, connection))).toEqual([1001, 1002, undefined]);
});

test("a RayJob has its cluster's dashboard and warnings, and a RayService a dashboard of its own", () => {
  const report = {
    serveUrls: { uid: "serve" },
    dashboardUrls: { "RayCluster/n/c": "cluster's", "RayService/n/o": "service's" },
    leftOut: { "RayCluster/n/c": ["nvidia.com/gpu"] },
  };
  const of = (kind, status) =>
    localWorkload(report, { kind, metadata: { name: "o", namespace: "n", uid: "uid" }, status });
  const warnings = [expect.stringMatching(/no nvidia.com\/gpu.*none is real/)];
  expect(of("RayJob", { rayClusterName: "c" })).toMatchObject({ dashboardUrl: "cluster's", warnings });
  expect(of("RayJob", {})).toMatchObject({ dashboardUrl: undefined, warnings: [] });
  expect(of("RayService", { activeServiceStatus: { rayClusterName: "c" } })).toEqual({
    url: "serve",
    dashboardUrl: "service's",
    warnings,
  });
});
