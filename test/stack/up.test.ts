import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Agent, request } from "undici";
import { afterAll, beforeAll, describe, inject, test } from "vitest";
import { BUSYBOX, container, containerGroup, resourceGroup, shell } from "../support/manifests.ts";
import { needs } from "../support/prerequisites.ts";
import { busyboxArchive, startRegistry } from "../support/registry.ts";
import { curl, Stack, scratch, succeeds } from "../support/stack.ts";

const stack = new Stack(inject("home"));
const folder = scratch();
const pod = (name, more = {}, spec = {}) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name },
  spec: { restartPolicy: "Never", containers: [{ name: "main", image: BUSYBOX, ...more }], ...spec },
});
let registry;

beforeAll(async () => {
  registry = await startRegistry({ port: inject("registryPort"), folder, slowMs: 11_000 });
  await stack.apply(resourceGroup("ups"));
});

afterAll(() => {
  registry.close();
  rmSync(folder, { recursive: true });
});

describe.concurrent("up -f", () => {
  test("prints, for the quickstart, a URL that a container answers", async ({ expect }) => {
    const { pid } = await stack.supervisor();
    const output = await stack.slipway("up", "-f", "examples/quickstart");
    expect(output).toMatch(
      /ResourceGroup\/quickstart .*\n(.─ .*\n)*.─ ContainerGroup\/hello +default +yes +yes +Running +http/,
    );
    expect(await curl(/ContainerGroup\/hello .*(http\S+)/.exec(output)[1])).toBe(
      "Hello from a container in Slipway.\n",
    );
    await expect.poll(() => stack.slipway("logs", "containergroup/hello")).toContain("response:200");
    expect(await stack.supervisor()).toMatchObject({ pid, options: { offline: true } });
  });

  test("does not time out while an image is being pulled", async ({ expect }) => {
    const object = containerGroup("slow", "ups", {
      containers: [container("main", { image: `localhost:${inject("registryPort")}/slow:1` })],
    });
    expect(await stack.up([object], "--timeout", "15s")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("slow: PullingImage"),
    });
  });

  test.for([
    [
      "a missing image",
      { containers: [container("main", { image: "example.invalid/none:1" })] },
      /InaccessibleImage.*example.invalid\/none:1/,
    ],
    ["a missing owner", { owner: { name: "nobody" } }, /WaitingForOwner.*nobody, does not exist/],
    ["a refusal", { location: undefined }, /LocationRequired/],
    ["a crash", { containers: [container("main", shell("sleep 0.3; exit 9"))] }, /CrashLoopBackOff.*code 9/],
  ])("stops early on %s", async ([what, spec, reason], { expect }) => {
    const object = containerGroup(what.replaceAll(" ", "-"), "ups", spec);
    const { code, stderr } = await stack.up([object], "--timeout", "1h");
    expect([code, stderr]).toEqual([1, expect.stringMatching(reason)]);
    await stack.kubectl("delete", "containergroup", object.metadata.name, "--ignore-not-found");
  });

  test("creates missing namespaces, from a file as Windows saves it", async ({ expect }) => {
    const yaml = readFileSync("examples/quickstart/hello.yaml", "utf8")
      .split("---")[0]
      .replace("name: quickstart", "name: notepad\n  namespace: brand-new");
    const file = join(folder, 'a, "b".yaml');
    writeFileSync(file, `\uFEFF${yaml}---\n`.replaceAll("\n", "\r\n"), "utf16le");
    expect(await stack.slipway("up", "-f", file)).toMatch(/ResourceGroup\/notepad +brand-new +yes/);
  });

  test("names the file and the field that the cluster refuses", async ({ expect }) => {
    const { code, stderr } = await stack.up([containerGroup("typo", "ups", { osTipe: "Linux" })]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/typo\.json:1:\d+: spec has no field "osTipe"/)]);
  });
});

describe.concurrent("the embedded cluster", () => {
  test("loads images, and runs one that is tagged latest in a pod sized for the cloud", async ({ expect }) => {
    const own = scratch();
    expect(await stack.slipway("image", "load", await busyboxArchive(own), "--as", "example.invalid/loaded")).toContain(
      "example.invalid/loaded:latest",
    );
    rmSync(own, { recursive: true });
    await stack.slipway("image", "tag", "example.invalid/loaded", "short");
    expect(await stack.slipway("image", "list")).toContain("docker.io/library/short:latest");
    const big = pod("big", {
      image: "short",
      ...shell("touch /tmp/writable"),
      resources: { limits: { cpu: "64", memory: "512Gi" } },
      securityContext: { runAsUser: 1000 },
    });
    await stack.apply(big);
    await expect.poll(async () => (await stack.get(big)).status.phase).toBe("Succeeded");
    expect(await stack.cli(["image", "load", "package.json"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("docker save"),
    });
    expect(await stack.cli(["image", "tag", "absent", "x"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("no image docker.io/library/absent"),
    });
  });

  test("answers nobody without credentials, and gives the operator no more than it needs", async ({ expect }) => {
    const dispatcher = new Agent({ connect: { ca: readFileSync(join(stack.home, "cluster/pki/ca.crt")) } });
    expect((await request(`https://127.0.0.1:${stack.settings.ports.api}/version`, { dispatcher })).statusCode).toBe(
      401,
    );
    expect(
      (await stack.tryKubectl(["auth", "can-i", "create", "deployments", "--as", "slipway:operator"])).stdout,
    ).toBe("no\n");
  });

  test("resolves Services, and has no route out or to link-local addresses", async ({ expect }) => {
    // Asks the routing table alone: nothing is sent to either address.
    const script =
      "nslookup -type=a kubernetes.default.svc.cluster.local; ip route get 169.254.1.1; ip route get 192.0.2.1; true";
    const probe = pod("routes", shell(script), { hostNetwork: true, dnsPolicy: "ClusterFirstWithHostNet" });
    await stack.apply(probe);
    await expect.poll(async () => (await stack.get(probe)).status.phase).toBe("Succeeded");
    const output = await stack.kubectl("logs", "routes");
    for (const expected of ["10.96.0.1", "No route to host", "Network is unreachable"])
      expect(output).toContain(expected);
  });

  test.for([
    ["early-node", { hostNetwork: true }, "10.96.255.251"],
    ["early-pod", {}, "10.96.255.252"],
  ])(
    "%s: a connection to a Service that has no rules yet leaves nothing in conntrack",
    async ([name, spec, address], { expect }) => {
      const caller = pod(name, shell(`timeout 2 wget -O- http://${address}/; true`), spec);
      const reader = pod(`${name}-table`, shell("cat /proc/net/nf_conntrack"), { hostNetwork: true });
      for (const one of [caller, reader]) {
        await stack.apply(one);
        await expect.poll(async () => (await stack.get(one)).status.phase).toBe("Succeeded");
      }
      expect(await stack.kubectl("logs", name)).toContain(`Connecting to ${address}`);
      const table = await stack.kubectl("logs", `${name}-table`);
      expect([table.includes("ESTABLISHED"), table.includes(address)]).toEqual([true, false]);
    },
  );

  test.for([
    ["privileged", { securityContext: { privileged: true } }, {}],
    ["capabilities", { securityContext: { capabilities: { add: ["SYS_ADMIN"] } } }, {}],
    ["hostPID", {}, { hostPID: true }],
    ["hostPath", {}, { volumes: [{ name: "v", hostPath: { path: "/etc" } }] }],
    ["hostPath", {}, { volumes: [{ name: "v", hostPath: { path: "/run/slipway/volumes/shares/a/b/link" } }] }],
  ])("under root, refuses %s", needs("root"), async ([what, more, spec], { expect }) => {
    const { stderr } = await stack.tryKubectl(
      ["create", "--dry-run=server", "-f", "-"],
      JSON.stringify(pod("guarded", more, spec)),
    );
    expect(stderr).toMatch(new RegExp(`refuses ${what}.*--allow-privileged`));
  });

  test("accepts the CRDs as `crds` prints them, unchanged from those that it has", async ({ expect }) => {
    expect(
      await succeeds(
        stack.tryKubectl(["diff", "--server-side", "--field-manager=slipway", "-f", "-"], await stack.slipway("crds")),
      ),
    ).toBe("");
  });
});
