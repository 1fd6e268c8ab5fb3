import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { check } from "../../src/manifests/check.ts";
import { withoutKinds } from "../../src/manifests/unserved.ts";
import { environment, group } from "../support/crossplane.ts";
import { container, containerGroup, resourceGroup, secret } from "../support/manifests.ts";
import { Stack } from "../support/stack.ts";

const yaml = (objects) => objects.map((object) => stringify(object, { version: "1.1" })).join("---\n");
const checked = (objects, serving = undefined) =>
  check([{ file: "a.yaml", bytes: Buffer.from(yaml(objects)) }], serving);
/** Each finding, with the text of the line that it is at. */
const findings = async (objects, serving = undefined) =>
  (await checked(objects, serving)).findings.map(({ severity, line, message }) => ({
    severity,
    at: yaml(objects).split("\n")[line - 1].trim(),
    message,
  }));
const error = (at, message) => ({ severity: "error", at, message: expect.stringMatching(message) });
const other = (apiVersion, kind, more = {}) => ({ apiVersion, kind, metadata: { name: "a" }, spec: {}, ...more });

const account = other("storage.azure.com/v1api20230101", "StorageMover");
const embedding = (...resources) =>
  other("infrastructure.cluster.x-k8s.io/v1beta1", "AzureASOManagedCluster", { spec: { resources } });

describe("a kind that Slipway does not serve", () => {
  test.each([
    ["storage.azure.com/v1api20230101", "StorageMover"],
    ["keyvault.azure.upbound.io/v1beta1", "Vault"],
    ["keyvault.azure.m.upbound.io/v1beta1", "Vault"],
    ["ray.io/v1", "RayWidget"],
    ["infrastructure.cluster.x-k8s.io/v1beta1", "AzureManagedControlPlane"],
    ["azure.slipway.dev/v1alpha1", "Widget"],
  ])("is an error unless it is skipped: %s %s", async (apiVersion, kind) => {
    const [objects, full] = [[other(apiVersion, kind)], `${kind}.${apiVersion.split("/")[0]}`];
    const refused = [error(`kind: ${kind}`, `--skip-kind ${full}`)];
    expect(await findings(objects)).toEqual(refused);
    expect(await findings(objects, { skipKinds: [`${kind}.example.com`, "Other"] })).toEqual(refused);
    for (const name of [kind, full, kind.toLowerCase()])
      expect(await checked(objects, { skipKinds: [name] })).toMatchObject({
        findings: [],
        others: [{ object: objects[0] }],
      });
  });

  test("is passed over in any other group", async () => {
    const objects = [
      other("apps/v1", "Deployment"),
      other("infrastructure.cluster.x-k8s.io/v1beta1", "DockerCluster"),
      other("notazure.com/v1", "Thing"),
    ];
    expect(await findings(objects)).toEqual([]);
  });

  test("is an error where it is embedded, and can be left out of what embeds it", async () => {
    const objects = [embedding(resourceGroup("rg"), account)];
    expect(await findings(objects)).toEqual([error("kind: StorageMover", "does not serve")]);
    const { findings: none, others } = await checked(objects, { skipKinds: ["StorageMover"] });
    expect([none, others]).toMatchObject([[], [{ object: account }]]);
    expect(withoutKinds([account, ...objects], ["StorageMover.storage.azure.com"])).toEqual([
      embedding(resourceGroup("rg")),
    ]);
  });

  test("does not take a served kind of the same name with it when it is skipped", async () => {
    const objects = [resourceGroup("rg"), other("resourcegroups.aws.upbound.io/v1beta1", "ResourceGroup")];
    const { entries, skipped } = await checked(objects, { skipKinds: ["ResourceGroup"] });
    expect([entries, skipped]).toMatchObject([[{ manifest: { object: objects[0] } }], [{ object: objects[1] }]]);
  });

  const stack = new Stack("/nonexistent");
  const input = yaml([resourceGroup("rg"), account, other("ray.io/v1", "RayWidget")]);

  test.concurrent.for([["check"], ["plan"], ["deploy"], ["destroy"], ["up", "--offline", "-f"]])(
    "stops %s",
    async (command) => {
      const { code, stdout, stderr } = await stack.cli([...command, "-", "--skip-kind", "RayWidget"], { input });
      expect([code, (stdout + stderr).match(/does not serve \w+/g)]).toEqual([1, ["does not serve StorageMover"]]);
    },
  );

  test.concurrent("is named when it is skipped, by a list or by several flags", async () => {
    const flags = ["--skip-kind", "Vault,StorageMover", "--skip-kind", "RayWidget.ray.io"];
    expect(await stack.cli(["plan", "--offline", "-", ...flags], { input })).toMatchObject({
      code: 0,
      stderr: "Skipped, as --skip-kind says: RayWidget.ray.io, StorageMover.storage.azure.com.\n",
    });
  });

  test.concurrent.for([
    [["deploy", "examples/ray"], /needs a cluster.*--skip-kind RayService.ray.io/],
    [["up", "--offline", "--apis", "aso", "-f", "examples/ray"], /--apis aso leaves out RayService/],
  ])("includes one that this command cannot act on: %s", async ([args, cause]) => {
    expect(await stack.cli(args)).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
  });
});

describe("Secrets and ConfigMaps", () => {
  const CIPHER = "ENC[AES256_GCM,data:hush,iv:aa==,tag:bb==,type:str]";
  const core = (kind, fields) => ({ apiVersion: "v1", kind, metadata: { name: "keys" }, ...fields });
  const user = containerGroup("web", "rg", {
    containers: [
      container("main", { environmentVariables: [{ name: "KEY", secureValue: { name: "keys", key: "a" } }] }),
    ],
  });
  const sent = async (fields) =>
    (await checked([resourceGroup("rg"), user, core("Secret", fields)])).resources[1].body.properties.containers[0]
      .properties.environmentVariables[0].secureValue;

  test.each([
    [core("Secret", { data: { a: "hush-hush" } }), "a: hush-hush", /not base64.*stringData/],
    [core("Secret", { data: { a: "hushhus" } }), "a: hushhus", /not base64/],
    [core("Secret", { data: { a: "hush hus" } }), "a: hush hus", /not base64/],
    [core("ConfigMap", { binaryData: { a: "hush!" } }), "a: hush!", /not base64/],
    [core("Secret", { stringData: { a: 4711 } }), "a: 4711", /must be text.*quotes/],
    [core("Secret", { stringData: { a: { b: "hush" } } }), "a:", /must be text/],
    [core("ConfigMap", { data: { a: true } }), "a: true", /must be text/],
    [core("Secret", { stringData: "a=hush" }), "stringData: a=hush", /names and values/],
    [core("Secret", { stringData: { "a=hush": "" } }), 'a=hush: ""', /A key of stringData/],
    [core("Secret", { stringdata: { a: "hush" } }), "stringdata:", /Did you mean stringData/],
    [core("Namespace", { metadata: { name: "a", annotations: { b: true } } }), "b: true", /must be text/],
    [core("Secret", { data: { a: CIPHER, b: CIPHER }, sops: { mac: CIPHER } }), `a: ${CIPHER}`, /sops --decrypt/],
    [core("Secret", { stringData: { a: CIPHER } }), `a: ${CIPHER}`, /SOPS/],
    [core("Secret", { data: { a: btoa(CIPHER) } }), `a: ${btoa(CIPHER)}`, /SOPS/],
    [core("Secret", { stringData: { a: "hush" }, sops: { version: "3" } }), "sops:", /SOPS/],
    [core("ConfigMap", { data: { a: CIPHER } }), `a: ${CIPHER}`, /SOPS/],
    [resourceGroup("rg", {}, { tags: { a: CIPHER } }), `a: ${CIPHER}`, /SOPS/],
    [other(CIPHER, CIPHER), `apiVersion: ${CIPHER}`, /SOPS/],
  ])("what cannot be used is one error, which does not quote it (%#)", async (object, at, cause) => {
    const found = await findings([object]);
    expect(found).toEqual([error(at, cause)]);
    expect(found[0].message).not.toMatch(/hush|4711/);
  });

  test("what refers to a faulty Secret is not blamed as well", async () => {
    expect(await findings([resourceGroup("rg"), user, secret("keys", { a: 1 })])).toEqual([error("a: 1", /text/)]);
  });

  test("a key with no value gets a warning", async () => {
    expect(await findings([secret("keys", { a: null })])).toMatchObject([{ severity: "warning", at: "a: null" }]);
  });

  test("a SopsSecret is for its own operator to decrypt", async () => {
    expect(await findings([other("isindir.github.com/v1alpha3", "SopsSecret", { sops: { mac: CIPHER } })])).toEqual([]);
  });

  test("base64 may be wrapped, and stringData wins over data", async () => {
    expect(await sent({ data: { a: "aHVz\naA==\n" } })).toBe("hush");
    expect(await sent({ data: { a: "/w==" }, stringData: { a: "text" } })).toBe("text");
  });

  test("bytes that are not UTF-8 are an error only where Azure would be sent them", async () => {
    const binary = core("Secret", { data: { a: "//79" } });
    expect(await findings([binary])).toEqual([]);
    expect(await findings([resourceGroup("rg"), user, binary])).toEqual([error(expect.any(String), /not UTF-8/)]);
  });
});

describe("two objects", () => {
  const namespace = (annotations) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name: "a", annotations } });
  const map = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } };
  const identity = (version) =>
    other(`managedidentity.azure.com/${version}`, "UserAssignedIdentity", {
      spec: {
        azureName: `for-${version}`,
        location: "westeurope",
        owner: { armId: "/subscriptions/s/resourceGroups/g" },
      },
    });
  const named = (name, metadata = {}) => resourceGroup(name, metadata, { azureName: "Shared" });
  const credential = (namespace, subscription) =>
    secret(
      "aso-credential",
      { AZURE_SUBSCRIPTION_ID: subscription, AZURE_TENANT_ID: "t", AZURE_CLIENT_ID: "c" },
      { namespace },
    );

  test.each([
    [resourceGroup("a"), resourceGroup("a", { namespace: "default" })],
    [identity("v1api20230131"), identity("v1api20181130")],
    [resourceGroup("a"), { ...embedding(resourceGroup("a")), metadata: { name: "holder" } }],
    [secret("a", { b: "1" }), secret("a", { b: "2" })],
    [map, map],
    [namespace({}), namespace({ b: "c" })],
  ])("with one identity are an error that names the first (%#)", async (...objects) => {
    expect(await findings(objects)).toEqual([error("name: a", /is also defined at a.yaml:4\b/)]);
  });

  test("of different kinds or namespaces may share a name, and a Namespace may be repeated", async () => {
    const objects = [secret("a", {}), secret("a", {}, { namespace: "b" }), map, namespace({}), namespace({})];
    expect(await findings(objects)).toEqual([]);
  });

  test("that would manage one resource are an error, unless one only observes", async () => {
    expect(await findings([resourceGroup("shared"), named("b")])).toEqual([
      error("name: b", /shared at a.yaml:4 also manages resourceGroups\/Shared\./),
    ]);
    const annotations = { "serviceoperator.azure.com/reconcile-policy": "skip" };
    expect(await findings([named("a"), named("b", { annotations })])).toEqual([]);
  });

  test("with one name in Azure are judged by their subscriptions, and get a warning if those are not known", async () => {
    const both = [named("a", { namespace: "one" }), named("b", { namespace: "two" })];
    expect(await findings([...both, credential("one", "s"), credential("two", "t")])).toEqual([]);
    expect(await findings([...both, credential("one", "s"), credential("two", "s")])).toEqual([
      error("name: b", /also manages/),
    ]);
    expect(await findings(both)).toMatchObject([{ severity: "warning", at: "name: b" }]);
  });

  test("are not made of one file that is named twice", async () => {
    const paths = ["examples/quickstart", "./examples/quickstart/hello.yaml"];
    expect((await new Stack("/nonexistent").cli(["check", ...paths])).stderr).toContain("5 objects: 0 errors");
  });
});

describe("matchControllerRef", () => {
  const owned = (name) => ({
    metadata: { ownerReferences: [{ apiVersion: "example.com/v1", kind: "App", name, uid: "", controller: true }] },
  });
  const selecting = (more = {}) =>
    environment("env", { resourceGroupNameSelector: { matchControllerRef: true } }, more);

  test.each([
    ["a", [group("a"), selecting()]],
    ["b", [group("a", {}, owned("theirs")), group("b", {}, owned("ours")), selecting(owned("ours"))]],
  ])("finds the sibling %s", async (name, objects) => {
    const { findings: found, resources } = await checked(objects);
    expect([found, resources.at(-1).id]).toEqual([[], expect.stringContaining(`/resourceGroups/${name}/`)]);
  });

  test("with no sibling in the files gets the warning of any other selector", async () => {
    expect(await findings([group("a", {}, owned("theirs")), selecting()])).toMatchObject([
      { severity: "warning", message: "No ResourceGroup with the same controller is defined in the files." },
    ]);
  });
});
