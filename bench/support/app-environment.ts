import { KubeClient } from "../../src/kube/client.ts";
import { connectionFromKubeconfig } from "../../src/kube/connection.ts";
import { Apps } from "../../test/support/apps.ts";
import { startStack } from "./stack.ts";

interface AppEnvironment {
  stack: Awaited<ReturnType<typeof startStack>>;
  kube: KubeClient;
  apps: Apps;
}

/** Starts a stack that has an empty Container Apps environment. */
export async function startAppEnvironment(session: Parameters<typeof startStack>[0]): Promise<AppEnvironment> {
  const stack = await startStack(session);
  const kube = new KubeClient(await connectionFromKubeconfig((await stack.env()).KUBECONFIG));
  session.teardown.add(() => kube.close());
  const apps = new Apps(stack, "bench");
  await apps.create();
  return { stack, kube, apps };
}
