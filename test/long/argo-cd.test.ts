import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { installConda } from "../support/conda.ts";
import { REDIS } from "../support/event-sources.ts";
import { needs, PEERS } from "../support/prerequisites.ts";
import { type SealedShell, sealedShell } from "../support/sealed-shell.ts";

const SLOWLY = { timeout: 180_000, interval: 1000 };
const ARGO = resolve(PEERS, "argo-cd");
let shell: SealedShell;
let servers;

const application = async () => JSON.parse(await shell.run("kubectl -n argocd get application quickstart -o json"));
const writes = async () =>
  JSON.parse(await shell.run("slipway azure requests --json")).filter(
    ({ method }) => !["GET", "POST"].includes(method),
  );
const refresh = () => shell.run("kubectl -n argocd annotate application quickstart argocd.argoproj.io/refresh=normal");

/** Commits whatever `script` does to the repository, and returns the commit. */
async function commit(script) {
  const git = "git -c user.name=test -c user.email=test@example.org";
  return (await shell.run(`cd repository; ${script}; git add .; ${git} commit -qm test; git rev-parse HEAD`)).trim();
}

async function becomes(revision, health) {
  const status = async () => (await application()).status;
  await expect.poll(status, SLOWLY).toMatchObject({ sync: { status: "Synced", revision }, health: { status: health } });
}

function applicationObjects(repoURL) {
  const [apiVersion, namespace] = ["argoproj.io/v1alpha1", "argocd"];
  const labels = { "app.kubernetes.io/part-of": "argocd" };
  const destination = { server: "https://kubernetes.default.svc", namespace: "default" };
  const project = {
    sourceRepos: ["*"],
    destinations: [destination],
    clusterResourceWhitelist: [{ group: "*", kind: "*" }],
  };
  const spec = {
    project: "default",
    source: { repoURL, path: "." },
    destination,
    syncPolicy: { automated: { prune: true, selfHeal: true } },
  };
  return [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
    { apiVersion: "v1", kind: "ConfigMap", metadata: { namespace, name: "argocd-cm", labels } },
    {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { namespace, name: "argocd-secret", labels },
      stringData: { "server.secretkey": "test" },
    },
    { apiVersion, kind: "AppProject", metadata: { namespace, name: "default" }, spec: project },
    {
      apiVersion,
      kind: "Application",
      metadata: { namespace, name: "quickstart", finalizers: ["resources-finalizer.argocd.argoproj.io"] },
      spec,
    },
  ];
}

// Argo CD's controller and repository server run beside the stack, on a network that has only loopback.
describe("under the real Argo CD", needs("root", "argoCd"), () => {
  let first;

  beforeAll(async () => {
    const env = { ARGOCD_GPG_ENABLED: "false", ARGOCD_FAKE_IN_CLUSTER: "true" };
    shell = await sealedShell([{ bin: join(await installConda(REDIS), "bin"), env }]);
    await shell.up();
    await shell.run("git init -q repository");
    first = await commit("cp ../examples/quickstart/* .");
    const objects = applicationObjects(`file://${shell.folder}/repository`);
    writeFileSync(join(shell.folder, "argo.json"), objects.map((object) => JSON.stringify(object)).join("\n"));
    await shell.run(`for crd in ${ARGO}/crds/*-crd.yaml; do kubectl create -f "$crd"; done
      for attempt in 1 2 3; do kubectl apply -f argo.json && break; sleep 2; done
      kubectl -n argocd patch configmap argocd-cm --patch-file examples/gitops/argocd-cm.yaml`);
    servers =
      shell.attempt(`echo $$ >servers.pid; trap 'kill $(jobs -p)' TERM; exec >servers.log 2>&1; export TMPDIR=$PWD
      redis-server --save "" &
      ARGOCD_BINARY_NAME=argocd-repo-server ${ARGO}/argocd --redis 127.0.0.1:6379 &
      ARGOCD_BINARY_NAME=argocd-application-controller ${ARGO}/argocd -n argocd --redis 127.0.0.1:6379 \\
        --repo-server 127.0.0.1:8081 --app-resync 5 --app-resync-jitter 0 &
      wait`);
  });
  afterAll(async () => {
    if (servers) process.kill(Number(readFileSync(join(shell.folder, "servers.pid"), "utf8")));
    await servers;
    await shell?.close();
  });

  test("the quickstart syncs, and is Healthy once it answers", async () => {
    await becomes(first, "Healthy");
    expect([await shell.visit("hello"), await shell.visit("hello-app")]).not.toContain("");
    expect((await application()).status.resources).toHaveLength(5);
  });

  test("it stays in sync while Slipway fills in specs and checks for drift", async () => {
    const [before, written] = [(await application()).status, await writes()];
    for (const deadline = Date.now() + 40_000; Date.now() < deadline; await sleep(1000))
      expect((await application()).status).toMatchObject({ sync: { status: "Synced" }, health: { status: "Healthy" } });
    const { history, operationState, reconciledAt } = (await application()).status;
    expect([history, operationState, await writes()]).toEqual([before.history, before.operationState, written]);
    expect(reconciledAt).not.toBe(before.reconciledAt);
  });

  test("a commit whose container fails is Degraded, and the next one is Healthy again", async () => {
    const broken = await commit(`sed -i 's|^      image: .*|&\\n      command: [sh, -c, "exit 3"]|' hello.yaml`);
    await refresh();
    await becomes(broken, "Degraded");
    const mended = await commit(`sed -i 's|exit 3|exec httpd -f -h /www|' hello.yaml`);
    await refresh();
    await becomes(mended, "Healthy");
  });

  test("deleting the Application deletes the resources", async () => {
    await shell.run("kubectl -n argocd delete application quickstart --timeout=180s");
    await expect.poll(shell.status, SLOWLY).toEqual([]);
  });
});
