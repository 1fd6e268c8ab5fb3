import { Agent, type Dispatcher, request } from "undici";
import { ArmError } from "../../../arm/errors.ts";
import { lastName } from "../../../arm/id.ts";
import { textAt } from "../../../arm/json.ts";
import { issueToken, requireToken } from "../../arm/sign-in.ts";
import { textReply } from "../../runtime/ingress/message.ts";
import type { Filter, VirtualHost } from "../../runtime/ingress/virtual-host.ts";
import type { RunningServer, ServerSpec } from "../../runtime/servers/server-spec.ts";
import type { Servers } from "../../runtime/servers/servers.ts";
import type { ProviderContext } from "../context.ts";
import { hostsOf, publishEach } from "../shared/host-names.ts";
import { childrenOf, startServers } from "../shared/servers.ts";
import { type Account, storageAccountType } from "./types.ts";

/** Azurite has these services. Each has a port, and a type of resource in ARM for what it holds. */
export const SERVICES = {
  blob: { port: 10_000, children: "blobServices/containers" },
  queue: { port: 10_001, children: "queueServices/queues" },
  table: { port: 10_002, children: "tableServices/tables" },
};

export type DataService = keyof typeof SERVICES;
export const DATA_SERVICES = Object.keys(SERVICES) as DataService[];

/** Azurite takes a bearer token only over TLS. */
const SCRIPT = `printf %s "$TLS_CERTIFICATE" >/tmp/certificate.pem
printf %s "$TLS_KEY" >/tmp/key.pem
exec node /opt/node_modules/azurite/dist/src/azurite.js --location /data --blobHost 0.0.0.0 --queueHost 0.0.0.0 \\
  --tableHost 0.0.0.0 --oauth basic --cert /tmp/certificate.pem --key /tmp/key.pem --loose --skipApiVersionCheck --disableTelemetry`;

export function childType(service: DataService): string {
  return `${storageAccountType.name}/${SERVICES[service].children}`;
}

/** Runs Azurite for each account that is used, and puts it behind the account's host names. */
export async function startAzurite(context: ProviderContext): Promise<Servers | undefined> {
  const type = storageAccountType.name;
  const servers = await startServers(context, {
    type,
    program: "azurite",
    specOf: (account) => specOf(context, account as Account),
  });
  if (!servers) return undefined;
  const filter = tokenFilter(context);
  publishEach(context, type, (key, account) => {
    const vhosts = DATA_SERVICES.map(
      (service): VirtualHost => ({
        hosts: hostsOf(context, service, key),
        upstream: servers.upstream(key, SERVICES[service].port),
        filter,
        protocol: "https",
        allowInsecure: true,
        visibleTo: () => true,
      }),
    );
    return context.ingress.serve(key, account ? vhosts : []);
  });
  return servers;
}

/** Azurite checks keys and shared access signatures, and takes any token that looks right without verifying it. */
function tokenFilter({ directory }: ProviderContext): Filter {
  return async (request, forward) => {
    const { authorization = "" } = request.headers;
    try {
      if (/^bearer/i.test(authorization)) await requireToken(authorization, directory);
    } catch (error) {
      if (!(error instanceof ArmError)) throw error;
      const reply = textReply(401, error.message);
      return { ...reply, headers: { ...reply.headers, "x-ms-error-code": "InvalidAuthenticationInfo" } };
    }
    return forward(request);
  };
}

function specOf(context: ProviderContext, account: Account): ServerSpec {
  const { id, state } = account;
  const children = Object.assign(
    {},
    ...DATA_SERVICES.map((it) => childrenOf(context, id, childType(it), `${it} `)),
  ) as Record<string, string>;
  return {
    program: { name: "azurite" },
    script: SCRIPT,
    variables: { AZURITE_ACCOUNTS: `${lastName(id)}:${state.keys.key1}:${state.keys.key2}` },
    ports: Object.values(SERVICES).map(({ port }) => port),
    createdAt: state.createdAt,
    // An account that has only file shares never needs Azurite.
    eager: Object.keys(children).length > 0,
    children,
    configure: (server) => configure(context, account, Object.keys(children), server),
  };
}

/** Makes Azurite's containers, queues and tables those that ARM has, and leaves alone those that clients have made. */
async function configure(
  { directory, resources }: ProviderContext,
  account: Account,
  children: string[],
  { address, removed }: RunningServer,
): Promise<void> {
  const { clientId } = directory;
  const token = await issueToken(directory, { principalId: clientId, clientId }, "https://storage.azure.com");
  // The server is at an address that this process chose, on the node's own network, so there is nothing to verify.
  const dispatcher = new Agent({ connect: { rejectUnauthorized: false } });
  const send = async (
    child: string,
    method: Dispatcher.HttpMethod,
    query = "",
    more = {},
  ): Promise<Record<string, unknown>> => {
    const [, service, name] = /^(\w+) (.*)$/.exec(child) as unknown as [string, DataService, string];
    const isNewTable = service === "table" && method !== "DELETE";
    const own = encodeURIComponent(name);
    const path = {
      blob: `${own}?restype=container${query}`,
      queue: own,
      table: isNewTable ? "Tables" : `Tables('${own}')`,
    }[service];
    const { statusCode, headers, body } = await request(
      `https://${address}:${SERVICES[service].port}/${lastName(account.id)}/${path}`,
      {
        dispatcher,
        method: isNewTable ? "POST" : method,
        headers: {
          authorization: `Bearer ${token}`,
          "x-ms-version": "2021-12-02",
          accept: "application/json;odata=nometadata",
          ...(isNewTable && { "content-type": "application/json" }),
          ...more,
        },
        body: isNewTable ? JSON.stringify({ TableName: name }) : undefined,
      },
    );
    await body.dump();
    if (statusCode < 300 || statusCode === 404 || statusCode === 409) return headers;
    throw new Error(`Azurite answered ${statusCode} (${String(headers["x-ms-error-code"])}) for the ${child}.`);
  };
  try {
    for (const child of removed) await send(child, "DELETE");
    for (const child of children) await send(child, "PUT");
    for (const { id, body } of resources.list(account.id, childType("blob"))) {
      const [child, access] = [
        `blob ${lastName(id)}`,
        /^(blob|container)$/.exec(textAt(body, "properties", "publicAccess")?.toLowerCase() ?? "")?.[0],
      ];
      if ((await send(child, "HEAD"))[PUBLIC_ACCESS] !== access)
        await send(child, "PUT", "&comp=acl", { [PUBLIC_ACCESS]: access });
    }
  } finally {
    await dispatcher.close();
  }
}

const PUBLIC_ACCESS = "x-ms-blob-public-access";
