import type { ArmError } from "../arm/errors.ts";
import type { ErrorClassification } from "../kind/reconcile-error.ts";

/** A rule matches an error by its resource's type, and by its code and message written as `CODE: MESSAGE`. */
type Rule = [type: RegExp, error: RegExp];

/** These refusals look final, but end when something that the resource depends on has been created or has spread. */
const RETRYABLE: Rule[] = [
  [
    /^Microsoft\.Cdn\/profiles\/(afdEndpoints\/routes|ruleSets\/rules)$/i,
    /^BadRequest: .*at least one enabled origin is created/s,
  ],
  [/^Microsoft\.Cdn\/profiles\/customDomains$/i, /^BadRequest: .*still associated with a route/s],
  [/^Microsoft\.Cdn\/profiles\/securityPolicies$/i, /^BadRequest: .*is not associated with the AFDX profile/s],
  [/^Microsoft\.Compute\/disks$/i, /^BadRequest: .*DiskAccess.*not found/s],
  // This is how a lack of quota is reported.
  [/^Microsoft\.Compute\/virtualMachine(s|ScaleSets)$/i, /^OperationNotAllowed:/],
  [/^Microsoft\.ContainerService\/fleets\/members$/i, /^DependentResourceNotFound:/],
  [/^Microsoft\.ContainerService\/managedClusters$/i, /^CustomKubeletIdentityMissingPermissionError:/],
  // The cluster may be about to be upgraded.
  [/^Microsoft\.ContainerService\/managedClusters\/agentPools$/i, /^NodePoolMcVersionIncompatible:/],
  [/^Microsoft\.DocumentDB\/cassandraClusters$/i, /^BadRequest: .*service principal/s],
  [/^Microsoft\.DocumentDB\/databaseAccounts\/(mongodb|sql)Databases$/i, /^BadRequest:/],
  [/^Microsoft\.DocumentDB\/databaseAccounts\/sqlRoleAssignments$/i, /^BadRequest: .*not found in the AAD tenant/s],
  [/^Microsoft\.Insights\/dataCollectionRules$/i, /^WorkspaceNotFound:/],
  [/^Microsoft\.Insights\/scheduledQueryRules$/i, /^BadRequest: .*(does not exist|insufficient access)/s],
  [/^Microsoft\.MachineLearningServices\/workspaces$/i, /^BadRequest: .*StorageAccountIsNotProvisioned/s],
  [/^Microsoft\.Network\//i, /^ReferencedResourceNotProvisioned:/],
  [/^Microsoft\.Network\/azureFirewalls$/i, /^AzfwAddToFirewallPolicyFailed: .*failed to reference Firewall Policy/is],
  [/^Microsoft\.Network\/dnsForwardingRulesets$/i, /was not found/],
  [/^Microsoft\.Network\/dnsZones\/(A|AAAA|CNAME)$/i, /^BadRequest: .*The referenced resource.*was not found/s],
  [
    /^Microsoft\.Network\/networkWatchers\/flowLogs$/i,
    /^(NetworkSecurityGroupNotFoundForFlowLog|StorageProvisioningStateNotSucceeded):/,
  ],
  // The network may be about to get the range.
  [/^Microsoft\.Network\/virtualNetworks\/subnets$/i, /^NetcfgSubnetRangeOutsideVnet:/],
  [/^Microsoft\.ServiceBus\/namespaces\/topics\/subscriptions$/i, /^MessagingGatewayBadRequest:/],
  [/^Microsoft\.Sql\/servers\/vulnerabilityAssessments$/i, /^VulnerabilityAssessmentADSIsDisabled:/],
];

const FATAL: Rule[] = [
  // The account is left failed, so another try would only replace this message with one that does not give the cause.
  [/^Microsoft\.DocumentDB\/databaseAccounts$/i, /^ServiceUnavailable: .*currently experiencing high demand/s],
  [/^Microsoft\.Sql\/servers$/i, /^PasswordNotComplex:/],
];

/** Classifies the errors that mean something else for one type than their code or status would suggest. */
export function classifyForType(type: string, { code, message }: ArmError): ErrorClassification | undefined {
  const matches = ([types, errors]: Rule): boolean => types.test(type) && errors.test(`${code}: ${message}`);
  if (FATAL.some(matches)) return "fatal";
  return RETRYABLE.some(matches) ? "retryable" : undefined;
}
