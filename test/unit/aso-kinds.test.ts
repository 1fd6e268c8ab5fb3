import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { readyCondition } from "../../src/apis/aso/kinds/conditions.ts";
import { asoContainerGroup as kind } from "../../src/apis/aso/kinds/container-group.ts";
import { credentialFor } from "../../src/apis/aso/kinds/credentials.ts";
import { asoResourceGroup } from "../../src/apis/aso/kinds/resource-group.ts";
import { defaultKinds } from "../../src/apis/families.ts";
import { resolve, resolveJson } from "../../src/kind/lookup.ts";
import { ReconcileError } from "../../src/kind/reconcile-error.ts";
import { decide, desiredStateOf } from "../../src/lifecycle/decide.ts";
import { keyedHasher } from "../../src/lifecycle/hasher.ts";
import { container, containerGroup, resourceGroup } from "../support/manifests.ts";
import { readReference, recorded } from "../support/reference.ts";
import { fieldsOf, schemaOf } from "../support/schemas.ts";

const among = (objects) => ({ object: async (ref) => objects[`${ref.namespace}/${ref.name}`] });

describe("the CRDs", () => {
  test("ContainerGroup has every spec and status field of upstream's reference", (context) => {
    const sections = readReference(context, "api/aso-containergroup.txt").split(/^(?=[A-Z]\w+$)/m);
    const types = new Map(sections.map((section) => [section.split("\n")[0], section]));
    const walk = (name, path) =>
      [
        ...(types.get(name) ?? "").matchAll(
          /^\| ([a-z]\w*) \|[^]*?\|\s*(?:map\[string\])?([\w.]+)(?:\[\])? (Optional|Required)/gm,
        ),
      ].flatMap(([, field, type, need]) => {
        const values = [...(types.get(type) ?? "").matchAll(/^\| “(.*)”/gm)].map((match) => match[1]);
        const here = `${path}.${field}`;
        const detail = path.startsWith(".spec")
          ? `${need === "Required" ? "*" : ""}${values.length ? `=${values.toSorted()}` : ""}`
          : "";
        return [here + detail, ...walk(type, here)];
      });
    const upstream = [...walk("ContainerGroup_Spec", ".spec"), ...walk("ContainerGroup_STATUS", ".status")];
    expect(upstream.length).toBeGreaterThan(300);
    const ours = new Set(fieldsOf(schemaOf(kind)));
    // Upstream requires these two. Here they are optional, since a reference to the workspace can give them.
    const relaxed = ["workspaceId", "workspaceKey"].map((name) => `.spec.diagnostics.logAnalytics.${name}`);
    expect(upstream.filter((field) => !ours.has(field))).toEqual(relaxed.map((field) => `${field}*`));
    expect(relaxed.filter((field) => !ours.has(field))).toEqual([]);
  });

  test("ResourceGroup has every field of upstream's CRD", (context) => {
    const crd = parse(readReference(context, "aso/crds/resourcegroups.resources.azure.com.yaml"));
    const names = (schema) => fieldsOf(schema).map((field) => field.replace(/[*=].*/, ""));
    const upstream = names(crd.spec.versions.find(({ name }) => name === "v1api20200601").schema.openAPIV3Schema);
    expect(names(schemaOf(asoResourceGroup))).toEqual(expect.arrayContaining(upstream));
  });

  test.each(defaultKinds.map((entry) => [`${entry.definition.kind}.${entry.definition.group}`, entry]))(
    "every field of %s is described",
    (_name, entry) => {
      const undescribed = (schema, path) =>
        Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, member]) => [
          ...(member.description ? [] : [`${path}.${name}`]),
          ...undescribed(member, `${path}.${name}`),
        ]);
      const { spec, status } = schemaOf(entry).properties;
      expect([...undescribed(spec, "spec"), ...undescribed(status, "status")]).toEqual([]);
    },
  );
});

describe("against a recording of real Azure", () => {
  const ports = [{ port: 80, protocol: "TCP" }];
  const name = "asotestcontainergroupsgojst";
  const object = containerGroup(name, "asotest-rg-yklira", {
    location: "westus2",
    restartPolicy: "Always",
    containers: [
      {
        name,
        image: "mcr.microsoft.com/azuredocs/aci-helloworld",
        ports,
        resources: { requests: { cpu: 1, memoryInGB: 2 } },
      },
    ],
    ipAddress: { type: "Public", ports },
  });
  const owner = resourceGroup(
    "asotest-rg-yklira",
    {},
    { location: "westus2", tags: { CreatedAt: "2001-02-03T04:05:06Z" } },
  );

  test.for([
    ["the resource group", asoResourceGroup, owner, 0, [0, 1]],
    ["the container group", kind, object, 2, [5, 6]],
  ])("%s is sent as recorded, and the replies show no drift", async ([, subject, manifest, put, replies], context) => {
    const exchanges = recorded(context, "container-group");
    const body = await resolveJson(subject.body(manifest), among({}));
    expect(body).toStrictEqual(exchanges[put].requestBody);
    expect(exchanges[put].url).toContain(`api-version=${subject.apiVersion}`);
    const hash = keyedHasher("key");
    const desired = desiredStateOf(subject.type, body, hash, "id");
    for (const index of replies) {
      const observed = {
        type: subject.type,
        policy: { create: true, update: true },
        desired,
        actual: exchanges[index].body,
        stored: { applied: desired.written },
        hash,
      };
      expect(decide(observed)).toEqual({ action: "none" });
    }
  });

  test("the replies give ASO's status, and the truth of the containers", (context) => {
    const [group, , pending, , , running] = recorded(context, "container-group").map(({ body }) => body);
    expect(asoResourceGroup.status(group)).toEqual(group);
    expect(kind.status(running)).toMatchObject({
      id: running.id,
      provisioningState: "Succeeded",
      ipAddress: { ip: "4.155.126.3" },
      containers: [{ name, instanceView: { restartCount: 0, currentState: { state: "Running" } } }],
    });
    expect([kind.type.health(pending), kind.type.health(running)]).toMatchObject([
      { healthy: false, starting: true },
      { healthy: true },
    ]);
  });
});

test("references and Secrets take their places in the body", async () => {
  const from = { name: "s", key: "k" };
  const ref = (name) => ({ group: "network.azure.com", kind: "Any", name });
  const object = containerGroup(
    "g",
    "rg",
    {
      azureName: "in-azure",
      zones: ["1"],
      initContainers: [{ name: "init", image: "i", environmentVariables: [{ name: "A", secureValue: from }] }],
      identity: {
        type: "UserAssigned",
        userAssignedIdentities: [{ reference: ref("a") }, { reference: { armId: "/id/b" } }],
      },
      subnetIds: [{ name: "n", reference: ref("a") }],
      imageRegistryCredentials: [{ server: "r", password: from }],
      diagnostics: { logAnalytics: { workspaceId: "w", workspaceKey: from, workspaceResourceReference: ref("a") } },
    },
    { namespace: "team" },
  );
  const { name, ...properties } = container("main");
  expect(
    await resolveJson(
      kind.body(object),
      among({ "team/s": { data: { k: "value" } }, "team/a": { metadata: {}, status: { id: "/id/a" } } }),
    ),
  ).toStrictEqual({
    name: "in-azure",
    location: "westeurope",
    zones: ["1"],
    identity: { type: "UserAssigned", userAssignedIdentities: { "/id/a": {}, "/id/b": {} } },
    properties: {
      osType: "Linux",
      containers: [{ name, properties }],
      initContainers: [
        { name: "init", properties: { image: "i", environmentVariables: [{ name: "A", secureValue: "value" }] } },
      ],
      subnetIds: [{ name: "n", id: "/id/a" }],
      imageRegistryCredentials: [{ server: "r", password: "value" }],
      diagnostics: { logAnalytics: { workspaceId: "w", workspaceKey: "value", workspaceResourceId: "/id/a" } },
    },
  });
  expect(() =>
    kind.body(
      containerGroup("g", "rg", { subnetIds: [{ reference: { group: "apps", kind: "Deployment", name: "d" } }] }),
    ),
  ).toThrow(".azure.com");
});

describe("credentials", () => {
  const values = (id, more = {}) => ({
    data: { AZURE_SUBSCRIPTION_ID: "s\n", AZURE_TENANT_ID: "t", AZURE_CLIENT_ID: id, ...more },
  });
  const chosen = async (secrets, from = undefined, allowOtherClouds = false) => {
    const metadata = { namespace: "team", annotations: from && { "serviceoperator.azure.com/credential-from": from } };
    return resolve(credentialFor({ metadata }, { operatorNamespace: "system", allowOtherClouds }), among(secrets));
  };

  test("come from the annotation, then the namespace, then the operator", async () => {
    const global = { "system/aso-controller-settings": values("global") };
    const every = { ...global, "team/aso-credential": values("namespace"), "team/mine": values("own") };
    expect(await chosen(every, "mine")).toMatchObject({ clientId: "own", subscription: "s" });
    expect([(await chosen(every)).clientId, (await chosen(global)).clientId, await chosen({})]).toEqual([
      "namespace",
      "global",
      undefined,
    ]);
    await expect(chosen(every, "absent")).rejects.toThrow("team/absent");
    await expect(chosen(every, "system/aso-controller-settings")).rejects.toThrow("own namespace");
  });

  test.each([
    [{ AZURE_CLIENT_SECRET: "x", AZURE_CLIENT_CERTIFICATE: "y" }, "secret"],
    [{ AZURE_CLIENT_CERTIFICATE: "y", AUTH_MODE: "podidentity" }, "certificate"],
    [{ AUTH_MODE: "podidentity" }, "managedIdentity"],
    [{}, "workloadIdentity"],
  ])("with %j sign in by %s", async (more, method) => {
    expect((await chosen({ "team/aso-credential": values("c", more) })).signIn.method).toBe(method);
  });

  test("name a cloud of their own only when allowed, whole, and never with the operator's identity", async () => {
    const cloud = {
      AZURE_RESOURCE_MANAGER_ENDPOINT: "https://e",
      AZURE_RESOURCE_MANAGER_AUDIENCE: "https://a",
      AZURE_AUTHORITY_HOST: "https://h",
    };
    const using = (more, allowed) => chosen({ "team/aso-credential": values("c", more) }, undefined, allowed);
    await expect(using({ ...cloud, AZURE_CLIENT_SECRET: "x" }, false)).rejects.toThrow("ALLOW_MULTI_ENV_MANAGEMENT");
    await expect(using({ AZURE_AUTHORITY_HOST: "https://h", AZURE_CLIENT_SECRET: "x" }, true)).rejects.toThrow(
      "all of",
    );
    await expect(using(cloud, true)).rejects.toThrow("client secret or certificate");
    expect((await using({ ...cloud, AZURE_CLIENT_SECRET: "x" }, true)).cloud.endpoint).toBe("https://e");
  });
});

test("Reconciling displaces a wait or an older generation, but not a result", () => {
  const working = { state: "working", purpose: "update" };
  const after = (outcome, generation) =>
    readyCondition(working, generation, readyCondition(outcome, 1, undefined)).reason;
  const blocked = (classification, reason) => ({
    state: "blocked",
    error: new ReconcileError(classification, reason, ""),
  });
  expect([after({ state: "settled" }, 1), after({ state: "settled" }, 2)]).toEqual(["Succeeded", "Reconciling"]);
  expect([after(blocked("waiting", "SecretNotFound"), 1), after(blocked("retryable", "Conflict"), 1)]).toEqual([
    "Reconciling",
    "Conflict",
  ]);
});
