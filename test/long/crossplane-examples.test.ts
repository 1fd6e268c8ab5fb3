import { beforeAll, describe, expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { allKinds } from "../../src/apis/families.ts";
import { managed, PRINCIPAL, serveInfrastructure } from "../support/crossplane-infrastructure.ts";
import { envtest } from "../support/envtest.ts";
import { needs } from "../support/prerequisites.ts";
import { fieldsOf, schemaOf } from "../support/schemas.ts";
import { upjetFiles } from "../support/upjet.ts";

const kindOf = (group, name) =>
  allKinds.find(({ definition }) => definition.group === group && definition.kind === name);

test("the CRDs have every version and field of upstream's", needs("upjet"), () => {
  const wanted = /^(containerregistry|managedidentity|authorization|containerservice)\.|_(subnets|virtualnetworks)\./;
  const crds = upjetFiles("package/crds").filter(({ name }) => wanted.test(name));
  const names = (schema) => fieldsOf(schema).map((field) => field.replace(/[*=].*/, ""));
  const served = crds.map(({ text }) => parse(text).spec).filter(({ group, names }) => kindOf(group, names.kind));
  for (const {
    group,
    names: { kind, plural },
    versions,
  } of served) {
    const ours = kindOf(group, kind);
    const known = new Set(names(schemaOf(ours)));
    expect(ours.definition.plural).toBe(plural);
    expect(ours.definition.versions.toSorted()).toEqual(versions.map(({ name }) => name));
    expect(
      versions.flatMap(({ schema }) => names(schema.openAPIV3Schema)).filter((field) => !known.has(field)),
    ).toEqual([]);
  }
  expect(served).toHaveLength(16);
});

const EXAMPLE =
  /^(authorization.*\/roleassignment|containerregistry.*\/registry|containerservice.*\/kubernetescluster(-with-identity)?|managedidentity.*|network.*\/(subnet|virtualnetwork))\.yaml$/;

describe("upstream's example", needs("upjet"), () => {
  const rig = envtest({ operator: false, azure: ["--no-limits"], controllers: [], namespaces: ["upbound-system"] });
  const { stack } = rig;
  beforeAll(() => serveInfrastructure(rig));

  function objectsIn(text) {
    // Upstream's own test tool fills in the first variable, and leaves the others to whoever runs it.
    const filled = text
      .replaceAll(/\$\{Rand\.\w+\}/g, "abc")
      .replace(/\$\{data\.azurerm_client_config[\w.]+\}/, PRINCIPAL)
      .replace(/\$\{data\.azurerm_subscription[\w.]+\}/, stack.idOf("any").replace(/\/resourceGroups.*/, ""));
    const objects = parseAllDocuments(filled).flatMap((document) => document.toJS() ?? []);
    // The registry's group is in none of its files.
    const { apiVersion, metadata } = objects[0];
    const group = managed(
      "ResourceGroup",
      "example-containerreg",
      { location: "westeurope" },
      { metadata: { namespace: metadata.namespace } },
    );
    if (objects[0].kind === "Registry")
      objects.push({ ...group, apiVersion: apiVersion.replace(/^\w+\.(.*)\d$/, "$11") });
    // A network's example comes with a security group that it does not use, of a kind that Slipway does not serve.
    return objects.filter(({ kind }) => kind !== "SecurityGroup");
  }

  test.for(upjetFiles("examples").filter(({ name }) => EXAMPLE.test(name)))(
    "$name becomes Ready and Synced, and is deleted whole",
    async ({ text }) => {
      const objects = objectsIn(text);
      await stack.apply(...objects);
      const conditions = async (object) => ((await stack.get(object)).status?.conditions ?? []).slice(0, 2);
      for (const object of objects)
        await expect
          .poll(() => conditions(object))
          .toMatchObject(["Synced", "Ready"].map((type) => ({ type, status: "True" })));
      const ids = await Promise.all(objects.map(async (object) => (await stack.get(object)).status.atProvider.id));

      const files = objects.map((object) => JSON.stringify(object)).join("\n");
      expect(await stack.tryKubectl(["delete", "-f", "-", "--timeout=90s"], files)).toMatchObject({ code: 0 });
      const left = JSON.parse(await stack.slipway("status", "--json"));
      expect(ids.filter((id) => JSON.stringify(left).includes(id))).toEqual([]);
    },
  );
});
