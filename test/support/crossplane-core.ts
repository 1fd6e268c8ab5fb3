import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { parse, stringify } from "yaml";
import { helm } from "./chart.ts";
import { buildCondaImage } from "./conda.ts";
import { BUSYBOX } from "./manifests.ts";
import { PEERS } from "./prerequisites.ts";
import { type Stack, succeeds } from "./stack.ts";
import { create, loadManager } from "./upstream-operators.ts";

export const CROSSPLANE_NAMESPACE = "crossplane-system";
export const FUNCTION = "function-patch-and-transform";
const DIGEST = `sha256:${"1".repeat(64)}`;
const WEBHOOK_IMAGE = "slipway.local/provider-azure-containerapp:v2.7.0";

function providersCrd(file) {
  const crd = parse(readFileSync(resolve(PEERS, "provider-upjet-azure/package/crds", `${file}.yaml`), "utf8"));
  if (crd.spec.versions.length === 1) return crd;
  // The provider's first releases stored this version, and its build adds the webhook.
  for (const version of crd.spec.versions) version.storage = version.name === "v1beta1";
  crd.spec.conversion = { strategy: "Webhook", webhook: { conversionReviewVersions: ["v1"] } };
  return crd;
}

/**
 * The providers have upstream's CRDs, and programs that reconcile nothing: upstream's needs a fork of Terraform's
 * provider to be built.
 */
const packages = () => [
  { kind: "Function", name: FUNCTION, container: { image: `slipway.local/${FUNCTION}:latest` }, crds: [] },
  {
    kind: "Provider",
    name: "provider-family-azure",
    container: { image: BUSYBOX, command: ["sh", "-c", "trap exit TERM; sleep 1d & wait"] },
    crds: ["resourcegroups", "providerconfigs", "providerconfigusages"].map((plural) =>
      providersCrd(`azure.upbound.io_${plural}`),
    ),
  },
  {
    kind: "Provider",
    name: "provider-azure-containerapp",
    container: { image: WEBHOOK_IMAGE, command: ["node", "/webhook.mjs"] },
    crds: ["containerapps", "environments"].map((plural) => providersCrd(`containerapp.azure.upbound.io_${plural}`)),
  },
];

/** Installs the real Crossplane with its own chart. It finds each package in its cache, and so asks no registry. */
export async function installCrossplane(stack: Stack): Promise<void> {
  await loadManager(stack, "crossplane/crossplane", "slipway.local/crossplane:v2.4.0", {
    crds: "crossplane/cluster/crds",
    webhookconfigurations: "crossplane/cluster/webhookconfigurations",
  });
  await loadManager(stack, `crossplane/${FUNCTION}`, `slipway.local/${FUNCTION}:latest`);
  const files = { "webhook.mjs": readFileSync("test/support/conversion-webhook.mjs", "utf8") };
  const webhook = await buildCondaImage({ name: WEBHOOK_IMAGE, what: "Node", packages: ["nodejs=20.20.2"], files });
  await stack.slipway("image", "load", webhook);

  const all = packages();
  const cached = all.map(({ kind, name, crds }) => {
    const documents = [{ apiVersion: "meta.pkg.crossplane.io/v1", kind, metadata: { name } }, ...crds];
    const key = `slipway-local-${name}-${DIGEST.slice(0, 12).replace(":", "-")}.gz`;
    return [key, gzipSync(documents.map((it) => stringify(it)).join("---\n")).toString("base64")];
  });
  const metadata = { namespace: CROSSPLANE_NAMESPACE, name: "packages" };
  await create(
    stack,
    { apiVersion: "v1", kind: "Namespace", metadata: { name: CROSSPLANE_NAMESPACE } },
    { apiVersion: "v1", kind: "ConfigMap", metadata, binaryData: Object.fromEntries(cached) },
  );
  const values = {
    image: { repository: "slipway.local/crossplane", tag: "v2.4.0" },
    packageCache: { configMap: metadata.name },
    leaderElection: false,
    rbacManager: { leaderElection: false },
    resourcesCrossplane: null,
    resourcesRBACManager: null,
  };
  const chart = resolve(PEERS, "crossplane/cluster/charts/crossplane");
  const install = ["install", "crossplane", chart, "-n", CROSSPLANE_NAMESPACE, "--wait"];
  await succeeds(helm(install, values, stack.kubeconfig));

  for (const { kind, name, container } of all) {
    const template = { spec: { containers: [{ name: "package-runtime", ...container }] } };
    await stack.apply(
      {
        apiVersion: "pkg.crossplane.io/v1beta1",
        kind: "DeploymentRuntimeConfig",
        metadata: { name },
        spec: { deploymentTemplate: { spec: { selector: {}, template } } },
      },
      {
        apiVersion: "pkg.crossplane.io/v1",
        kind,
        metadata: { name },
        spec: { package: `slipway.local/${name}@${DIGEST}`, packagePullPolicy: "Never", runtimeConfigRef: { name } },
      },
    );
  }
  await stack.kubectl("wait", "--for=condition=Healthy", "providers.pkg,functions.pkg", "--all", "--timeout=180s");
}
