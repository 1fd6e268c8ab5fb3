import { badRequest } from "../../../arm/errors.ts";
import { idKey } from "../../../arm/id.ts";
import { textAt } from "../../../arm/json.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { unsupportedFieldWarnings } from "../../arm/warnings.ts";
import type { TcpRoute } from "../../runtime/ingress/virtual-host.ts";
import type { ServerSpec } from "../../runtime/servers/server-spec.ts";
import type { Servers } from "../../runtime/servers/servers.ts";
import type { StoredResource } from "../../store/resources.ts";
import type { ProviderContext } from "../context.ts";
import { hostsOf, localHost, publishEach } from "../shared/host-names.ts";
import { isTrue, namedRecords, propertiesOf } from "../shared/named-records.ts";
import { type KeyedState, keyOf, withRegeneratedKey } from "../shared/record-keys.ts";
import type { Envelope } from "../shared/records.ts";
import { serverHooks, serverReport, startServers } from "../shared/servers.ts";

type Cache = StoredResource<Envelope, KeyedState>;

const TYPE = "Microsoft.Cache/redis";
const PORTS = { port: 6379, sslPort: 6380 };

const DEFAULTS = {
  enableNonSslPort: false,
  disableAccessKeyAuthentication: false,
  minimumTlsVersion: "1.2",
  publicNetworkAccess: "Enabled",
  redisVersion: "6.0",
  redisConfiguration: {},
};

const SUPPORT = {
  actedOn: ["sku", "enableNonSslPort"],
  defaults: DEFAULTS,
  reasons: { redisVersion: "Redis 8 runs", disableAccessKeyAuthentication: "only the keys open the cache" },
};

/** The keys go by standard input, so that they are in no list of processes. */
const SCRIPT = `exec redis-server - <<END
dir /data
appendonly yes
user default on >$PRIMARY_KEY >$SECONDARY_KEY ~* &* +@all
END`;

/** Provides Azure Cache for Redis, with a real Redis behind each cache. */
export async function redisProvider(context: ProviderContext): Promise<ResourceHandler[]> {
  const keysOf = (cache: Cache): Record<"primaryKey" | "secondaryKey", string> => ({
    primaryKey: keyOf(cache, "primaryKey", context.directory),
    secondaryKey: keyOf(cache, "secondaryKey", context.directory),
  });
  const specOf = (resource: StoredResource): ServerSpec => {
    const { primaryKey, secondaryKey } = keysOf(resource as Cache);
    const variables = { PRIMARY_KEY: primaryKey, SECONDARY_KEY: secondaryKey, REDISCLI_AUTH: primaryKey };
    const { createdAt } = (resource as Cache).state;
    return { program: { name: "redis" }, script: SCRIPT, variables, ports: [PORTS.port], createdAt, eager: true };
  };
  const servers = await startServers(context, { type: TYPE, program: "redis", specOf });
  const urls = new Map<string, string[]>();
  if (servers)
    publishEach(context, TYPE, async (key, cache) => {
      const opened = await context.ingress.serveTcp(key, cache ? routesOf(context, servers, cache) : []);
      urls.set(
        key,
        opened.map(({ address, port }, index) => `${index === 0 ? "rediss" : "redis"}://${address}:${port}`),
      );
    });
  const records = namedRecords<KeyedState>(context, {
    type: TYPE,
    codes: ["InvalidRequestBody", "NameNotAvailable"],
    defaults: DEFAULTS,
    readOnly: ["hostName", "port", "sslPort", "linkedServers"],
    computed: ({ id }) => ({ hostName: localHost(context, "redis", id), ...PORTS, linkedServers: [] }),
  });
  const caches: typeof records = {
    ...records,
    ...serverHooks(context, servers),
    accept: (id, body, previous) => ({
      ...records.accept(id, body, previous),
      provisioningState: previous ? "Updating" : "Creating",
    }),
    action(cache, path, { method, body }) {
      const line = `${method} ${path.join("/")}`.toLowerCase();
      if (line === "post listkeys") return { status: 200, body: keysOf(cache) };
      if (line !== "post regeneratekey") return undefined;
      const type = textAt(body, "keyType")?.toLowerCase();
      if (type !== "primary" && type !== "secondary")
        throw badRequest("InvalidRequestBody", "keyType must be Primary or Secondary.");
      const changed = withRegeneratedKey(cache, `${type}Key`);
      context.resources.save(changed);
      return { status: 200, body: keysOf(changed) };
    },
    report: (cache) =>
      serverReport(context, servers, cache.id, {
        urls: urls.get(idKey(cache.id)) ?? [],
        warnings: unsupportedFieldWarnings(propertiesOf(cache), SUPPORT),
      }),
  };
  return [caches];
}

/** The ingress ends TLS, because each of the cache's names needs a certificate from another CA. */
function routesOf(context: ProviderContext, servers: Servers, cache: StoredResource): TcpRoute[] {
  const upstream = servers.upstream(cache.id, PORTS.port);
  return hostsOf(context, "redis", cache.id).flatMap((host, index): TcpRoute[] => {
    const route = { hosts: [host], external: index === 0, upstream, visibleTo: () => true };
    const secure: TcpRoute = { ...route, port: PORTS.sslPort, handshake: (_client, begin) => Promise.resolve(begin()) };
    return isTrue(propertiesOf(cache).enableNonSslPort) ? [secure, { ...route, port: PORTS.port }] : [secure];
  });
}
