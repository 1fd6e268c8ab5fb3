import * as z from "zod";
import { open } from "../../../arm/shape.ts";
import { flag, integer, text, textMap, texts } from "../../../kind/schema-fields.ts";

// Every object here is open, so that the API server keeps a misspelt field and the operator can refuse it. A pruned
// `enabled` would turn TLS off, and a pruned `from` would admit every caller.

export const tlsOptions = open({
  enabled: flag("Ray's processes then use mutual TLS, with certificates that the operator issues."),
}).describe("Encryption between the cluster's nodes.");

const selector = (what: string): z.ZodType<{ matchLabels?: Record<string, string> }> =>
  open({
    matchLabels: textMap("Labels that they must have."),
    matchExpressions: z
      .array(
        open({
          key: text("The label."),
          operator: text("In, NotIn, Exists or DoesNotExist."),
          values: texts("The values for In and NotIn."),
        }),
      )
      .describe("Tests that their labels must pass."),
  }).describe(`Selects ${what} by their labels.`);

const peers = z.array(
  open({
    podSelector: selector("pods"),
    namespaceSelector: selector("namespaces"),
    ipBlock: open({ cidr: text("The range."), except: texts("Ranges to leave out.") }).describe("Selects addresses."),
  }),
);

const ports = z
  .array(
    open({
      port: z.unknown().meta({ description: "Its number or name.", "x-kubernetes-int-or-string": true }),
      endPort: integer("The last port of a range."),
      protocol: text("TCP, UDP or SCTP. The default is TCP."),
    }),
  )
  .describe("The ports that are allowed. The default is all.");

const rules = open({
  ingressRules: z
    .array(open({ from: peers.describe("Who may call. The default is everyone."), ports }))
    .describe("Traffic to allow in, as in a NetworkPolicy."),
  egressRules: z
    .array(open({ to: peers.describe("Who may be called. The default is everyone."), ports }))
    .describe("Traffic to allow out, as in a NetworkPolicy. Workers need a rule for DNS."),
});

export const networkPolicy = open({
  mode: z.enum(["DenyAll", "DenyAllIngress", "DenyAllEgress"]).describe("What is denied. The default is DenyAll."),
  head: rules.describe("What else the head may do."),
  worker: rules.describe("What else the workers may do."),
  // If this were a keyed list, a stored item with no key would make the API server refuse every write, even a finalizer's.
  workerGroups: z
    .array(rules.extend({ groupName: text("The group's name.") }))
    .describe("Rules for single groups, in place of those for all workers."),
}).describe("Isolates the cluster's pods with NetworkPolicies. They can always reach each other.");

export type NetworkRules = z.infer<typeof rules>;
