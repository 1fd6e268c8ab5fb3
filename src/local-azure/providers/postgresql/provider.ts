import { idKey, lastName } from "../../../arm/id.ts";
import { type JsonObject, objectOrEmpty, textAt } from "../../../arm/json.ts";
import { genericType } from "../../../arm/types/catalogue.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { resultHeaders } from "../../arm/operations.ts";
import { endOperationsAtOnce } from "../../arm/reconcile.ts";
import type { Timestamps } from "../../arm/system-data.ts";
import { notActedOn, unsupportedFieldWarnings } from "../../arm/warnings.ts";
import type { TcpRoute } from "../../runtime/ingress/virtual-host.ts";
import type { ServerSpec } from "../../runtime/servers/server-spec.ts";
import type { Servers } from "../../runtime/servers/servers.ts";
import type { StoredResource } from "../../store/resources.ts";
import type { ProviderContext } from "../context.ts";
import { hostsOf, localHost, publishEach } from "../shared/host-names.ts";
import { namedRecords, propertiesOf } from "../shared/named-records.ts";
import { type Envelope, recordHandler } from "../shared/records.ts";
import { childrenOf, serverHooks, serverReport, startServers } from "../shared/servers.ts";
import { acceptClient } from "./handshake.ts";
import { configure, PORT, SCRIPT } from "./server.ts";

interface ServerState extends Timestamps {
  /** The server's files are in this version's format, so it goes on running whatever a later body says. */
  version?: string;
}

type Server = StoredResource<Envelope, ServerState>;

const TYPE = "Microsoft.DBforPostgreSQL/flexibleServers";
const DATABASE_TYPE = `${TYPE}/databases`;
const REQUIRE_TLS = "require_secure_transport";
const DEFAULT_VERSION = "16";

const DEFAULTS = {
  authConfig: { activeDirectoryAuth: "Disabled", passwordAuth: "Enabled" },
  backup: { backupRetentionDays: 7, geoRedundantBackup: "Disabled" },
  dataEncryption: { type: "SystemManaged" },
  highAvailability: { mode: "Disabled", state: "NotEnabled" },
  maintenanceWindow: { customWindow: "Disabled", dayOfWeek: 0, startHour: 0, startMinute: 0 },
  network: { publicNetworkAccess: "Enabled" },
  replicationRole: "Primary",
  state: "Ready",
  storage: { storageSizeGB: 32, autoGrow: "Disabled" },
};

const SUPPORT = {
  actedOn: ["administratorLogin", "administratorLoginPassword", "version"],
  defaults: { ...DEFAULTS, createMode: "Default" },
  reasons: { authConfig: "only passwords sign in", network: "there is one network", backup: "no backup is made" },
};

function askedVersion(server: Pick<Server, "body">): string {
  const { version } = propertiesOf(server);
  return /^\d\d$/.exec(typeof version === "object" ? "" : String(version))?.[0] ?? DEFAULT_VERSION;
}

const versionOf = (server: Server): string => server.state.version ?? askedVersion(server);

/** Provides Azure Database for PostgreSQL, with a real PostgreSQL behind each flexible server. */
export async function postgresqlProvider(context: ProviderContext): Promise<ResourceHandler[]> {
  const servers = await startServers(context, {
    type: TYPE,
    program: "postgresql",
    specOf: (server) => specOf(context, server as Server),
  });
  const urls = new Map<string, string[]>();
  if (servers)
    publishEach(context, TYPE, async (key, server) => {
      const opened = await context.ingress.serveTcp(key, server ? routesOf(context, servers, key) : []);
      urls.set(
        key,
        opened.map(({ address, port }) => `postgresql://${address}:${port}`),
      );
    });
  const records = namedRecords<ServerState>(context, {
    type: TYPE,
    codes: ["InvalidServerName", "ServerNameAlreadyExists"],
    defaults: DEFAULTS,
    readOnly: ["fullyQualifiedDomainName"],
    computed: (server) => ({
      fullyQualifiedDomainName: localHost(context, "postgresql", server.id),
      version: askedVersion(server),
      ...(server.provisioningState === "Creating" && { state: "Starting" }),
    }),
  });
  const flexibleServers: typeof records = {
    ...records,
    ...serverHooks(context, servers),
    accept(id, body, previous) {
      const accepted = records.accept(id, body, previous);
      // An update need not give the administrator again.
      const { administratorLogin, administratorLoginPassword } = previous ? propertiesOf(previous) : ({} as JsonObject);
      const properties = { administratorLogin, administratorLoginPassword, ...propertiesOf({ body }) };
      const state = { ...accepted.state, version: previous ? versionOf(previous) : askedVersion({ body }) };
      return { ...accepted, state, body: { ...body, properties } };
    },
    report: (server) =>
      serverReport(context, servers, server.id, {
        urls: urls.get(idKey(server.id)) ?? [],
        warnings: [
          ...notActedOn([
            [
              "version",
              askedVersion(server) !== versionOf(server),
              `the server is not upgraded from ${versionOf(server)}`,
            ],
          ]),
          ...unsupportedFieldWarnings(propertiesOf(server), SUPPORT),
        ],
      }),
  };
  return [asynchronous(flexibleServers), ...children(context)];
}

function children(context: ProviderContext): ResourceHandler[] {
  const child = (name: string, limit?: string): ResourceHandler<Envelope, Timestamps> =>
    recordHandler(genericType(`${TYPE}/${name}`), context.directory, limit);
  const configurations: ResourceHandler<Envelope, Timestamps> = {
    ...child("configurations"),
    patchCreates: true,
    report: ({ id }) => ({
      warnings: notActedOn([["value", idKey(lastName(id)) !== REQUIRE_TLS, "the server keeps its defaults"]]),
    }),
  };
  const handlers = [child("databases"), configurations, child("firewallRules", "there is one network")];
  for (const { type } of handlers) endOperationsAtOnce(context, type.name);
  return handlers.map(asynchronous);
}

/** This service answers every write with 202 and no resource, and Terraform accepts nothing else. */
function asynchronous<State>(handler: ResourceHandler<Envelope, State>): ResourceHandler<Envelope, State> {
  return {
    ...handler,
    asyncDelete: true,
    accept: (id, body, previous) => ({
      ...handler.accept(id, body, previous),
      provisioningState: previous ? "Updating" : "Creating",
    }),
    reply(usual, resource, request) {
      const { operation } = resource;
      if (request.method === "GET" || !operation) return usual;
      const headers = { ...resultHeaders({ ...resource, operation }, request, "azure"), ...usual.headers };
      return { status: 202, headers, body: { operation: "Upsert", startTime: new Date().toISOString() } };
    },
  };
}

function specOf(context: ProviderContext, server: Server): ServerSpec {
  const children = childrenOf(context, server.id, DATABASE_TYPE);
  const [login, password] = ["administratorLogin", "administratorLoginPassword"].map((name) =>
    textAt(propertiesOf(server), name),
  );
  const kube = context.runtime?.kube;
  return {
    program: { name: "postgresql", version: versionOf(server) },
    script: SCRIPT,
    variables: {},
    ports: [PORT],
    createdAt: server.state.createdAt,
    eager: true,
    children,
    configure: kube && ((running) => configure(kube, { login, password, databases: Object.keys(children) }, running)),
  };
}

function routesOf(context: ProviderContext, servers: Servers, key: string): TcpRoute[] {
  const requiresTls = (): boolean => {
    const setting = context.resources.get(`${key}/configurations/${REQUIRE_TLS}`);
    return textAt(objectOrEmpty(setting?.body), "properties", "value")?.toLowerCase() !== "off";
  };
  return hostsOf(context, "postgresql", key).map((host, index) => ({
    hosts: [host],
    port: PORT,
    external: index === 0,
    upstream: servers.upstream(key, PORT),
    visibleTo: () => true,
    handshake: (client, secure) => acceptClient(client, secure, requiresTls()),
  }));
}
