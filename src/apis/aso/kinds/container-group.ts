import * as z from "zod";
import { identityType, location, tags } from "../../../arm/resource-type.ts";
import { fields } from "../../../arm/shape.ts";
import {
  containerFields,
  groupFields,
  ipAddress,
  logAnalyticsFields,
  registryFields,
  variableFields,
  zones,
} from "../../../arm/types/container-group/body.ts";
import { containerView, groupView } from "../../../arm/types/container-group/instance-view.ts";
import type { ResolvableJson } from "../../../kind/lookup.ts";
import { text } from "../../../kind/schema-fields.ts";
import { defineAsoKind } from "./define.ts";
import { azureName, operatorSpec, owner, reference, secretKey } from "./fields.ts";
import { logAnalytics, logAnalyticsBody, referencedKey } from "./log-analytics.ts";
import { referencedId } from "./references.ts";

const { name, image, resources, command, volumeMounts, ...serving } = containerFields;
const { osType, ...optionalGroupFields } = groupFields;
const { server, ...optionalRegistryFields } = registryFields;

/** These descriptions serve the same fields in the spec and in the status. */
const about = {
  variables: "The container's environment.",
  containers: "The containers, which share one network and one lifetime.",
  initContainers: "Containers that run to their end, in order, before the others start.",
  registries: "How to sign in to private registries.",
  diagnostics: "Where logs go.",
  logAnalytics: "A Log Analytics workspace.",
  identity: "The group's managed identities.",
  subnets: "The subnets that the group is placed in.",
  subnetName: "A name for this entry.",
};

const environmentVariables = z
  .array(
    fields(
      { name: variableFields.name },
      { value: variableFields.value, secureValue: secretKey.describe("A value that Azure keeps hidden.") },
    ),
  )
  .describe(about.variables);

const initContainer = fields({ name }, { image, command, volumeMounts, environmentVariables });

const spec = fields(
  {
    owner,
    osType,
    containers: z
      .array(fields({ name, image, resources }, { command, volumeMounts, environmentVariables, ...serving }))
      .describe(about.containers),
  },
  {
    azureName,
    location,
    tags,
    zones,
    operatorSpec,
    ...optionalGroupFields,
    initContainers: z.array(initContainer).describe(about.initContainers),
    imageRegistryCredentials: z
      .array(fields({ server }, { ...optionalRegistryFields, password: secretKey.describe("The user's password.") }))
      .describe(about.registries),
    diagnostics: fields(
      {},
      {
        logAnalytics: logAnalytics.describe(about.logAnalytics),
      },
    ).describe(about.diagnostics),
    identity: fields(
      {},
      {
        type: identityType,
        userAssignedIdentities: z
          .array(z.object({ reference: reference.describe("The identity.") }))
          .describe("Identities made beforehand."),
      },
    ).describe(about.identity),
    subnetIds: z
      .array(fields({ reference: reference.describe("The subnet.") }, { name: text(about.subnetName) }))
      .describe(about.subnets),
  },
).describe("The container group that is wanted.");

const observedProcess = {
  name,
  image,
  command,
  volumeMounts,
  environmentVariables: z.array(z.object(variableFields)).describe(about.variables),
  instanceView: containerView,
};
const principalId = text("The identity's object id, which roles are assigned to.");

const status = {
  location,
  tags,
  zones,
  ...groupFields,
  provisioningState: text("How Azure's last operation on it stands."),
  instanceView: groupView,
  containers: z.array(z.object({ ...observedProcess, resources, ...serving })).describe(about.containers),
  initContainers: z.array(z.object(observedProcess)).describe(about.initContainers),
  ipAddress: ipAddress.extend({ fqdn: text("Its host name.") }).describe("The group's address."),
  imageRegistryCredentials: z.array(z.object(registryFields)).describe(about.registries),
  diagnostics: z
    .object({ logAnalytics: z.object(logAnalyticsFields).describe(about.logAnalytics) })
    .describe(about.diagnostics),
  subnetIds: z
    .array(z.object({ id: text("The subnet's ARM id."), name: text(about.subnetName) }))
    .describe(about.subnets),
  identity: z
    .object({
      type: identityType,
      principalId,
      tenantId: text("The tenant of the system-assigned identity."),
      userAssignedIdentities: z
        .record(z.string(), z.object({ principalId, clientId: text("The id that the identity signs in with.") }))
        .describe("Identities made beforehand, by ARM id."),
    })
    .describe(about.identity),
};

export const asoContainerGroup = defineAsoKind({
  group: "containerinstance.azure.com",
  kind: "ContainerGroup",
  versions: ["v1api20211001"],
  description: "Containers that run together on Azure Container Instances.",
  spec: () => spec,
  status,
  idOf: referencedId,
  body(object, mapped) {
    const logs = object.spec.diagnostics?.logAnalytics;
    const { properties, ...envelope } = mapped({ ...object.spec, diagnostics: undefined });
    const diagnostics = logs && { logAnalytics: logAnalyticsBody(object, logs) };
    return { ...envelope, properties: { ...(properties as ResolvableJson), diagnostics } };
  },
  additions(object) {
    const workspaceKey = referencedKey(object, object.spec.diagnostics?.logAnalytics);
    return workspaceKey ? { properties: { diagnostics: { logAnalytics: { workspaceKey } } } } : {};
  },
});
