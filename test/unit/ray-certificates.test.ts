import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import {
  covers,
  isDue,
  isKeyPair,
  issueAuthority,
  issueNode,
  namedBy,
} from "../../src/apis/ray/controllers/certificates.ts";
import { rsaCertificate } from "../support/cert-manager.ts";

const YEAR_MS = 365 * 86_400_000;
const now = Date.now();
const node = (authority, former = undefined, at = now) =>
  issueNode(authority, { name: "ray-head", hosts: ["localhost", "127.0.0.1", "fd00::5"] }, at, former);

/** OpenSSL is the judge: each side trusts only its own `ca`, and the server asks for the client's certificate. */
async function handshake(server, client) {
  const listener = createServer({ ...server, requestCert: true }, (socket) => socket.end("accepted"));
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void listener.close());
  const socket = connect({ ...client, host: "127.0.0.1", port: listener.address().port });
  return socket.toArray().then(
    (chunks) => chunks.join("") || "refused",
    () => "refused",
  );
}

test("a cluster's nodes accept each other, and nobody else", async () => {
  const [ours, theirs] = [await issueAuthority("ours", now), await issueAuthority("ours", now)];
  const server = { ...(await node(ours)), ca: ours.cert };
  expect(await handshake(server, { ...(await node(ours)), ca: ours.cert })).toBe("accepted");
  expect(await handshake(server, { ca: ours.cert })).toBe("refused");
  expect(await handshake(server, { ...(await node(theirs)), ca: ours.cert })).toBe("refused");
  expect([["fd00:0::5", "localhost"], ["127.0.0.2"]].map((hosts) => covers(server, ours, hosts))).toEqual([
    true,
    false,
  ]);
  expect(covers(server, theirs, [])).toBe(false);
});

test("a pod that holds cert-manager's files and one that holds their renewal accept each other", async () => {
  const before = rsaCertificate({ name: "ray-ca-c", days: 20 });
  const old = { ...rsaCertificate({ name: "old", days: 10, issuer: before, address: "127.0.0.1" }), ca: before.cert };
  const after = await issueAuthority("unused", now, before);
  const renewed = { ...(await node(after, old)), ca: after.cert };
  expect([isDue(before, "authority", now), isDue(after, "authority", now), renewed.key]).toEqual([
    true,
    false,
    old.key,
  ]);
  expect([await handshake(old, renewed), await handshake(renewed, old)]).toEqual(["accepted", "accepted"]);
});

test("an address counts as named exactly when OpenSSL says so", async () => {
  const hosts = ["10.0.0.11", "fd00:0:0:1::a", "head.default"];
  const pair = await issueNode(await issueAuthority("c", now), { name: "ray-worker", hosts }, now);
  const addresses = ["10.0.0.11", "10.0.0.1", "FD00:0:0:1:0:0:0:A", "fd00::a", "::ffff:a00:b"];
  const certificate = new X509Certificate(pair.cert);
  expect(addresses.filter(namedBy(pair))).toEqual(addresses.filter((address) => certificate.checkIP(address)));
  expect(addresses.filter(namedBy(pair))).toHaveLength(2);
});

test("a node's certificate is due while a year is still left", async () => {
  const pair = await node(await issueAuthority("c", now));
  expect([0.99, 1.01].map((years) => isDue(pair, "node", now + years * YEAR_MS))).toEqual([false, true]);
});

test("a Secret with a damaged certificate, or another one's key, holds nothing usable", async () => {
  const [one, other] = [await issueAuthority("c", now), await issueAuthority("c", now)];
  const pairs = [one, { ...one, key: other.key }, { ...one, cert: "" }, { ...one, key: "" }];
  expect(pairs.map(isKeyPair)).toEqual([true, false, false, false]);
});
