import { type KubeObject, pods } from "../../src/kube/api/object.ts";
import type { KubeClient } from "../../src/kube/client.ts";
import { page } from "../../test/support/apps.ts";
import { secondsUntil } from "./watch-timer.ts";

type Pod = KubeObject & { status?: { conditions?: { type: string; status: string }[] } };

export const CONTAINER = page("echo awake");
/** The kubelet looks at its containers once a second, so one start says little. */
export const STARTS_PER_RUN = 3;

/** Times the start of a pod that has the app's container and no probe, Secret or variable. */
export async function startBarePod(kube: KubeClient): Promise<number> {
  const { name, image, command } = CONTAINER;
  const metadata = { namespace: "default", name: "bare" };
  const spec = {
    automountServiceAccountToken: false,
    terminationGracePeriodSeconds: 1,
    containers: [{ name, image, command }],
  };
  const where = ({ status }: Pod): boolean =>
    status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
  const seconds = await secondsUntil(kube, { resource: pods, namespace: metadata.namespace, count: 1, where }, () =>
    kube.create(pods, { apiVersion: "v1", kind: "Pod", metadata, spec }),
  );
  await kube.delete(pods, metadata);
  return seconds;
}
