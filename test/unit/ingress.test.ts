import { createHash, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createHttp2Server } from "node:http2";
import { connect, createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import * as grpc from "@grpc/grpc-js";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { issue, openAuthority } from "../../src/local-cluster/certificates.ts";
import { prepareAzureTls } from "../../src/supervisor/azure/tls.ts";
import { Home } from "../../src/supervisor/home.ts";
import { replica, startIngress, WEB } from "../support/ingress.ts";
import { freePort } from "../support/servers.ts";
import { scratch } from "../support/stack.ts";

const [POD, OTHER_POD] = ["127.0.0.11", "127.0.0.12"];
const SERVERS = { http1: createServer, http2: createHttp2Server };
const CLIENTS = [{}, { tls: true }, { http2: true }, { tls: true, http2: true }];
const EVERY_WAY = CLIENTS.flatMap((client) => ["http1", "http2"].map((protocol) => ({ client, protocol })));

const saying = (word) => replica(createServer((_request, response) => response.end(word)));
const mirror = (protocol = "http1") =>
  replica(
    SERVERS[protocol](async (request, response) => {
      const { method, url, headers } = request;
      const body = await text(request);
      response.writeHead(201, { "set-cookie": ["a=1", "b=2"] }).addTrailers({ checksum: "7" });
      response.write(JSON.stringify({ method, url, headers, body }));
      response.end();
    }),
  );
const received = async (reply) => JSON.parse((await reply).text);
const never = (signal) => once(signal, "abort").then(() => Promise.reject(signal.reason));

function folder() {
  const path = scratch();
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

describe.for(EVERY_WAY)("a client of $client and a replica of $protocol", ({ client, protocol }) => {
  test("exchange large bodies, headers and trailers", async () => {
    const { ingress, site, call } = await startIngress();
    await ingress.serve("app", [site(await mirror(protocol), { protocol })]);
    const body = "x".repeat(1 << 20);
    const headers = { "x-forwarded-for": "192.0.2.1", "x-forwarded-proto": "gopher" };
    const reply = await call({ ...client, method: "POST", path: "//a/../b?c=%2F", headers, body });
    expect(reply).toMatchObject({
      status: 201,
      headers: { "set-cookie": ["a=1", "b=2"] },
      trailers: { checksum: "7" },
    });
    const got = await received(reply);
    expect([got.method, got.url, got.body.length]).toEqual(["POST", "//a/../b?c=%2F", body.length]);
    expect(got.headers).toMatchObject({
      [protocol === "http1" ? "host" : ":authority"]: WEB,
      "x-forwarded-for": "192.0.2.1,127.0.0.1",
      "x-forwarded-proto": client.tls ? "https" : "http",
    });
    expect(await call({ ...client, method: "HEAD" })).toMatchObject({ status: 201, text: "" });
  });

  test("never take a reply that broke off for a whole one", async () => {
    const { ingress, site, call } = await startIngress();
    const server = SERVERS[protocol]((_request, response) => response.write("half"));
    server.on("connection", (socket) => setTimeout(() => socket.destroy(), 150));
    await ingress.serve("app", [site(await replica(server), { protocol })]);
    await expect(call(client)).rejects.toThrow(/aborted|INTERNAL_ERROR/);
  });
});

describe("names", () => {
  test("are seen only by the callers that may, and a short one can mean two apps", async () => {
    const { ingress, site, call, seen, network } = await startIngress();
    const only = (address) => (pod) => pod === address;
    await ingress.serve("a", [site(await saying("a"), { hosts: [WEB, "web"], visibleTo: only(POD) })]);
    await ingress.serve("b", [site(await saying("b"), { hosts: ["web"], visibleTo: only(OTHER_POD) })]);
    expect((await call({ host: "web", pod: POD })).text).toBe("a");
    expect((await call({ host: "web", pod: OTHER_POD })).text).toBe("b");
    expect((await call({ pod: POD, tls: true })).text).toBe("a");
    for (const outsider of [{}, { pod: OTHER_POD }, { host: "unknown.localhost", tls: true, http2: true }])
      expect((await call(outsider)).status).toBe(404);

    // The node polls scale sources, and cannot know which of two is meant.
    expect((await call({ pod: network.address })).text).toBe("a");
    expect((await call({ host: "web", pod: network.address })).status).toBe(404);
    await ingress.serve("a", []);
    expect([...seen.names]).toEqual([["web", ingress.podAddress]]);
  });

  test("of container groups lead pods straight to the group, and the host through an invisible proxy", async () => {
    const { ingress, call, seen } = await startIngress();
    await ingress.route("group", { host: WEB, backend: { address: "127.0.0.1", port: await mirror() } });
    expect(seen.names.get(WEB)).toBe("127.0.0.1");
    const { headers } = await received(call({ headers: { host: `${WEB.toUpperCase()}.:80` } }));
    expect(Object.keys(headers).sort()).toEqual(["connection", "host"]);
    await ingress.route("group");
    expect((await call()).status).toBe(404);
  });
});

describe("replicas", () => {
  test("are waited for, with the request's body kept", async () => {
    const { ingress, site, call } = await startIngress();
    const port = await mirror();
    await ingress.serve("app", [site(() => sleep(200, port))]);
    for (const client of CLIENTS)
      expect((await received(call({ ...client, method: "PUT", body: "kept" }))).body).toBe("kept");
  });

  test("are no longer waited for, or held, once the client has gone", async () => {
    const { ingress, site, open, released } = await startIngress();
    const signals = [];
    await ingress.serve("app", [site((signal) => never(signals[signals.push(signal) - 1]))]);
    for (const [index, more] of ["", "Connection: upgrade\r\nUpgrade: websocket\r\n"].entries()) {
      const socket = open();
      socket.write(`GET / HTTP/1.1\r\nHost: ${WEB}\r\n${more}\r\n`);
      await expect.poll(() => signals[index]?.aborted).toBe(false);
      socket.destroy();
      await expect.poll(() => signals[index].aborted).toBe(true);
    }

    await ingress.serve("app", [site(await replica(createServer((_request, response) => response.write("more"))))]);
    const reader = open();
    reader.write(`GET / HTTP/1.1\r\nHost: ${WEB}\r\n\r\n`);
    await once(reader, "data");
    reader.destroy();
    await released();
  });

  test("that refuse the connection are passed over", async () => {
    const { ingress, site, call } = await startIngress();
    const ports = [await freePort(), await mirror()];
    await ingress.serve("app", [site(async () => ports.shift())]);
    expect((await received(call({ method: "POST", body: "once" }))).body).toBe("once");
  });

  test("that cannot come, never listen, hang up or say nothing each get their status", async () => {
    const { ingress, site, call } = await startIngress(2000);
    const cases = [
      [503, async () => undefined],
      [502, await freePort()],
      [502, await replica(createTcpServer((socket) => socket.destroy()))],
      [504, never],
      [504, await replica(createTcpServer((socket) => socket.on("error", () => {}).resume()))],
    ].flatMap(([status, choose]) => ["http1", "http2"].map((protocol) => ({ status, choose, protocol })));
    const host = (index) => `app${index}.localhost`;
    await ingress.serve(
      "app",
      cases.map(({ choose, protocol }, index) => site(choose, { hosts: [host(index)], protocol })),
    );
    const replies = await Promise.all(cases.map((_case, index) => call({ host: host(index) })));
    expect(replies.map(({ status }) => status)).toEqual(cases.map(({ status }) => status));
  });

  test.for([
    "HTTP/1.1 200 OK\r\nContent-Type: text/plain\n\nhello",
    "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n",
  ])("may be sloppy, and the client still gets a well-formed reply: %j", async (reply) => {
    const { ingress, site, call } = await startIngress();
    const server = createTcpServer((socket) => socket.on("error", () => {}).once("data", () => socket.end(reply)));
    await ingress.serve("app", [site(await replica(server))]);
    expect(await call()).toMatchObject({ status: 200, text: "hello" });
  });

  test("may take longer than the timeout while something moves", async () => {
    const { ingress, site, call } = await startIngress(600);
    const server = createServer(async (_request, response) => {
      for (const letter of "abcdefghij") response.write(await sleep(100, letter));
      response.end();
    });
    await ingress.serve("app", [site(await replica(server))]);
    expect((await call()).text).toBe("abcdefghij");
  });

  test("that drop idle connections unannounced, and are swapped under load, lose no request", async () => {
    const { ingress, site, call } = await startIngress();
    const abrupt = (word) =>
      replica(
        createTcpServer((socket) => {
          const reply = `HTTP/1.1 200 OK\r\nConnection: keep-alive\r\nContent-Length: 1\r\n\r\n${word}`;
          socket.on("error", () => {}).on("data", (bytes) => String(bytes).endsWith("done") && socket.end(reply));
        }),
      );
    const sites = [site(await abrupt("a")), site(await abrupt("b"))];
    await ingress.serve("app", [sites[0]]);
    const answers = [];
    const client = async () => {
      while (answers.length < 300) {
        answers.push((await call({ method: "POST", body: "done" })).text);
        void ingress.serve("app", [sites[answers.length % 2]]);
      }
    };
    await Promise.all([client(), client(), client(), client()]);
    expect(new Set(answers)).toEqual(new Set("ab"));
  });
});

describe("one connection", () => {
  test("is understood when its first bytes come one at a time", async () => {
    const { ingress, site, open } = await startIngress();
    await ingress.serve("app", [site(await saying("hello"))]);
    const socket = open().setNoDelay();
    for (const piece of ["P", "R", `OPFIND / HTTP/1.0\r\nHost: ${WEB}\r\n\r\n`]) socket.write(await sleep(20, piece));
    expect(await text(socket)).toMatch(/^HTTP\/1.1 200.*hello$/s);
  });

  test("goes on after an offer of h2c, and after a body that nobody read", async () => {
    const { ingress, site, open } = await startIngress();
    await ingress.serve("app", [site(await mirror())]);
    const post = (host, more, body) =>
      `POST / HTTP/1.1\r\nHost: ${host}\r\n${more}Content-Length: ${body.length}\r\n\r\n${body}`;
    const socket = open();
    socket.write(post(WEB, "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AA\r\n", "first"));
    // A client that offers to switch cannot know what to send next until it is answered.
    await once(socket, "readable");
    socket.write(post("unknown.localhost", "", "x".repeat(1 << 20)));
    socket.write(post(WEB, "Connection: close\r\n", "last"));
    expect(await text(socket)).toMatch(/"body":"first".*404 Not Found.*"body":"last"/s);
  });
});

describe("HTTPS", () => {
  test("is where plain HTTP is sent, at the caller's own port, except for a short name", async () => {
    const { ingress, site, call, network } = await startIngress();
    await ingress.serve("app", [site(await saying("hello"), { hosts: [WEB, "web"], allowInsecure: false })]);
    expect(await call({ path: "/a?b" })).toMatchObject({
      status: 301,
      headers: { location: `${ingress.url(WEB, true)}a?b` },
    });
    expect((await call({ pod: POD })).headers.location).toBe(`https://${WEB}:${network.webPorts.https}/`);
    expect((await call({ pod: POD, host: "web" })).text).toBe("hello");
    expect((await call({ tls: true })).text).toBe("hello");
  });

  test("shows a custom domain's own certificate, and the local one for a local name", async () => {
    const { ingress, site, call } = await startIngress();
    const theirs = await openAuthority(join(folder(), "theirs.json"), "Theirs");
    const certificate = await issue(theirs, { name: "shop", hosts: ["shop.example"] });
    await ingress.serve("app", [site(await saying("hello"), { hosts: [WEB, "shop.example"], certificate })]);
    expect((await call({ host: "shop.example", tls: { ca: theirs.cert } })).text).toBe("hello");
    expect((await call({ tls: true })).text).toBe("hello");
    await expect(call({ host: "other.example", tls: true })).rejects.toThrow("does not match");
  });

  test("under another domain has an authority that is trusted only while that domain is in use", async () => {
    const home = new Home({ SLIPWAY_HOME: folder() });
    await home.ensureSettings();
    const { certify } = await prepareAzureTls(home, "slipway.test");
    const leaf = new X509Certificate((await certify("web.slipway.test")).cert);
    const trusted = () =>
      readFileSync(home.trustBundle, "utf8")
        .match(/-----BEGIN.*?END CERTIFICATE-----/gs)
        .some((pem) => leaf.checkIssued(new X509Certificate(pem)));
    expect(trusted()).toBe(true);
    await prepareAzureTls(home, "localhost");
    expect(trusted()).toBe(false);
  });

  test.for([
    ["Ignore", 201, false],
    ["Accept", 201, true],
    ["Require", 403, true],
  ])("in client certificate mode %s", async ([clientCertificateMode, without, passedOn]) => {
    const { ingress, site, call } = await startIngress();
    const pair = await issue(await openAuthority(join(folder(), "theirs.json"), "Theirs"), { name: "client" });
    await ingress.serve("app", [site(await mirror(), { clientCertificateMode })]);
    expect([(await call({ tls: true })).status, (await call()).status]).toEqual([without, without]);
    const { headers } = await received(call({ tls: pair, headers: { "x-forwarded-client-cert": "Hash=made-up" } }));
    const hash = createHash("sha256").update(new X509Certificate(pair.cert).raw).digest("hex");
    const pem = encodeURIComponent(pair.cert);
    expect(headers["x-forwarded-client-cert"]).toBe(passedOn ? `Hash=${hash};Cert="${pem}";Chain="${pem}"` : undefined);
  });
});

test.for([
  ["Allow", `${POD}/32`, [403, 200, 403]],
  ["Allow", "127.0.0.8/29", [403, 200, 200]],
  ["Deny", POD, [200, 403, 200]],
  ["Allow", "127.0.0.0/99", [403, 403, 403]],
])("the IP rule %s %s", async ([action, ipAddressRange, statuses]) => {
  const { ingress, site, call } = await startIngress();
  await ingress.serve("app", [site(await saying("hello"), { ipRules: [{ name: "rule", action, ipAddressRange }] })]);
  const headers = { "x-forwarded-for": POD };
  const replies = await Promise.all([undefined, POD, OTHER_POD].map((pod) => call({ pod, headers })));
  expect(replies.map(({ status }) => status)).toEqual(statuses);
});

test("CORS answers an allowed origin's preflight without a replica, and marks its replies", async () => {
  const { ingress, site, call, seen } = await startIngress();
  const origin = "https://shop.example";
  const cors = {
    allowedOrigins: [origin],
    allowedMethods: ["GET", "PUT"],
    allowedHeaders: ["*"],
    exposeHeaders: ["etag"],
    maxAge: 60,
    allowCredentials: true,
  };
  await ingress.serve("app", [site(await mirror(), { cors })]);
  const asking = { "access-control-request-method": "PUT", "access-control-request-headers": "x-token" };
  const allowed = { "access-control-allow-origin": origin, "access-control-allow-credentials": "true", vary: "Origin" };
  expect((await call({ method: "OPTIONS", headers: { origin, ...asking } })).headers).toMatchObject({
    ...allowed,
    "access-control-allow-methods": "GET,PUT",
    "access-control-allow-headers": "x-token",
    "access-control-max-age": "60",
  });
  expect(seen.releases).toEqual([]);
  expect((await call({ headers: { origin } })).headers).toMatchObject({
    ...allowed,
    "access-control-expose-headers": "etag",
  });
  const stranger = await call({ method: "OPTIONS", headers: { origin: "https://other.example", ...asking } });
  expect([stranger.status, stranger.headers["access-control-allow-origin"]]).toEqual([201, undefined]);
});

test.for([false, true])("a WebSocket holds its replica while open, and hears a refusal (TLS: %s)", async (tls) => {
  const { ingress, site, open, seen } = await startIngress();
  const server = createServer();
  new WebSocketServer({ server, path: "/chat" }).on("connection", (socket) => {
    socket.on("message", (message) => socket.send(`${message}!`)).send("welcome");
  });
  await ingress.serve("app", [site(await replica(server))]);
  const dial = (url) => new WebSocket(url, { createConnection: () => open({ tls }) });
  const socket = dial(`ws://${WEB}/chat`);
  expect(String(await once(socket, "message"))).toContain("welcome");
  socket.send("hello");
  expect(String(await once(socket, "message"))).toContain("hello!");
  expect(seen.releases).toEqual([0]);
  socket.close();
  await expect(once(dial(`ws://${WEB}/other`), "open")).rejects.toThrow("400");
  await expect(once(dial("ws://unknown.localhost"), "open")).rejects.toThrow("404");
});

test.for([false, true])("gRPC streams both ways, with statuses, trailers and cancellation (TLS: %s)", async (tls) => {
  const { ingress, site, port, ca } = await startIngress();
  const [encode, decode] = [(word) => Buffer.from(word), String];
  const codec = {
    requestSerialize: encode,
    requestDeserialize: decode,
    responseSerialize: encode,
    responseDeserialize: decode,
  };
  const service = {
    greet: { path: "/test/greet", requestStream: false, responseStream: false, ...codec },
    chat: { path: "/test/chat", requestStream: true, responseStream: true, ...codec },
  };
  const server = new grpc.Server();
  let cancelled = 0;
  server.addService(service, {
    greet: ({ request }, done) =>
      request === "you" ? done(null, `hello ${request}`) : done({ code: grpc.status.NOT_FOUND, details: "nobody" }),
    chat(stream) {
      stream.on("data", (word) => stream.write(`${word}!`)).on("cancelled", () => (cancelled += 1));
      stream.on("end", () => stream.end(grpc.Metadata.fromHttp2Headers({ farewell: "bye" })));
    },
  });
  const backend = await new Promise((done) =>
    server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (_error, bound) => done(bound)),
  );
  await ingress.serve("app", [site(backend, { protocol: "http2" })]);
  const client = new (grpc.makeGenericClientConstructor(service, "test"))(
    `127.0.0.1:${port}`,
    tls ? grpc.credentials.createSsl(Buffer.from(ca)) : grpc.credentials.createInsecure(),
    { "grpc.default_authority": WEB, "grpc.ssl_target_name_override": WEB, "grpc.enable_http_proxy": 0 },
  );
  onTestFinished(() => client.close() ?? server.forceShutdown());

  const abandoned = client.chat().on("error", () => {});
  abandoned.write("hi");
  await once(abandoned, "data");
  abandoned.cancel();
  await expect.poll(() => cancelled).toBe(1);

  const greet = (name) => new Promise((done) => client.greet(name, (error, reply) => done(error ?? reply)));
  expect(await greet("you")).toBe("hello you");
  expect(await greet("stranger")).toMatchObject({ code: grpc.status.NOT_FOUND, details: "nobody" });
  const chat = client.chat();
  for (const word of ["one", "two"]) {
    chat.write(word);
    expect(await once(chat, "data")).toEqual([`${word}!`]);
  }
  const [{ code, metadata }] = await once(chat.end(), "status");
  expect([code, metadata.get("farewell")]).toEqual([grpc.status.OK, ["bye"]]);
});

describe("TCP", () => {
  /** It speaks first, and answers only when the client has finished. */
  const greeter = (name) =>
    replica(
      createTcpServer({ allowHalfOpen: true }, (socket) => {
        socket.on("error", () => {}).write(`${name} `);
        const heard = [];
        socket.on("data", (bytes) => heard.push(bytes)).on("end", () => socket.end(heard.join("").toUpperCase()));
      }),
    );
  const talk = (socket) => text(socket.end("hello"));

  test("lets apps share a port, or a name with each other and with an HTTP app", async () => {
    const { ingress, site, open, call } = await startIngress();
    const port = await freePort();
    const serve = async (owner, host, visibleTo) => {
      const backend = await greeter(owner);
      const tcp = { ...site(() => sleep(50, backend), { hosts: [host], visibleTo }), port, external: false };
      expect(await ingress.serveTcp(owner, [tcp])).toEqual([]);
    };
    await serve("one", "db", (pod) => pod === POD);
    await serve("two", "db", (pod) => pod === OTHER_POD);
    await serve("three", "cache", (pod) => pod === POD);
    await ingress.serve("four", [site(await saying("four"), { hosts: ["db"] })]);
    expect(await talk(open({ host: "db", port, pod: POD }))).toBe("one HELLO");
    expect(await talk(open({ host: "db", port, pod: OTHER_POD }))).toBe("two HELLO");
    expect(await talk(open({ host: "cache", port, pod: POD }))).toBe("three HELLO");
    await expect(text(open({ host: "cache", port, pod: OTHER_POD }))).rejects.toThrow("ECONNRESET");
    expect((await call({ host: "db", pod: POD })).text).toBe("four");
  });

  test("puts an external app on the host, under its IP rules, until it is taken away", async () => {
    const { ingress, site, seen } = await startIngress();
    const tcp = { ...site(await greeter("db")), port: await freePort(), external: true };
    const [{ address: hostname, port }] = await ingress.serveTcp("db", [tcp]);
    expect(await talk(connect(port, hostname))).toBe("db HELLO");
    await ingress.serveTcp("db", [
      {
        ...tcp,
        ipRules: [{ name: "rule", action: "Deny", ipAddressRange: "127.0.0.0/8" }],
      },
    ]);
    await expect(text(connect(port, hostname))).rejects.toThrow("ECONNRESET");
    await ingress.serveTcp("db", []);
    await expect(text(connect(port, hostname))).rejects.toThrow("ECONNREFUSED");
    expect([...seen.published.values(), [...seen.names]]).toEqual([[], []]);
  });

  test("keeps an external app's short name to its own environment", async () => {
    const { ingress, site, open } = await startIngress();
    const port = await freePort();
    const more = { hosts: ["db", "db.env.localhost"], visibleTo: (pod) => pod === POD };
    await ingress.serveTcp("db", [{ ...site(await greeter("db"), more), port, external: true }]);
    expect(await talk(open({ host: "db", port, pod: POD }))).toBe("db HELLO");
    expect(await talk(open({ host: "db.env.localhost", port, pod: OTHER_POD }))).toBe("db HELLO");
    await expect(text(open({ host: "db", port, pod: OTHER_POD }))).rejects.toThrow("ECONNRESET");
  });

  test("with one address for all, gives each port to one app", async () => {
    const { ingress, site, open } = await startIngress(undefined, { oneAddress: true });
    const port = await freePort();
    const tcp = async (name) => ({ ...site(await greeter(name), { hosts: [name] }), port, external: true });
    expect(await ingress.serveTcp("db", [await tcp("db")])).toEqual([]);
    await expect(ingress.serveTcp("cache", [await tcp("cache")])).rejects.toThrow("another exposedPort");
    expect(await talk(open({ host: "db", port, pod: POD }))).toBe("db HELLO");
    await ingress.serveTcp("db", []);
    await ingress.serveTcp("cache", [await tcp("cache")]);
    expect(await talk(open({ host: "cache", port, pod: POD }))).toBe("cache HELLO");
  });

  test("names a port that the node already uses, and keeps serving the rest", async () => {
    const { ingress, site, seen, call } = await startIngress();
    const tcp = { ...site(await greeter("db"), { hosts: ["db"] }), port: await freePort(), external: false };
    await ingress.serveTcp("db", [tcp]);
    const squatter = createTcpServer().listen(0, seen.names.get("db"));
    await once(squatter, "listening");
    onTestFinished(() => void squatter.close());
    await expect(ingress.serveTcp("db", [{ ...tcp, port: squatter.address().port }])).rejects.toThrow(
      "another exposedPort",
    );
    await ingress.serve("app", [site(await saying("hello"))]);
    expect((await call({ pod: POD })).text).toBe("hello");
  });
});
