import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { TestContext } from "vitest";
import { findProgram } from "../../src/local-cluster/command.ts";
import { isRealRoot } from "../../src/local-cluster/user-namespace.ts";

/** This folder holds upstream's CRDs and samples, and recordings of Azure. It is not part of the repository. */
export const REFERENCE = resolve(process.env.SLIPWAY_TEST_REFERENCE || "../shared/reference");

/** This folder holds other projects' programs, built from their source. CONTRIBUTING.md lists its files. */
export const PEERS = process.env.SLIPWAY_PEERS ? resolve(process.env.SLIPWAY_PEERS) : "";
const PEER_FILES = ["cluster-api/manager", "cluster-api/clusterctl", "cluster-api/config"];
const UPJET_FOLDERS = ["provider-upjet-azure/examples/containerapp", "provider-upjet-azure/package/crds"];
/** This is KubeRay's source folder `ray-operator`, which has its samples and its CRDs. */
export const KUBERAY_SOURCE = "kuberay/src/ray-operator";
const KUBERAY_SUITES = ["e2e", "e2erayjob", "e2eraycronjob", "e2eautoscaler", "e2erayservice"];
const KUBERAY_PROGRAMS = ["kuberay/manager", ...KUBERAY_SUITES.map((suite) => `kuberay/${suite}.test`)];
/** This is a copy of `config/crd/standard` from kubernetes-sigs/gateway-api, v1.4. */
export const GATEWAY_CRDS = "gateway-api/crds";
export const POD_GROUP_CRDS = {
  volcano: "volcano/scheduling.volcano.sh_podgroups.yaml",
  "scheduler-plugins": "scheduler-plugins/scheduling.x-k8s.io_podgroups.yaml",
};
export const ASO_FILES = { manager: "aso/manager", crds: "aso/crds" };
/** This holds a folder for each of the public projects that test/long/public-projects.test.ts names. */
export const PROJECTS = "projects";
export const CAPZ_TEMPLATES = "cluster-api-provider-azure/templates";

/** This release wrote format 1 of the stored state. */
export const OLD_RELEASE = "7e45a7d";

const works = (program: string, ...args: string[]): boolean => spawnSync(program, args).status === 0;

function amongPeers(...files: string[]): [() => boolean, string] {
  return [
    () => PEERS !== "" && files.every((file) => existsSync(resolve(PEERS, file))),
    `SLIPWAY_PEERS names no folder that holds ${files.join(", ")}`,
  ];
}

/** Each entry tests for something that a machine may lack, and says what is wrong when it does. */
const PREREQUISITES = {
  reference: [() => existsSync(REFERENCE), `${REFERENCE} does not exist (SLIPWAY_TEST_REFERENCE names another folder)`],
  peers: amongPeers(...PEER_FILES),
  kubeadm: amongPeers("cluster-api/bootstrap/manager", "cluster-api/bootstrap/config"),
  capz: amongPeers(CAPZ_TEMPLATES),
  capzBuilt: amongPeers("cluster-api-provider-azure/manager", "cluster-api-provider-azure/config"),
  kuberay: amongPeers(KUBERAY_SOURCE),
  kuberayManager: amongPeers(KUBERAY_SOURCE, "kuberay/manager"),
  kuberayBuilt: amongPeers(...KUBERAY_PROGRAMS),
  gatewayApi: amongPeers(GATEWAY_CRDS),
  podGroups: amongPeers(...Object.values(POD_GROUP_CRDS)),
  aso: amongPeers(...Object.values(ASO_FILES)),
  projects: amongPeers(PROJECTS),
  upjet: amongPeers(...UPJET_FOLDERS),
  crossplane: amongPeers("crossplane/crossplane", "crossplane/cluster", "crossplane/function-patch-and-transform"),
  argoCd: amongPeers("argo-cd/argocd", "argo-cd/crds"),
  root: [isRealRoot, "the tests are not run as root"],
  linux: [() => process.platform === "linux", "this is not Linux"],
  x64: [() => process.arch === "x64", "this is not an x86-64 machine"],
  apt: [() => existsSync("/usr/bin/apt-get"), "apt-get is not installed"],
  docker: [() => Boolean(findProgram("docker", process.env.PATH)), "Docker's client is not installed"],
  nft: [() => existsSync("/usr/sbin/nft"), "nft is not installed"],
  uidmap: [() => existsSync("/usr/bin/newuidmap"), "newuidmap is not installed"],
  strace: [() => works("strace", "-o", "/dev/null", "true"), "strace is not installed, or may not trace"],
  userns: [() => works("unshare", "--map-root-user", "--mount", "true"), "user namespaces are not allowed"],
  history: [() => works("git", "cat-file", "-e", `${OLD_RELEASE}^{commit}`), `this clone lacks commit ${OLD_RELEASE}`],
} satisfies Record<string, [() => boolean, string]>;

export type Prerequisite = keyof typeof PREREQUISITES;

export function has(name: Prerequisite): boolean {
  return PREREQUISITES[name][0]();
}

/**
 * Returns the options of a test or suite that is skipped where a prerequisite is missing. The run then ends by saying so.
 * Where SLIPWAY_TEST_MAY_SKIP is set, as in .ci/run, a missing prerequisite that it does not list is an error.
 */
export function needs(...names: Prerequisite[]): { skip?: true; meta?: { skippedBecause: string } } {
  const missing = names.find((name) => !has(name));
  if (!missing) return {};
  const [[, reason], allowed] = [PREREQUISITES[missing], process.env.SLIPWAY_TEST_MAY_SKIP];
  if (allowed !== undefined && !allowed.split(",").includes(missing))
    throw new Error(
      `This test cannot run, because ${reason}. To let it be skipped, add "${missing}" to SLIPWAY_TEST_MAY_SKIP.`,
    );
  return { skip: true, meta: { skippedBecause: reason } };
}

/** Does what `needs` does, from inside a test that has started. */
export function skipWithout(context: TestContext, name: Prerequisite): void {
  const { meta } = needs(name);
  Object.assign(context.task.meta, meta);
  if (meta) context.skip(meta.skippedBecause);
}
