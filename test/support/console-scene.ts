import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Apps, page, SMALL } from "./apps.ts";
import { BUSYBOX, container, containerGroup, resourceGroup, secret, shell } from "./manifests.ts";
import { type Stack, succeeds } from "./stack.ts";
import { template } from "./templates.ts";

export const MARKUP = `<img src=x onerror="document.title='ran'"><b>bold</b>`;
export const PASSWORD = "correct-horse-battery";

const FROM_SECRET = { name: "DATABASE", secureValue: { name: "orders", key: "password" } };
const WORKER = 'while :; do n=$((n+1)); echo "order $n is paid"; sleep 1; done';

const ORDERS = [
  secret("orders", { password: PASSWORD }),
  resourceGroup("orders"),
  containerGroup("billing", "orders", {
    tags: { team: "payments", note: MARKUP },
    containers: [
      container("main", {
        ...shell(`echo "$BANNER"; echo "signing in with $DATABASE"; ${WORKER}`),
        environmentVariables: [FROM_SECRET, { name: "BANNER", value: MARKUP }, { name: "API_TOKEN", value: PASSWORD }],
      }),
    ],
  }),
  containerGroup("importer", "orders", {
    containers: [container("main", shell("echo 'cannot open /data/prices.csv'; exit 3"))],
  }),
];

function reportsTemplate(environmentId: string): object {
  const job = {
    type: "Microsoft.App/jobs",
    apiVersion: "2025-01-01",
    name: "nightly",
    location: "westeurope",
    properties: {
      environmentId,
      configuration: { triggerType: "Manual", replicaTimeout: 60 },
      template: { containers: [{ name: "report", image: BUSYBOX, resources: SMALL, ...shell("echo 12 orders") }] },
    },
  };
  return template({ resources: [job] });
}

/**
 * Runs one of everything that the console shows of apps: objects of both operators, one of them failing, an app with
 * two revisions, an app that no object stands for, and a job that a template has deployed.
 */
export async function deployScene(stack: Stack): Promise<Apps> {
  await stack.slipway("up", "--offline", "-f", "examples/quickstart", "-f", "examples/blue-green/1-blue.yaml");
  await stack.apply(...ORDERS);
  const apps = new Apps(stack, "reports");
  await Promise.all([stack.slipway("up", "--offline", "-f", "examples/blue-green/2-canary.yaml"), apps.create()]);
  const file = join(stack.home, "..", "reports.json");
  writeFileSync(file, JSON.stringify(reportsTemplate(apps.environment)));
  const containers = [page('echo "$CONTAINER_APP_REPLICA_NAME has started" >&2')];
  await Promise.all([
    succeeds(stack.cli(["deploy", file, "--resource-group", "reports", "--yes"])),
    apps.deploy("viewer", { template: { containers, scale: { minReplicas: 2, maxReplicas: 2 } } }),
  ]);
  return apps;
}
