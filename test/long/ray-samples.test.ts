import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { ray } from "../../src/apis/ray/family.ts";
import { validateCluster } from "../../src/apis/ray/kinds/cluster.ts";
import { clusterNetworking } from "../../src/apis/ray/kinds/networking.ts";
import { buildPodWithFeatures } from "../../src/apis/ray/kinds/pod-features.ts";
import coreTypes from "../../src/apis/ray/table/core-types.json";
import { crdOf } from "../../src/kind/crd.ts";
import { pathOf, pods, services } from "../../src/kube/api/object.ts";
import { check } from "../../src/manifests/check.ts";
import { envtest } from "../support/envtest.ts";
import { KUBERAY_SOURCE, needs, PEERS } from "../support/prerequisites.ts";
import { rayCluster } from "../support/ray.ts";
import { ACCEPTED_BY_KUBERNETES, REFUSED_BY_KUBERNETES } from "../support/ray-faults.ts";

const { stack, environment } = envtest({ operator: false, azure: false, controllers: [] });
const CONFIG = join(PEERS, KUBERAY_SOURCE, "config");

/** Resolves to the API server's reason for refusing an object, or to `undefined`. */
const refusalOf = (path, body) =>
  environment()
    .admin.json("POST", path, { body, query: { dryRun: "All", fieldValidation: "Strict" } })
    .then(
      () => undefined,
      (error) => error.message,
    );

describe("KubeRay's samples", needs("kuberay"), () => {
  const samples = () =>
    readdirSync(join(CONFIG, "samples"), { recursive: true })
      .filter((file) => /\.ya?ml$/.test(file))
      .map((file) => ({ file, bytes: readFileSync(join(CONFIG, "samples", file)) }))
      .filter(({ bytes }) => /^kind: Ray/m.test(String(bytes)));

  test("are all accepted by the API server, with strict validation", async () => {
    const refusals = [];
    for (const { file, bytes } of samples())
      for (const object of parseAllDocuments(String(bytes), { version: "1.1" }).map((document) => document.toJS())) {
        if (!object?.apiVersion?.startsWith("ray.io/")) continue;
        const path = `/apis/${object.apiVersion}/namespaces/default/${object.kind.toLowerCase()}s`;
        refusals.push([
          file,
          await refusalOf(path, { ...object, metadata: { ...object.metadata, namespace: undefined } }),
        ]);
      }
    expect(refusals.filter(([, refusal]) => refusal)).toEqual([]);
    expect(refusals).toHaveLength(89);
  });

  test("pass `check`, except one whose placeholder must first be filled in", async () => {
    const [errors, refusedByKubeRay] = [[], []];
    let objects = 0;
    for (const source of samples()) {
      const { findings, entries } = await check([source], { allowGeneratedNames: true });
      objects += entries.length;
      errors.push(
        ...findings.filter(({ severity }) => severity === "error").map(({ file, message }) => [file, message]),
      );
      refusedByKubeRay.push(...findings.filter(({ message }) => message.includes("KubeRay refuses")));
    }
    expect(errors).toEqual([
      ["vllm/ray-service.vllm-tpu-v6e-singlehost.yaml", expect.stringContaining('serviceAccountName is "$KSA_NAME"')],
    ]);
    expect([objects, refusedByKubeRay]).toEqual([89, []]);
  });
});

describe("KubeRay's CRDs", needs("kuberay"), () => {
  const theirCrd = (plural) => parse(readFileSync(join(CONFIG, `crd/bases/ray.io_${plural}.yaml`), "utf8"));
  const inner = (schema) => schema.items ?? schema.additionalProperties ?? schema;

  /** Lists what `theirs` accepts and `ours` does not. */
  function narrower(theirs, ours, path) {
    if (!ours) return [`${path} is missing`];
    if (theirs.type && ours.type && theirs.type !== ours.type) return [`${path} is a ${ours.type}`];
    if (inner(theirs) !== theirs)
      return ours["x-kubernetes-preserve-unknown-fields"] ? [] : narrower(inner(theirs), inner(ours), path);
    const values = (theirs.enum ?? []).filter((value) => ours.enum && !ours.enum.includes(value));
    const required = path === "" ? [] : (ours.required ?? []).filter((name) => !theirs.required?.includes(name));
    const members = Object.entries(theirs.properties ?? {}).filter(
      ([name]) => ours.properties?.[name] || !ours["x-kubernetes-preserve-unknown-fields"],
    );
    return [
      ...values.map((value) => `${path} cannot be ${value}`),
      ...required.map((name) => `${path}.${name} is required`),
      ...members.flatMap(([name, member]) => narrower(member, ours.properties?.[name], `${path}.${name}`)),
    ];
  }

  test.for(["rayclusters", "rayservices", "rayjobs", "raycronjobs"])(
    "have no version, field or value that our %s lack",
    (plural) => {
      const { definition } = ray.kinds.find((kind) => kind.definition.plural === plural);
      const ours = JSON.parse(JSON.stringify(crdOf(definition))).spec;
      const theirs = theirCrd(plural).spec;
      expect(ours.names).toMatchObject(theirs.names);
      for (const { name, schema } of theirs.versions) {
        const version = ours.versions.find((each) => each.name === name);
        // A service with no cluster could never work.
        const meant = name === "v1alpha1" && plural === "rayservices" ? [".spec.rayClusterConfig is required"] : [];
        expect([name, narrower(schema.openAPIV3Schema, version?.schema.openAPIV3Schema, "")]).toEqual([name, meant]);
      }
    },
  );

  test("have no field of a pod or Service that `check` would call unknown", () => {
    const unknown = (schema, type, path) =>
      Object.entries(inner(schema).properties ?? {}).flatMap(([name, member]) => {
        const known = coreTypes[type][name]?.replace(/^\W+/, "");
        if (!known) return [`${path}.${name}`];
        return known in coreTypes ? unknown(member, known, `${path}.${name}`) : [];
      });
    const [{ schema }] = theirCrd("rayclusters").spec.versions;
    const { template, headService } = schema.openAPIV3Schema.properties.spec.properties.headGroupSpec.properties;
    expect([...unknown(template, "Pod", "pod"), ...unknown(headService, "Service", "service")]).toEqual([]);
  });
});

describe("the API server agrees with `check`", () => {
  beforeAll(async () => {
    for (const name of ["default", "c"])
      await stack.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name } });
  });

  async function refusalsOf(spec) {
    const cluster = validateCluster(rayCluster("c", spec, { namespace: "default", uid: "u" }));
    const settings = { clusterDomain: "cluster.local", revision: "r" };
    const made = [cluster.head, ...cluster.workers].map((group) =>
      buildPodWithFeatures(cluster, { name: `c-${group.groupName.toLowerCase()}`, group }, settings),
    );
    const refusals = await Promise.all([
      ...made.map((pod) => refusalOf(pathOf(pods, { namespace: "default" }), pod)),
      ...clusterNetworking(cluster).map((service) => refusalOf(pathOf(services, { namespace: "default" }), service)),
    ]);
    return refusals.filter(Boolean);
  }

  test.for(REFUSED_BY_KUBERNETES)("that %s", async ([, spec]) => {
    expect(await refusalsOf(spec)).toContainEqual(expect.stringMatching(/is invalid|cannot be handled|\$ACCOUNT/));
  });

  test.for(ACCEPTED_BY_KUBERNETES.map((spec) => [spec]))("that a spec is valid (%#)", async ([spec]) => {
    expect(await refusalsOf(spec)).toEqual([]);
  });
});
