import type { ServicePort } from "../../../../kube/api/service.ts";
import { withoutNulls } from "../kubernetes.ts";
import { PROTOCOLS } from "./container.ts";
import { eachOf, type Faults, oneOf, repeats, required, when } from "./fault.ts";
import { type Metadata, metadataFaults, nameFaults, portFaults } from "./names.ts";
import { structureFaults } from "./structure.ts";

interface ServiceSpec {
  type?: string;
  clusterIP?: string;
  externalName?: string;
  ports?: ServicePort[];
}

/** Finds what the API server would refuse in a Service. Like `podFaults`, it does not know every rule. */
export function* serviceFaults(service: object): Faults {
  const given = withoutNulls(service);
  const misshapen = [...structureFaults(given, "Service")];
  if (misshapen.length > 0) return yield* misshapen;
  const { metadata, spec } = given as { metadata: Metadata; spec: ServiceSpec };
  const { type = "ClusterIP", clusterIP, externalName, ports = [] } = spec;
  yield* nameFaults(metadata.name, "metadata.name", "service");
  yield* metadataFaults(metadata);
  yield* oneOf(type, "spec.type", ["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"]);
  if (type === "ExternalName") yield* required(externalName, "spec.externalName");
  yield* when(clusterIP === "None" && type !== "ClusterIP", "spec.clusterIP", `cannot be None for a ${type}.`);
  yield* repeats(ports, "spec.ports", "name");
  const numbered = ports.map(({ port, protocol }) => ({ port: `${port}/${protocol || "TCP"}` }));
  yield* repeats(numbered, "spec.ports", "port");
  yield* eachOf(ports, "spec.ports", function* ({ name, port, protocol, targetPort, nodePort }, field) {
    yield* nameFaults(name, `${field}.name`, "dnsLabel");
    yield* portFaults(port, `${field}.port`);
    yield* oneOf(protocol, `${field}.protocol`, PROTOCOLS);
    if (targetPort) yield* portFaults(targetPort, `${field}.targetPort`);
    if (nodePort) yield* portFaults(nodePort, `${field}.nodePort`);
    yield* when(nodePort && type === "ClusterIP", `${field}.nodePort`, "needs the type NodePort or LoadBalancer.");
  });
}
