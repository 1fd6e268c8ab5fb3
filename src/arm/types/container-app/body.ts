import * as z from "zod";
import { location, managedIdentity, tags } from "../../resource-type.ts";
import { closed, fields, withTraits } from "../../shape.ts";
import { caseless, defaulted, flag, keyedList, removable, text, textMap } from "../traits.ts";

export const APP_TYPE = "Microsoft.App/containerApps";

const whole = z.int();
const set = <T extends z.ZodType>(item: T, key: string): z.ZodArray<T> => removable(keyedList(item, key));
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
  resources: closed({ cpu: z.number(), memory: withTraits(text, { quantity: true }), ephemeralStorage: readOnly }),
  volumeMounts: set(fields({ volumeName: text, mountPath: text }, { subPath: removable(text) }), "mountPath"),
};
const initContainer = fields({ name: text, image: text }, process);
const container = fields({ name: text, image: text }, { ...process, probes: set(probe, "type") });

export const trigger = {
  auth: set(fields({ secretRef: text }, { triggerParameter: text }), "triggerParameter"),
  identity: removable(caseless),
};
const metadata = textMap;

const scaleRule = fields(
  { name: text },
  {
    http: removable(closed({ ...trigger, metadata })),
    tcp: removable(closed({ ...trigger, metadata })),
    azureQueue: removable(closed({ ...trigger, queueName: text, queueLength: whole, accountName: text })),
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

export const template = fields(
  { containers: keyedList(container, "name") },
  {
    // A suffix names one revision, so Azure would refuse it beside a changed template.
    revisionSuffix: readOnly,
    initContainers: removable(z.array(initContainer)),
    volumes: set(volume, "name"),
    terminationGracePeriodSeconds: whole,
    scale: closed({
      minReplicas: removable(whole),
      maxReplicas: withTraits(whole, { fallback: 10 }),
      cooldownPeriod: withTraits(whole, { fallback: 300 }),
      pollingInterval: withTraits(whole, { fallback: 30 }),
      rules: set(scaleRule, "name"),
    }),
  },
);

export const domainBinding = { bindingType: z.enum(["Auto", "Disabled", "SniEnabled"]), certificateId: caseless };

const ingress = closed({
  external: removable(flag),
  targetPort: whole,
  exposedPort: whole,
  transport: withTraits(z.enum(["Auto", "Http", "Http2", "Tcp"]), { fallback: "Auto", resets: ["exposedPort"] }),
  allowInsecure: removable(flag),
  clientCertificateMode: z.enum(["Accept", "Ignore", "Require"]),
  traffic: withTraits(
    z.array(closed({ revisionName: text, latestRevision: flag, weight: whole, label: removable(text) })),
    { keyedBy: ["revisionName", "label"] },
  ),
  customDomains: withTraits(z.array(fields({ name: text }, domainBinding)), { keyedBy: ["name"], shared: true }),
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
  stickySessions: closed({ affinity: z.enum(["none", "sticky"]) }),
  additionalPortMappings: z.array(fields({ external: flag, targetPort: whole }, { exposedPort: whole })),
});

const secret = fields(
  { name: text },
  {
    value: withTraits(text, { writeOnly: true, heldWith: "name", heldUnless: "keyVaultUrl" }),
    keyVaultUrl: removable(text),
    identity: removable(caseless),
  },
);

export const secrets = withTraits(z.array(secret), { keyedBy: ["name"], shared: true });

export const registries = set(
  fields(
    { server: text },
    { username: removable(text), passwordSecretRef: removable(text), identity: removable(caseless) },
  ),
  "server",
);

const configuration = closed({
  activeRevisionsMode: withTraits(z.enum(["Multiple", "Single"]), { fallback: "Single" }),
  maxInactiveRevisions: withTraits(whole, { fallback: 100 }),
  ingress: removable(ingress),
  secrets,
  registries,
  dapr: closed({
    enabled: flag,
    appId: text,
    appPort: whole,
    appProtocol: withTraits(z.enum(["grpc", "http"]), { fallback: "http" }),
  }),
});

export const environmentId = withTraits(defaulted(caseless), { immutable: true });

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
