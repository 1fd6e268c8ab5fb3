import { join } from "node:path";
import { badRequest } from "../../../arm/errors.ts";
import { lastName } from "../../../arm/id.ts";
import { type JsonObject, objectOrEmpty, textAt } from "../../../arm/json.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { unsupportedFieldWarnings } from "../../arm/warnings.ts";
import type { Host } from "../../runtime/pod-runtime.ts";
import { type ServerSpec, serverFolder } from "../../runtime/servers/server-spec.ts";
import type { Servers } from "../../runtime/servers/servers.ts";
import type { ProviderContext } from "../context.ts";
import { HOST_LABEL, hostsOf, localAuthority, publishEach } from "../shared/host-names.ts";
import { isTrue, namedRecords, propertiesOf } from "../shared/named-records.ts";
import { type KeyedState, keyOf, withRegeneratedKey } from "../shared/record-keys.ts";
import { serverHooks, serverReport, startServers } from "../shared/servers.ts";
import { registryFilter } from "./filter.ts";
import { PASSWORD_NAMES, REGISTRY_TYPE, type Registry } from "./logins.ts";
import { Manifests } from "./manifests.ts";
import { latestPush, serversOf } from "./pulls.ts";

const PORT = 5000;
const PROGRAM = { name: "registry" } as const;

const DEFAULTS = {
  adminUserEnabled: false,
  anonymousPullEnabled: false,
  dataEndpointEnabled: false,
  encryption: { status: "disabled" },
  networkRuleBypassOptions: "AzureServices",
  publicNetworkAccess: "Enabled",
  zoneRedundancy: "Disabled",
  policies: {
    azureADAuthenticationAsArmPolicy: { status: "enabled" },
    exportPolicy: { status: "enabled" },
    quarantinePolicy: { status: "disabled" },
    retentionPolicy: { days: 7, status: "disabled" },
    softDeletePolicy: { retentionDays: 7, status: "disabled" },
    trustPolicy: { type: "Notary", status: "disabled" },
  },
};

const SUPPORT = {
  actedOn: ["adminUserEnabled", "anonymousPullEnabled"],
  defaults: DEFAULTS,
  reasons: { networkRuleSet: "there is one network", publicNetworkAccess: "there is one network" },
};

/** Provides Azure Container Registry, with a real OCI registry behind each one. */
export async function containerRegistryProvider(context: ProviderContext): Promise<ResourceHandler[]> {
  const host = context.runtime?.host;
  const servers =
    host &&
    (await startServers(context, {
      type: REGISTRY_TYPE,
      program: PROGRAM.name,
      specOf: (it) => specOf(host, it as Registry),
    }));
  if (host && servers) publish(context, host, servers);
  const records = namedRecords<KeyedState>(context, {
    type: REGISTRY_TYPE,
    codes: ["ResourceNameInvalid", "AlreadyInUse"],
    defaults: DEFAULTS,
    readOnly: ["loginServer", "creationDate", "dataEndpointHostNames", "privateEndpointConnections"],
    computed: ({ id, state }) => ({
      loginServer: localAuthority(context, "registry", id),
      creationDate: state.createdAt,
      dataEndpointHostNames: [],
      privateEndpointConnections: [],
    }),
  });
  const credentialsOf = (registry: Registry): JsonObject => ({
    username: lastName(registry.id),
    passwords: PASSWORD_NAMES.map((name) => ({ name, value: keyOf(registry, name, context.directory) })),
  });
  const registries: typeof records = {
    ...records,
    ...serverHooks(context, servers),
    present(registry, detailed) {
      const shown = records.present(registry, detailed);
      return { ...shown, sku: shown.sku && { tier: textAt(shown.sku, "name"), ...objectOrEmpty(shown.sku) } };
    },
    action(registry, path, { method, body }) {
      const action = /^POST (listCredentials|regenerateCredential)$/i.exec(`${method} ${path.join("/")}`)?.[1];
      if (!action) return undefined;
      if (!isTrue(propertiesOf(registry).adminUserEnabled))
        throw badRequest(
          "UnAuthorizedForCredentialOperations",
          `Registry ${lastName(registry.id)} has no admin user. Set adminUserEnabled.`,
        );
      if (/^list/i.test(action)) return { status: 200, body: credentialsOf(registry) };
      const name = textAt(body, "name") ?? "";
      if (!PASSWORD_NAMES.includes(name))
        throw badRequest("InvalidRequestContent", "name must be password or password2.");
      const changed = withRegeneratedKey(registry, name);
      context.resources.save(changed);
      return { status: 200, body: credentialsOf(changed) };
    },
    report: (registry) =>
      serverReport(context, servers, registry.id, {
        urls: [`https://${localAuthority(context, "registry", registry.id)}/`],
        warnings: unsupportedFieldWarnings(propertiesOf(registry), SUPPORT),
      }),
  };
  return [registries];
}

function manifestsOf(host: Host, { id, state }: Registry): Manifests {
  return new Manifests(join(host.volumes.here, serverFolder(id, { program: PROGRAM, createdAt: state.createdAt })));
}

function specOf(host: Host, registry: Registry): ServerSpec {
  return {
    program: PROGRAM,
    script: `mkdir -p /data/blobs && exec crane registry serve --address :${PORT} --disk /data/blobs`,
    variables: {},
    ports: [PORT],
    createdAt: registry.state.createdAt,
    eager: false,
    configure: ({ address }) => manifestsOf(host, registry).restoreTo(`http://${address}:${PORT}`),
  };
}

function publish(context: ProviderContext, host: Host, servers: Servers): void {
  const mirror = (): Promise<void> => {
    const registries = context.resources.list("", REGISTRY_TYPE).filter(({ id }) => HOST_LABEL.test(lastName(id)));
    return host.images.mirrorRegistries(registries.flatMap(({ id }) => serversOf(context, id)));
  };
  const deps = {
    ...context,
    manifestsOf: (registry: Registry) => manifestsOf(host, registry),
    async onTagPushed({ id }: Registry, image: string) {
      await host.images.expireImages(serversOf(context, id).map((server) => `${server}/${image}`));
      context.shared(latestPush).at = Date.now();
    },
  };
  publishEach(context, REGISTRY_TYPE, async (key, registry) => {
    const vhost = {
      hosts: hostsOf(context, "registry", key),
      filter: registryFilter(deps, key),
      upstream: servers.upstream(key, PORT),
    };
    await context.ingress.serve(
      key,
      registry ? [{ ...vhost, protocol: "http1", allowInsecure: true, visibleTo: () => true }] : [],
    );
    await mirror();
  });
}
