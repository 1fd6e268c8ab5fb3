import type { Crd } from "../kube/api/crd.ts";
import type { Deployment } from "../kube/api/deployment.ts";
import { type KubeObject, keyOf, type ObjectName, type Resource, services } from "../kube/api/object.ts";
import type { KubeClient } from "../kube/client.ts";

interface Webhook {
  name: string;
  clientConfig: { service?: ObjectName };
  rules?: { apiGroups: string[]; resources: string[] }[];
}

interface Service extends KubeObject {
  spec: { selector?: Record<string, string> };
}

interface Configuration extends KubeObject {
  webhooks?: Webhook[];
}

/** These are some of the webhooks of one configuration. */
export interface SavedWebhooks {
  resource: Resource;
  name: string;
  webhooks: Webhook[];
}

const CONFIGURATIONS = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"].map(
  (kind): Resource => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced: false,
  }),
);

/**
 * Finds the webhooks that the Deployments answer for the CRDs' objects. Those for their other kinds stay, and so refuse
 * an object that no operator would serve. An operator that has gone may have left webhooks whose Service went with it.
 */
export async function webhooksOf(kube: KubeClient, operators: Deployment[], crds: Crd[]): Promise<SavedWebhooks[]> {
  const others = (await kube.list<Service>(services))
    .filter((service) => !operators.some((deployment) => selects(service, deployment)))
    .map(({ metadata }) => keyOf(metadata));
  const isAffected = ({ clientConfig: { service }, rules = [] }: Webhook): boolean =>
    service !== undefined &&
    !others.includes(keyOf(service)) &&
    crds.some(({ spec }) =>
      rules.some((rule) => rule.apiGroups.includes(spec.group) && rule.resources.includes(spec.names.plural)),
    );
  const found = CONFIGURATIONS.map(async (resource) =>
    (await kube.list<Configuration>(resource)).map(({ metadata: { name }, webhooks = [] }) => ({
      resource,
      name,
      webhooks: webhooks.filter(isAffected),
    })),
  );
  return (await Promise.all(found)).flat().filter(({ webhooks }) => webhooks.length > 0);
}

export async function setWebhooks(
  kube: KubeClient,
  saved: SavedWebhooks[],
  wanted: "present" | "absent",
): Promise<void> {
  for (const { resource, name, webhooks } of saved) {
    const found = await kube.get<Configuration>(resource, { name });
    if (!found) continue;
    const others = (found.webhooks ?? []).filter((webhook) => !webhooks.some((it) => it.name === webhook.name));
    const metadata = { resourceVersion: found.metadata.resourceVersion };
    await kube.patch(
      resource,
      { name },
      { metadata, webhooks: wanted === "present" ? [...others, ...webhooks] : others },
    );
  }
}

function selects(service: Service, { metadata, spec }: Deployment): boolean {
  const selector = Object.entries(service.spec.selector ?? {});
  return (
    service.metadata.namespace === metadata.namespace &&
    selector.length > 0 &&
    selector.every(([label, value]) => spec.template.metadata.labels?.[label] === value)
  );
}
