import * as z from "zod";
import { location, managedIdentity, tags } from "../../resource-type.ts";
import { fields, withTraits } from "../../shape.ts";
import { defaulted, removable } from "../traits.ts";

const [text, whole, flag] = [z.string(), z.int(), z.boolean()];
const armId = withTraits(text, { caseless: true });
const set = <T extends z.ZodType>(item: T, ...keyedBy: string[]): z.ZodArray<T> =>
  withTraits(z.array(item), { keyedBy, removable: true });
const readOnly = withTraits(text, { readOnly: true });
const strings = removable(z.array(text));

const probe = fields(
  { type: z.enum(["Liveness", "Readiness", "Startup"]) },
  {
    httpGet: removable(
      fields(
        { port: whole },
        {
          host: text,
          path: text,
          scheme: z.enum(["HTTP", "HTTPS"]),
          httpHeaders: z.array(fields({ name: text }, { value: text })),
        },
      ),
    ),
    tcpSocket: removable(fields({ port: whole }, { host: text })),
    initialDelaySeconds: whole,
    periodSeconds: whole,
    timeoutSeconds: whole,
    failureThreshold: whole,
    successThreshold: whole,
    terminationGracePeriodSeconds: whole,
  },
);

const process = {
  command: strings,
  args: strings,
  env: set(fields({ name: text }, { value: removable(text), secretRef: removable(text) }), "name"),
  resources: fields({}, { cpu: z.number(), memory: withTraits(text, { quantity: true }), ephemeralStorage: readOnly }),
  volumeMounts: set(fields({ volumeName: text, mountPath: text }, { subPath: removable(text) }), "mountPath"),
};
const initContainer = fields({ name: text, image: text }, process);
const container = fields({ name: text, image: text }, { ...process, probes: set(probe, "type") });

const trigger = {
  auth: set(fields({ secretRef: text }, { triggerParameter: text }), "triggerParameter"),
  identity: removable(armId),
};
const metadata = z.record(text, text);

const scaleRule = fields(
  { name: text },
  {
    http: removable(fields({}, { ...trigger, metadata })),
    tcp: removable(fields({}, { ...trigger, metadata })),
    azureQueue: removable(fields({}, { ...trigger, queueName: text, queueLength: whole, accountName: text })),
    custom: removable(fields({ type: text }, { ...trigger, metadata })),
  },
);

const volume = fields(
  { name: text },
  {
    storageType: withTraits(z.enum(["AzureFile", "EmptyDir", "NfsAzureFile", "Secret"]), { fallback: "EmptyDir" }),
    storageName: removable(text),
    mountOptions: removable(text),
    secrets: z.array(fields({ secretRef: text }, { path: text })),
  },
);

const template = fields(
  { containers: withTraits(z.array(container), { keyedBy: ["name"] }) },
  {
    // A suffix names one revision, so Azure would refuse it beside a changed template.
    revisionSuffix: readOnly,
    initContainers: removable(z.array(initContainer)),
    volumes: set(volume, "name"),
    terminationGracePeriodSeconds: whole,
    scale: fields(
      {},
      {
        minReplicas: removable(whole),
        maxReplicas: withTraits(whole, { fallback: 10 }),
        cooldownPeriod: withTraits(whole, { fallback: 300 }),
        pollingInterval: withTraits(whole, { fallback: 30 }),
        rules: set(scaleRule, "name"),
      },
    ),
  },
);

const ingress = fields(
  {},
  {
    external: removable(flag),
    targetPort: whole,
    exposedPort: whole,
    transport: withTraits(z.enum(["Auto", "Http", "Http2", "Tcp"]), { fallback: "Auto", resets: ["exposedPort"] }),
    allowInsecure: removable(flag),
    clientCertificateMode: z.enum(["Accept", "Ignore", "Require"]),
    traffic: withTraits(
      z.array(fields({}, { revisionName: text, latestRevision: flag, weight: whole, label: removable(text) })),
      { keyedBy: ["revisionName", "label"] },
    ),
    customDomains: withTraits(
      z.array(
        fields({ name: text }, { bindingType: z.enum(["Auto", "Disabled", "SniEnabled"]), certificateId: armId }),
      ),
      { keyedBy: ["name"], shared: true },
    ),
    ipSecurityRestrictions: set(
      fields({ name: text, ipAddressRange: text, action: z.enum(["Allow", "Deny"]) }, { description: text }),
      "name",
    ),
    corsPolicy: removable(
      fields(
        { allowedOrigins: z.array(text) },
        {
          allowedMethods: strings,
          allowedHeaders: strings,
          exposeHeaders: strings,
          maxAge: whole,
          allowCredentials: removable(flag),
        },
      ),
    ),
    stickySessions: fields({}, { affinity: z.enum(["none", "sticky"]) }),
    additionalPortMappings: z.array(fields({ external: flag, targetPort: whole }, { exposedPort: whole })),
  },
);

const secret = fields(
  { name: text },
  {
    value: withTraits(text, { writeOnly: true, heldWith: "name", heldUnless: "keyVaultUrl" }),
    keyVaultUrl: removable(text),
    identity: removable(armId),
  },
);

const configuration = fields(
  {},
  {
    activeRevisionsMode: withTraits(z.enum(["Multiple", "Single"]), { fallback: "Single" }),
    maxInactiveRevisions: withTraits(whole, { fallback: 100 }),
    ingress: removable(ingress),
    secrets: withTraits(z.array(secret), { keyedBy: ["name"], shared: true }),
    registries: set(
      fields(
        { server: text },
        { username: removable(text), passwordSecretRef: removable(text), identity: removable(armId) },
      ),
      "server",
    ),
    dapr: fields(
      {},
      {
        enabled: flag,
        appId: text,
        appPort: whole,
        appProtocol: withTraits(z.enum(["grpc", "http"]), { fallback: "http" }),
      },
    ),
  },
);

const environmentId = withTraits(defaulted(armId), { immutable: true });

export const containerAppBody = fields(
  {
    location,
    properties: fields(
      { template },
      { configuration, environmentId, managedEnvironmentId: environmentId, workloadProfileName: text },
    ),
  },
  { tags, identity: managedIdentity },
);

export type ContainerAppBody = z.infer<typeof containerAppBody>;
export type Template = z.infer<typeof template>;
export type Configuration = z.infer<typeof configuration>;
export type AppIngress = z.infer<typeof ingress>;
export type AppContainer = z.infer<typeof container>;
export type AppProbe = z.infer<typeof probe>;
export type AppVolume = z.infer<typeof volume>;
export type ScaleRule = z.infer<typeof scaleRule>;
