import { randomInt } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer as createHttpsServer } from "node:https";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { issue, openAuthority } from "../../src/local-cluster/certificates.ts";

/** Below the kernel's own range, so that no outgoing connection takes it meanwhile. */
export async function freePort() {
  for (;;) {
    const server = createServer().listen(randomInt(15_000, 18_000), "127.0.0.1");
    if (await once(server, "listening").catch(() => undefined)) {
      const { port } = server.address();
      await once(server.close(), "close");
      return port;
    }
  }
}

export async function testCertificate(folder) {
  const authority = await openAuthority(join(folder, "authority.json"), "Test");
  const caFile = join(folder, "ca.pem");
  writeFileSync(caFile, authority.cert);
  return { ...(await issue(authority, { name: "test", hosts: ["127.0.0.1"] })), ca: authority.cert, caFile };
}

/** An HTTPS server whose handler returns `{status, headers, body}`, or nothing to drop the connection. */
export async function httpsServer({ cert, key }, handle) {
  const seen = [];
  const server = createHttpsServer({ cert, key }, async (request, response) => {
    const asked = {
      method: request.method,
      url: request.url,
      headers: request.headers,
      text: await text(request),
      at: Date.now(),
    };
    seen.push(asked);
    const reply = await handle(asked);
    if (!reply) return response.destroy();
    response.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers });
    response.end(typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    origin: `https://127.0.0.1:${server.address().port}`,
    seen,
    close: () => server.close().closeAllConnections(),
  };
}
