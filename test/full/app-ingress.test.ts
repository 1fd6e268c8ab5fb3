import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { connect as tlsConnect } from "node:tls";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { issue, openAuthority } from "../../src/local-cluster/certificates.ts";
import { Apps, page } from "../support/apps.ts";
import { exec, Stack, succeeds } from "../support/stack.ts";

const stack = new Stack();
const folder = dirname(stack.home);
const theirAuthority = join(folder, "theirs.pem");
let [here, elsewhere] = [];

const saying = (word) => ({ containers: [page(`echo ${word}`)] });
const echoing = (word) => ({
  containers: [page("", { command: ["nc", "-ll", "-p", "7000", "-e", "sh", "-c", `echo ${word}; head -n 1`] })],
});
const curl = (...args) =>
  succeeds(
    exec("curl", [
      "-sS",
      "--noproxy",
      "*",
      "--max-time",
      "20",
      "--cacert",
      join(stack.home, "azure/ca-bundle.pem"),
      ...args,
    ]),
  );

/** kubectl's arguments for running a command in a replica of the app. */
const within = async (apps, app) => ["exec", "-i", "-n", "slipway-azure", ...(await podsOf(apps, app)), "--"];
const inside = async (apps, app, script) => {
  const { stdout, stderr } = await stack.tryKubectl([...(await within(apps, app)), "sh", "-c", script]);
  return (stdout + stderr).trim();
};

async function podsOf(apps, app) {
  const { items } = await stack.api("/api/v1/namespaces/slipway-azure/pods");
  const own = ({ annotations }) => annotations["slipway.dev/arm-id"].toLowerCase() === apps.id(app).toLowerCase();
  return items
    .map(({ metadata }) => metadata)
    .filter(own)
    .map(({ name }) => name);
}

async function uploadCertificate(host) {
  const authority = await openAuthority(join(folder, "theirs.json"), "Theirs");
  const { cert, key } = await issue(authority, { name: host, hosts: [host] });
  writeFileSync(theirAuthority, authority.cert);
  const id = `${here.environment}/certificates/shop`;
  await stack.arm("PUT", id, { location: "westeurope", properties: { value: btoa(cert + key) } });
  return id;
}

beforeAll(async () => {
  await stack.slipway("up", "--offline");
  [here, elsewhere] = [new Apps(stack, "here"), new Apps(stack, "elsewhere")];
  for (const apps of [here, elsewhere]) await apps.createInNetwork();
  const certificateId = await uploadCertificate("shop.example");
  const customDomains = [{ name: "shop.example", bindingType: "SniEnabled", certificateId }];
  const tcp = { transport: "tcp", targetPort: 7000 };
  await Promise.all([
    here.deploy("front", { template: saying("front"), ingress: { allowInsecure: false, customDomains } }),
    here.deploy("api", { template: saying("api here"), ingress: { external: false, allowInsecure: false } }),
    elsewhere.deploy("api", { template: saying("api elsewhere"), ingress: { external: false } }),
    here.deploy("db", { template: echoing("db"), ingress: tcp }),
    elsewhere.deploy("cache", { template: echoing("cache"), ingress: { ...tcp, external: false } }),
  ]);
});

afterAll(() => stack.destroy());

test("http://APP is the app of that name in the caller's own environment", async () => {
  expect(await inside(here, "front", "wget -qO- http://api/")).toBe("api here");
  expect(await inside(elsewhere, "cache", "wget -qO- http://api/")).toBe("api elsewhere");
  expect(await inside(elsewhere, "cache", "wget -qO- http://front/")).toContain("404");
});

test("an internal app's full name serves its environment, over HTTPS, and nobody else", async () => {
  const host = here.host("api.internal");
  expect(await here.ask("api.internal")).toMatch(/^404/);
  expect(await inside(elsewhere, "api", `wget -qO- http://${host}/`)).toContain("404");
  const plain = await inside(
    here,
    "front",
    `(printf 'GET / HTTP/1.0\\r\\nHost: ${host}\\r\\n\\r\\n'; sleep 1) | nc ${host} 80`,
  );
  expect(plain).toContain(`location: https://${host}/\r\n`);

  // Busybox verifies no certificate, so the pod only carries the bytes.
  const carrier = spawn("kubectl", [...(await within(here, "front")), "nc", host, "443"], {
    env: await stack.env(),
    cwd: folder,
  });
  onTestFinished(() => void carrier.kill());
  const socket = Duplex.from({ readable: carrier.stdout, writable: carrier.stdin }).on("error", () => {});
  const secure = tlsConnect({ socket, servername: host, ca: stack.ca });
  await once(secure, "secureConnect");
  secure.write(`GET / HTTP/1.0\r\nHost: ${host}\r\n\r\n`);
  expect(await text(secure)).toMatch(/^HTTP\/1.1 200.*api here/s);
});

test("an external app's URL works with curl, in HTTP/2, and plain HTTP is redirected to it", async () => {
  const [url] = (await here.report("front")).urls;
  expect(await curl("--write-out", "%{http_version}", url)).toBe("front\n2");
  const plain = url.replace("https:", "http:");
  expect(await curl("--location", "--write-out", "%{url_effective}", plain)).toBe(`front\n${url}`);
  expect(await curl("--http2-prior-knowledge", "--write-out", "%{http_code}", plain)).toBe("301");
});

test("a custom domain is served with its own certificate, and resolves inside pods", async () => {
  const authority = `shop.example:${stack.settings.ports.ingress}`;
  const theirs = ["--cacert", theirAuthority, "--resolve", `${authority}:127.0.0.1`];
  expect(await curl(...theirs, "--location", `http://${authority}/`)).toBe("front\n");
  expect(await inside(elsewhere, "api", "nslookup -type=a shop.example.")).toMatch(/Address: 10\.244\.0\.1$/);
});

test("two TCP apps share a port, and only the external one is reached from outside its environment", async () => {
  const talk = (apps, host) => inside(apps, "api", `(echo hello; sleep 1) | nc ${host} 7000`);
  expect(await talk(here, "db")).toBe("db\nhello");
  expect(await talk(elsewhere, "cache")).toBe("cache\nhello");
  expect(await talk(elsewhere, here.host("db"))).toBe("db\nhello");
  expect(await talk(here, "cache")).not.toContain("hello");
  expect(await talk(elsewhere, "db")).not.toContain("hello");

  const { hostname, port } = new URL((await here.report("db")).urls[0]);
  expect(await text(connect(Number(port), hostname).end("hello\n"))).toBe("db\nhello\n");
  expect((await elsewhere.report("cache")).urls).toEqual([]);
});

test("the node's addresses open neither ARM nor the host's side of the ingress to pods", async () => {
  const { arm, ingress } = stack.settings.ports;
  for (const target of [`db ${arm}`, `api ${arm}`, `db ${ingress}`])
    expect(await inside(here, "front", `nc ${target}`)).toContain("Connection refused");
  // The services' URLs have this port, so a pod may use it, and is still taken for the pod that it is.
  expect(await inside(elsewhere, "cache", `wget -qO- http://api:${ingress}/`)).toBe("api elsewhere");
  expect(await inside(elsewhere, "cache", `wget -qO- http://${here.host("api.internal")}:${ingress}/`)).toContain(
    "404",
  );
});

test("names and ports come back after the local Azure is killed", async () => {
  const [url] = (await here.report("db")).urls;
  await stack.kill("local-azure");
  await expect.poll(() => inside(here, "front", "wget -qO- http://api/")).toBe("api here");
  await expect.poll(() => here.report("db").then(({ urls }) => urls)).toEqual([url]);
  const { hostname, port } = new URL(url);
  expect(await text(connect(Number(port), hostname).end("again\n"))).toBe("db\nagain\n");
});
