import { defineType } from "../../resource-type.ts";
import { APP_API_VERSIONS } from "../managed-environment.ts";
import { APP_TYPE, containerAppBody } from "./body.ts";
import { appHealth, latestRevisionPath } from "./health.ts";
import { secretsListedAt } from "./listed-secrets.ts";
import { validateApp } from "./rules.ts";

export const containerAppType = defineType({
  name: APP_TYPE,
  apiVersions: APP_API_VERSIONS,
  body: containerAppBody,
  filledByAzure: `fqdn runningStatus outboundIpAddresses latestRevisionName latestReadyRevisionName latestRevisionFqdn
    customDomainVerificationId eventStreamEndpoint`.split(/\s+/),
  immutableCode: "ContainerAppEnvironmentMismatch",
  listedSecrets: secretsListedAt("properties", "configuration", "secrets"),
  stateTracksCreation: true,
  validate: validateApp,
  healthSource: latestRevisionPath,
  health: appHealth,
});
