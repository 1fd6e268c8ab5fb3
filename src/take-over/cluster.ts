import { selectKinds } from "../apis/families.ts";
import { installedCrdNames, objectReader } from "../deploy/cluster/live-objects.ts";
import type { ServedKind } from "../kind/crd.ts";
import type { LookupSources } from "../kind/lookup.ts";
import { type Deployment, deployments } from "../kube/api/deployment.ts";
import { keyOf } from "../kube/api/object.ts";
import type { KubeClient } from "../kube/client.ts";
import { isSlipway, type Settings, settingsOf } from "./deployments.ts";
import { POLICIES } from "./policies.ts";
import { Records } from "./record.ts";
import { type Upstream, upstreamsFor } from "./upstreams.ts";

/** This is what a cluster had when the command began. */
export interface Cluster {
  kube: KubeClient;
  read: LookupSources["object"];
  crdNames: string[];
  upstreams: Upstream[];
  deployments: Deployment[];
  slipway: { deployment: Deployment; namespace: string; settings: Settings; kinds: ServedKind[] };
  records: Records;
}

export async function inspectCluster(kube: KubeClient): Promise<Cluster> {
  if (!(await kube.discover("admissionregistration.k8s.io", POLICIES.kind)))
    throw new Error(
      "This cluster has no ValidatingAdmissionPolicy, which holds the objects still. Upgrade it to Kubernetes 1.30 or later.",
    );
  const [all, crdNames, read] = [
    await kube.list<Deployment>(deployments),
    await installedCrdNames(kube),
    objectReader(kube),
  ];
  const [deployment, ...more] = all.filter(isSlipway);
  if (!deployment)
    throw new Error(
      "Slipway is not installed in this cluster. Install its chart first, with --set installCrds=false,replicas=0.",
    );
  if (more.length > 0) {
    const names = [deployment, ...more].map(({ metadata }) => keyOf(metadata));
    throw new Error(`This cluster has several of Slipway's operators: ${names.join(", ")}. Keep one.`);
  }
  const namespace = deployment.metadata.namespace ?? "";
  const shared = await read({ group: "", kind: "Secret", namespace, name: "aso-controller-settings" });
  const settings = new Map([...Object.entries(shared?.data ?? {}), ...(await settingsOf(deployment, read))]);
  const kinds = selectKinds(settings.get("--apis")?.split(","));
  return {
    kube,
    read,
    crdNames,
    upstreams: upstreamsFor(crdNames),
    deployments: all,
    slipway: { deployment, namespace, settings, kinds },
    records: new Records(kube, namespace),
  };
}
