import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ensureCondaPackages } from "../../src/local-cluster/conda.ts";
import { RAY_IMAGE } from "../../src/local-cluster/conda-image.ts";
import { Home } from "../../src/supervisor/home.ts";
import { clusterSpec, podOf, rayCluster, rayService } from "../support/ray.ts";
import { exec, Stack, succeeds } from "../support/stack.ts";

const stack = new Stack();
const SLOW = { timeout: 180_000, interval: 1000 };

beforeAll(() => stack.slipway("up", "--offline"), 900_000);
afterAll(() => stack.destroy());

describe("a cluster that is written for GPU nodes", () => {
  const template = podOf(
    { resources: { limits: { cpu: "1", "nvidia.com/gpu": "2" } } },
    {
      nodeSelector: { "cloud.google.com/gke-accelerator": "nvidia-l4" },
      tolerations: [{ key: "nvidia.com/gpu", operator: "Exists", effect: "NoSchedule" }],
      runtimeClassName: "nvidia",
      terminationGracePeriodSeconds: 1,
    },
  );
  const object = rayCluster(
    "gpus",
    clusterSpec({}, { template, rayStartParams: { "object-store-memory": "100000000" } }),
  );
  afterAll(() => stack.kubectl("delete", "rayjob,raycluster", "--all"));

  test("starts, with a warning that no GPU is real", { timeout: 900_000 }, async () => {
    await stack.slipway("image", "ray");
    const output = await succeeds(stack.up([object], "--timeout", "8m"));
    const { dashboardUrl, warnings } = await stack.status("gpus");
    expect(warnings).toEqual([
      expect.stringMatching(/no nvidia.com\/gpu.*none is real/),
      expect.stringContaining("without their nodeSelector, runtimeClassName"),
    ]);
    for (const text of [dashboardUrl, ...warnings]) expect(output).toContain(text);
  });

  test("runs a GPU task that Ray's own client submits from the host", { timeout: 600_000 }, async () => {
    const scratch = join(stack.home, "..", "client");
    mkdirSync(join(scratch, "project"), { recursive: true });
    const program = [
      "import ray, time",
      "ids = ray.get(ray.remote(num_gpus=1)(lambda: len(ray.get_gpu_ids())).remote())",
      "print('the task has', ids, 'of', ray.cluster_resources()['GPU'], flush=True)",
      "time.sleep(3)",
      "print('the last line')",
    ];
    writeFileSync(join(scratch, "project/train.py"), program.join("\n"));
    const packages = { what: RAY_IMAGE.what, packages: [...RAY_IMAGE.packages, "bash"] };
    const context = { env: { ...process.env, PATH: process.env.PATH ?? "" }, report: () => undefined };
    const prefix = await ensureCondaPackages(new Home(process.env).cache, packages, context);
    const { dashboardUrl } = await stack.status("gpus");
    const submit = ["job", "submit", "--address", dashboardUrl, "--working-dir", join(scratch, "project")];
    const env = { HOME: scratch, TMPDIR: scratch, PATH: `${prefix}/bin`, RAY_USAGE_STATS_ENABLED: "0" };
    const output = await succeeds(exec(`${prefix}/bin/ray`, [...submit, "--", "python", "train.py"], { env }));
    expect(output).toMatch(/Tailing logs.*the task has 1 of 2\.0.*the last line.*succeeded/s);
  });

  test("gives its dashboard to a RayJob that runs on it, and to no other site", async () => {
    const spec = { submissionMode: "InteractiveMode", clusterSelector: { "ray.io/cluster": "gpus" } };
    await stack.apply({ apiVersion: "ray.io/v1", kind: "RayJob", metadata: { name: "guest" }, spec });
    const { dashboardUrl } = await stack.status("gpus");
    await expect.poll(async () => (await stack.status("guest")).dashboardUrl, SLOW).toBe(dashboardUrl);
    const statusFrom = async (origin) => (await fetch(`${dashboardUrl}/api/jobs/`, { headers: { origin } })).status;
    expect([await statusFrom(dashboardUrl), await statusFrom("https://shop.example")]).toEqual([200, 403]);
  });
});

describe("with a stand-in for Ray", () => {
  const annotations = { "ray.io/overwrite-container-cmd": "true" };
  const answer = String.raw`read -r method path rest
    while read -r line && [ "$line" != "$(printf '\r')" ]; do case $line in [Cc]ontent-[Ll]ength:*) size=$(echo $line | tr -cd 0-9) ;; esac; done
    [ -z "$size" ] || head -c "$size" >/dev/null
    case $path in
      /api/version) body='{"ray_version":"2.52.1"}' ;;
      /api/serve/*) body='{"applications":{"app":{"status":"RUNNING"}}}' ;;
      /release) body=$RELEASE ;;
      *) body=success ;;
    esac
    printf 'HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %s\r\n\r\n%s' $(printf %s "$body" | wc -c) "$body"`;
  const standIn = (release, more = {}) =>
    podOf(
      {
        image: "slipway.local/busybox",
        command: [
          "sh",
          "-c",
          'printf %s "$ANSWER" >/answer; nc -ll -p 8000 -e sh /answer & nc -ll -p 8265 -e sh /answer',
        ],
        env: Object.entries({ RELEASE: release, ANSWER: answer }).map(([name, value]) => ({ name, value })),
        readinessProbe: { tcpSocket: { port: 8265 } },
        livenessProbe: { tcpSocket: { port: 8265 } },
        ...more,
      },
      { terminationGracePeriodSeconds: 1 },
    );

  test("a RayService's dashboard follows its active cluster, and closes with it", { timeout: 400_000 }, async () => {
    const release = (name) =>
      rayService("shop", { rayClusterConfig: clusterSpec({}, { template: standIn(name) }) }, { annotations });
    await succeeds(stack.up([release("one")]));
    const { urls, dashboardUrl } = await stack.status("shop");
    const shown = () =>
      fetch(`${dashboardUrl}/release`, { headers: { connection: "close" } }).then(
        (reply) => reply.text(),
        () => "closed",
      );
    expect([urls.map((url) => new URL(url).port), await shown()]).toEqual([["8000"], "one"]);
    await stack.apply(release("two"));
    await expect.poll(shown, SLOW).toBe("two");
    await stack.kubectl("delete", "rayservice", "shop");
    await expect.poll(shown, SLOW).toBe("closed");
  });

  test("a resource that the node has been given stays scarce", async () => {
    const capacity = JSON.stringify({ status: { capacity: { "example.com/gpu": "1" } } });
    await stack.kubectl("patch", "node", "slipway", "--subresource", "status", "--type", "merge", "-p", capacity);
    const template = standIn("one", { resources: { limits: { "example.com/gpu": 2 } } });
    await stack.apply(rayCluster("greedy", clusterSpec({}, { template }), { annotations }));
    await expect
      .poll(() => stack.status("greedy"), SLOW)
      .toMatchObject({ message: expect.stringContaining("Insufficient example.com/gpu"), warnings: [] });
  });
});
