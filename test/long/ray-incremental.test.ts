import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { ensureCondaImage } from "../../src/local-cluster/conda-image.ts";
import { Home } from "../../src/supervisor/home.ts";
import { GATEWAY_CRDS, needs, PEERS } from "../support/prerequisites.ts";
import { clustersOf, names } from "../support/ray.ts";
import { Stack, succeeds } from "../support/stack.ts";

/** Real Ray behind real traefik. Ray asks the clouds' metadata services whatever it is told, so the stack is offline. */
const stack = new Stack();
const SLOW = { timeout: 900_000, interval: 500 };
const [code, example] = parseAllDocuments(readFileSync("examples/ray/greeter.yaml", "utf8")).map((document) =>
  document.toJS(),
);
const TRAEFIK = { name: "slipway.local/traefik:latest", what: "traefik", packages: ["traefik=3.6.12"] };

/** The head runs both replicas, so that an upgrade needs only two Ray nodes. */
function release(version) {
  const { headGroupSpec, workerGroupSpecs, rayVersion } = structuredClone(example.spec.rayClusterConfig);
  headGroupSpec.rayStartParams["num-cpus"] = "1";
  headGroupSpec.template.metadata = { labels: { version } };
  const [ray] = headGroupSpec.template.spec.containers;
  // On a busy machine, Ray's processes take longer to start and to answer than Ray and the usual probes allow.
  const patience = [
    "RAY_DASHBOARD_SUBPROCESS_MODULE_WAIT_READY_TIMEOUT",
    "RAY_worker_register_timeout_seconds",
    "RAY_SERVE_PROXY_HEALTH_CHECK_TIMEOUT_S",
    "RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S",
  ];
  ray.env.push(...patience.map((name) => ({ name, value: "300" })), {
    name: "RAY_agent_register_timeout_ms",
    value: "300000",
  });
  ray.readinessProbe = { tcpSocket: { port: 8265 } };
  ray.livenessProbe = { tcpSocket: { port: 6379 }, failureThreshold: 100 };
  const deployments = [{ name: "Greeter", num_replicas: 2, user_config: { greeting: `Release ${version}` } }];
  const spec = {
    serveConfigV2: JSON.stringify({ applications: [{ name: "greeter", import_path: "greeter:app", deployments }] }),
    rayClusterDeletionDelaySeconds: 0,
    upgradeStrategy: {
      type: "NewClusterWithIncrementalUpgrade",
      clusterUpgradeOptions: {
        gatewayClassName: "traefik",
        maxSurgePercent: 50,
        stepSizePercent: 25,
        intervalSeconds: 8,
      },
    },
    rayClusterConfig: {
      rayVersion,
      enableInTreeAutoscaling: true,
      autoscalerOptions: { resources: { requests: { cpu: "10m" } } },
      headGroupSpec,
      workerGroupSpecs: [{ ...workerGroupSpecs[0], replicas: 0, minReplicas: 0, maxReplicas: 0 }],
    },
  };
  return { ...example, metadata: { name: "shop" }, spec };
}

async function startTraefik() {
  const { path } = (await stack.supervisor()).node;
  const context = { env: { ...process.env, PATH: path }, report() {} };
  await stack.slipway("image", "load", await ensureCondaImage(new Home(process.env).cache, TRAEFIK, context));
  await stack.kubectl("apply", "--server-side", "-f", join(PEERS, GATEWAY_CRDS));
  await stack.kubectl("wait", "--for=condition=Established", "-f", join(PEERS, GATEWAY_CRDS));
  await stack.kubectl("create", "serviceaccount", "traefik");
  await stack.kubectl(
    "create",
    "clusterrolebinding",
    "traefik",
    "--clusterrole=cluster-admin",
    "--serviceaccount=default:traefik",
  );
  const command = [
    "traefik",
    "--global.checkNewVersion=false",
    "--global.sendAnonymousUsage=false",
    "--entryPoints.web.address=:80",
    "--providers.kubernetesGateway=true",
  ];
  await stack.apply(
    {
      apiVersion: "gateway.networking.k8s.io/v1",
      kind: "GatewayClass",
      metadata: { name: "traefik" },
      spec: { controllerName: "traefik.io/gateway-controller" },
    },
    {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "traefik", labels: { app: "traefik" } },
      spec: { serviceAccountName: "traefik", containers: [{ name: "traefik", image: TRAEFIK.name, command }] },
    },
  );
  await stack.kubectl("expose", "pod", "traefik", "--port=80");
}

/** Each client prints one line for each request, and finishes the one that it has begun when the file `stop` appears. */
const CLIENTS = `
import os, threading, time, urllib.request
def ask(seconds, pause):
    while not os.path.exists("/tmp/stop"):
        try:
            reply = urllib.request.urlopen(f"http://traefik/?sleep={seconds}", timeout=60)
            text = f"{reply.status} {reply.read().decode().strip()}"
        except Exception as error:
            text = repr(error)
        os.write(1, f"{seconds} s: {text}\\n".encode())
        time.sleep(pause)
for client in [(0, 0.1), (0, 0.1), (5, 0), (5, 0)]:
    threading.Thread(target=ask, args=client).start()
`;

/** Runs `work` under load, and returns how often each answer was given. */
async function underLoad(name, work) {
  await stack.kubectl(
    "run",
    name,
    "--image=slipway.local/ray",
    "--restart=Never",
    "--command",
    "--",
    "python",
    "-c",
    CLIENTS,
  );
  await expect.poll(async () => (await stack.tryKubectl(["logs", name])).stdout, SLOW).toContain("s: ");
  await work();
  await stack.tryKubectl(["exec", name, "--", "touch", "/tmp/stop"]);
  await stack.kubectl("wait", "--for=jsonpath={.status.phase}=Succeeded", `pod/${name}`, "--timeout=2m");
  const counts = {};
  for (const line of (await stack.kubectl("logs", name)).trim().split("\n")) counts[line] = (counts[line] ?? 0) + 1;
  console.log(counts);
  return counts;
}

const statusOf = async () => (await stack.get(release("1"))).status;
const sharesOf = ({ activeServiceStatus, pendingServiceStatus }) =>
  [activeServiceStatus, pendingServiceStatus]
    .flatMap((each) => (each ? `${each.trafficRoutedPercent}/${each.targetCapacity}` : []))
    .join(" ");

/** Kills the operator at each change of the shares, until they are `last`. Returns them, each as traffic/capacity. */
async function killAtEachStep(last) {
  const seen = [sharesOf(await statusOf())];
  const deadline = Date.now() + SLOW.timeout;
  while ((seen.length === 1 || seen.at(-1) !== last) && Date.now() < deadline) {
    const shares = sharesOf(await statusOf());
    if (shares !== seen.at(-1)) {
      seen.push(shares);
      await stack.kill("operator");
    }
    await sleep(100);
  }
  console.log(seen);
  return seen;
}

const answersOf = (...releases) =>
  releases
    .flatMap(([version, cluster]) => [0, 5].map((seconds) => `${seconds} s: 200 Release ${version} from ${cluster}`))
    .sort();
const clusters = async () => names(await clustersOf(stack, release("1")));

describe("an incremental upgrade behind traefik", { ...needs("gatewayApi"), timeout: 1_800_000 }, () => {
  beforeAll(async () => {
    await stack.slipway("up", "--offline");
    await stack.slipway("image", "ray");
    await startTraefik();
    await succeeds(stack.up([code, release("1")], "--timeout", "10m"));
  }, 1_500_000);
  afterAll(() => stack.destroy());

  test("fails no request, though the operator is killed at each step", async () => {
    const [old] = await clusters();
    let steps;
    const counts = await underLoad("upgrade", async () => {
      const killing = killAtEachStep("100/100");
      await stack.apply(release("2"));
      steps = await killing;
      await expect.poll(clusters, SLOW).toEqual([expect.not.stringContaining(old)]);
    });
    const [fresh] = await clusters();
    expect(Object.keys(counts).sort()).toEqual(answersOf(["1", old], ["2", fresh]));
    expect(steps).toEqual(
      expect.arrayContaining(["100/100 0/50", "75/100 25/50", "50/100 50/50", "25/50 75/100", "0/50 100/100"]),
    );
  });

  test("is rolled back from three quarters with no failed request, to the cluster that it began with", async () => {
    const [active] = await clusters();
    let pending;
    const counts = await underLoad("rollback", async () => {
      await stack.apply(release("3"));
      await expect.poll(async () => sharesOf(await statusOf()), SLOW).toBe("25/50 75/100");
      pending = (await statusOf()).pendingServiceStatus.rayClusterName;
      await stack.apply(release("2"));
      expect(await killAtEachStep("100/100")).toEqual(
        expect.arrayContaining(["50/50 50/100", "75/100 25/50", "100/100 0/50"]),
      );
      await expect.poll(clusters, SLOW).toEqual([active]);
    });
    expect(Object.keys(counts).sort()).toEqual(answersOf(["2", active], ["3", pending]));
  });
});
