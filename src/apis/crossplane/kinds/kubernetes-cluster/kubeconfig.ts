import { parse } from "yaml";
import { at, type Json, type JsonObject, textAt } from "../../../../arm/json.ts";
import { andThen, fromAzure, type Resolvable } from "../../../../kind/lookup.ts";
import type { ConnectionDetails } from "../connection.ts";
import { AKS_API_VERSION } from "./pool-settings.ts";

/** As upstream does, this asks for an administrator's kubeconfig only where a user's would need Entra. */
export function kubeconfigDetails(id: string, cluster: JsonObject): Resolvable<ConnectionDetails> {
  const hasAdmin = at(cluster, "properties", "aadProfile") && !at(cluster, "properties", "disableLocalAccounts");
  return andThen(kubeconfigOf(id, "User"), (user) =>
    andThen(hasAdmin ? kubeconfigOf(id, "Admin") : undefined, (admin) => {
      const parts = user === undefined ? undefined : partsOf(user);
      return {
        ...attributes("kube_config", user),
        ...attributes("kube_admin_config", admin),
        kubeconfig: user,
        "kubeconfig.clustercacertificate": decoded(parts?.cluster_ca_certificate),
        "kubeconfig.clientcertificate": decoded(parts?.client_certificate),
        "kubeconfig.clientkey": decoded(parts?.client_key),
      };
    }),
  );
}

function kubeconfigOf(id: string, role: string): Resolvable<string | undefined> {
  const query = {
    verb: "cachedPost",
    path: `${id}/listCluster${role}Credential`,
    apiVersion: AKS_API_VERSION,
  } as const;
  return fromAzure(query, (answer) => decoded(textAt(first(answer, "kubeconfigs"), "value")));
}

function attributes(name: string, kubeconfig: string | undefined): ConnectionDetails {
  if (kubeconfig === undefined) return {};
  const parts = Object.entries(partsOf(kubeconfig)).map(([part, value]) => [`${name}.0.${part}`, value] as const);
  return { [`${name}_raw`]: kubeconfig, ...Object.fromEntries(parts) };
}

/** A part that the kubeconfig lacks is empty, as it is in Terraform's state. */
function partsOf(kubeconfig: string): Record<string, string> {
  const parsed = parsedOrNothing(kubeconfig);
  const [cluster, user] = [at(first(parsed, "clusters"), "cluster"), first(parsed, "users")];
  return {
    host: textAt(cluster, "server") ?? "",
    cluster_ca_certificate: textAt(cluster, "certificate-authority-data") ?? "",
    username: textAt(user, "name") ?? "",
    password: textAt(user, "user", "token") ?? "",
    client_certificate: textAt(user, "user", "client-certificate-data") ?? "",
    client_key: textAt(user, "user", "client-key-data") ?? "",
  };
}

/** The parser's errors quote the text, which holds keys, so none may reach a status. */
function parsedOrNothing(kubeconfig: string): unknown {
  try {
    return parse(kubeconfig, { logLevel: "error" });
  } catch {
    return undefined;
  }
}

function first(holder: unknown, list: string): Json | undefined {
  return [at(holder, list)].flat()[0];
}

function decoded(base64: string | undefined): string | undefined {
  return base64 === undefined ? undefined : Buffer.from(base64, "base64").toString();
}
