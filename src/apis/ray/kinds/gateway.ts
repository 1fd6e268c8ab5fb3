import * as z from "zod";
import { canonical } from "../../../arm/json.ts";
import type { Health } from "../../../arm/resource-type.ts";
import { ownedMetadata } from "../../../kind/object.ts";
import type { KubeObject, Manifest, Resource } from "../../../kube/api/object.ts";
import { originLabels } from "./networking.ts";
import type { RayService } from "./service-definition.ts";

const apiVersion = "gateway.networking.k8s.io/v1";
export const gateways: Resource = { apiVersion, kind: "Gateway", plural: "gateways", namespaced: true };
export const httpRoutes: Resource = { apiVersion, kind: "HTTPRoute", plural: "httproutes", namespaced: true };

export const gatewayName = ({ metadata }: RayService): string => `${metadata.name}-gateway`;
export const routeName = ({ metadata }: RayService): string => `${metadata.name}-httproute`;

export interface ObservedGateway {
  /** This says why the Gateway carries no requests. */
  fault?: Health;
  /** This is true if the fault is one that no wait will end, because the Gateway or its route cannot be written. */
  refused?: boolean;
  /** This says why the gateway does not follow the route. */
  routeFault?: Health;
  /** This is true once the gateway has followed the route for long enough that its proxies do too. */
  routed: boolean;
  /** This is true if the strategy asks for no Gateway, and no route is left from an earlier one. */
  gone?: boolean;
}

const backend = z.object({ name: z.string(), port: z.number().optional(), weight: z.number().optional() });
export type Backend = z.infer<typeof backend>;

const conditions = z
  .array(
    z.object({
      type: z.string(),
      status: z.string(),
      message: z.string().default(""),
      observedGeneration: z.number().optional(),
    }),
  )
  .default([]);
type Conditions = z.infer<typeof conditions>;

const gatewayFields = z.object({
  spec: z.object({ gatewayClassName: z.string() }),
  status: z.object({ conditions }).optional(),
});
const routeFields = z.object({
  spec: z.object({ rules: z.array(z.object({ backendRefs: z.array(backend).default([]) })).default([]) }),
  status: z
    .object({ parents: z.array(z.object({ parentRef: z.object({ name: z.string() }), conditions })).default([]) })
    .optional(),
});

export function gatewayManifest(service: RayService, gatewayClassName: string): Manifest {
  return {
    apiVersion,
    kind: gateways.kind,
    metadata: ownedMetadata(service, gatewayName(service), { labels: originLabels(service) }),
    spec: { gatewayClassName, listeners: [{ name: "http", protocol: "HTTP", port: 80 }] },
  };
}

export function routeManifest(service: RayService, backends: Backend[]): Manifest {
  const { namespace } = service.metadata;
  const backendRefs = backends.map((each) => ({ ...each, namespace }));
  return {
    apiVersion,
    kind: httpRoutes.kind,
    metadata: ownedMetadata(service, routeName(service), { labels: originLabels(service) }),
    spec: {
      parentRefs: [{ name: gatewayName(service), namespace }],
      rules: [{ matches: [{ path: { type: "PathPrefix", value: "/" } }], backendRefs }],
    },
  };
}

export function classOf(gateway: KubeObject | undefined): string | undefined {
  return gatewayFields.safeParse(gateway).data?.spec.gatewayClassName;
}

export function hasBackends(route: KubeObject | undefined, backends: Backend[]): boolean {
  const rules = routeFields.safeParse(route).data?.spec.rules;
  return canonical(rules) === canonical([{ backendRefs: backends }]);
}

export const NO_GATEWAY_API =
  "The Gateway API is not installed, and NewClusterWithIncrementalUpgrade needs it. Install its CRDs and a gateway controller, or set upgradeStrategy.type to NewCluster.";

export function gatewayFault(message: string): Health {
  return { healthy: false, reason: "GatewayNotReady", message };
}

/** Returns what keeps the Gateway from carrying requests. One whose class does not exist is never looked at by anyone. */
export function faultOfGateway(gateway: KubeObject): Health | undefined {
  const { spec, status } = gatewayFields.parse(gateway);
  const { name } = gateway.metadata;
  const unmet = firstUnmet(status?.conditions ?? [], ["Accepted", "Programmed"]);
  if (!unmet) return undefined;
  if (unmet.type !== "Accepted" || unmet.status === "False")
    return gatewayFault(`Gateway ${name} is not ${unmet.type}: ${unmet.message}`);
  return gatewayFault(
    `No controller has accepted Gateway ${name}. Install one with the GatewayClass ${spec.gatewayClassName}, or set gatewayClassName to a class that \`kubectl get gatewayclass\` lists.`,
  );
}

/** Returns why the gateway does not follow the route as it now is. The fault is `starting` if it has yet to answer. */
export function faultOfRoute(service: RayService, route: KubeObject): Health | undefined {
  const { name, generation } = route.metadata;
  const parents = routeFields.parse(route).status?.parents;
  const given = parents?.find(({ parentRef }) => parentRef.name === gatewayName(service))?.conditions ?? [];
  const current = given.filter(({ observedGeneration = generation }) => observedGeneration === generation);
  const unmet = firstUnmet(current, ["Accepted", "ResolvedRefs"]);
  if (!unmet) return undefined;
  if (unmet.status === "False") return gatewayFault(`HTTPRoute ${name} has ${unmet.type} False: ${unmet.message}`);
  return {
    healthy: false,
    reason: "NotReady",
    message: `The gateway has yet to accept HTTPRoute ${name}.`,
    starting: true,
  };
}

function firstUnmet(given: Conditions, types: string[]): Conditions[number] | undefined {
  return types
    .map((type) => given.find((each) => each.type === type) ?? { type, status: "Unknown", message: "" })
    .find(({ status }) => status !== "True");
}
