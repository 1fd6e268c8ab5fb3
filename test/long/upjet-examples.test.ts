import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { allKinds } from "../../src/apis/families.ts";
import { BUSYBOX } from "../support/manifests.ts";
import { needs } from "../support/prerequisites.ts";
import { fieldsOf, schemaOf } from "../support/schemas.ts";
import { Stack } from "../support/stack.ts";
import { upjetFiles } from "../support/upjet.ts";

const examples = upjetFiles("examples/containerapp");

/** A certificate's file holds its private key, so it is kept out of the status. */
const CERTIFICATE_IN_STATUS = /^\.status\.atProvider\.certificateBlobBase64$/;
/** The kinds of other groups take any members in the blocks that they do not act on, and show less in their status. */
const NOT_ACTED_ON_OR_STATUS =
  /^\.status\.atProvider\.|Provider\.(azureFilesAuthentication|\w+Properties|staticWebsite|customerManagedKey|soaRecord)\./;

test("the kinds have every version and field of provider-upjet-azure's CRDs", needs("upjet"), () => {
  const names = (schema) => fieldsOf(schema).map((field) => field.replace(/[*=].*/, ""));
  const crds = upjetFiles("package/crds").filter(({ name }) =>
    /^containerapp\.|_(accounts|shares|dnszones|dnstxtrecords)\./.test(name),
  );
  const compared = crds.flatMap(({ text }) => {
    const { spec } = parse(text);
    const ours = allKinds.find(({ definition: { group, kind } }) => group === spec.group && kind === spec.names.kind);
    if (!ours) return [[spec.names.kind, ["the kind"]]];
    const known = new Set(names(schemaOf(ours)));
    const mayLack = spec.group.startsWith("containerapp.") ? CERTIFICATE_IN_STATUS : NOT_ACTED_ON_OR_STATUS;
    return spec.versions.map(({ name, schema }) => [
      `${spec.names.kind} ${name}`,
      [
        ...(ours.definition.versions.includes(name) ? [] : ["the version"]),
        ...names(schema.openAPIV3Schema).filter((field) => !known.has(field) && !mayLack.test(field)),
      ],
    ]);
  });
  expect(compared.length).toBeGreaterThan(16);
  expect(compared.filter(([, lacking]) => lacking.length > 0)).toEqual([]);
});

describe("provider-upjet-azure's examples of the group containerapp", needs("upjet"), () => {
  let stack: Stack;
  beforeAll(async () => {
    stack = new Stack();
    await stack.slipway("up", "--offline");
    await stack.kubectl("create", "namespace", "upbound-system");
    const images = examples.flatMap(({ text }) => [...text.matchAll(/image: (\S+)/g)].map(([, image]) => image));
    for (const image of new Set(images)) await stack.slipway("image", "tag", BUSYBOX, image);
  });
  afterAll(() => stack.destroy());

  test("are all there", () => expect(examples.length).toBeGreaterThanOrEqual(20));

  test.for(examples)("$name becomes Ready and Synced, writes no more, and is deleted whole", async ({ path, text }) => {
    const managed = async () => JSON.parse(await stack.kubectl("get", "managed", "-A", "-o", "json")).items;
    const states = async () =>
      (await managed()).map(({ kind, status }) => [
        kind,
        ...(status?.conditions ?? []).slice(0, 2).map(({ reason }) => reason),
      ]);
    const writes = async () => (await stack.requests()).filter(({ method }) => /PUT|PATCH|DELETE/.test(method)).length;
    try {
      // The example of a CustomDomain names a port that its image does not listen on, so its app is never Healthy.
      if (text.includes("targetPort: 5000"))
        expect((await stack.cli(["up", "--offline", "--timeout", "10s", "-f", path])).stderr).toContain("Time ran out");
      else await stack.slipway("up", "--offline", "--timeout", "120s", "-f", path);
      await expect
        .poll(states, { timeout: 120_000 })
        .toEqual(text.match(/^ {2}forProvider:/gm).map(() => [expect.any(String), "ReconcileSuccess", "Available"]));

      const before = await writes();
      await stack.kubectl("annotate", "managed", "-A", "--all", "crossplane.io/reconcile-requested-at=again");
      await expect
        .poll(async () => (await managed()).filter(({ status }) => status.lastHandledReconcileAt !== "again"))
        .toEqual([]);
      expect(await writes()).toBe(before);
    } finally {
      await stack.kubectl("delete", "-f", path, "--ignore-not-found", "--timeout=120s");
    }
    expect(JSON.parse(await stack.slipway("status", "--json"))).toEqual([]);
  });
});
