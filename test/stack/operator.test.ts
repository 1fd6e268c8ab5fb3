import { beforeAll, describe, expect, inject, test } from "vitest";
import {
  armGroup,
  container,
  containerGroup,
  PUBLIC_WEB,
  resourceGroup,
  secret,
  shell,
  WEB_PORT,
} from "../support/manifests.ts";
import { reference } from "../support/reference.ts";
import { curl, exec, Stack, succeeds } from "../support/stack.ts";

const stack = new Stack(inject("home"));
const READY = { status: "True", reason: "Succeeded" };
const HEALTHY = { status: "True", reason: "Running" };
const group = (name, spec = {}, metadata = {}) => containerGroup(name, "ops", spec, metadata);
const annotated = (annotations) => ({ annotations });
const remove = ({ apiVersion, kind, metadata }) =>
  stack.kubectl(
    "delete",
    `${kind}.${apiVersion.split("/")[0]}`,
    metadata.name,
    "-n",
    metadata.namespace ?? "default",
    "--timeout=40s",
  );

async function running(expect, object, ...others) {
  await stack.apply(...others, object);
  await expect.poll(() => stack.condition(object, "Ready")).toMatchObject(READY);
  await expect.poll(() => stack.condition(object, "Healthy")).toMatchObject(HEALTHY);
}

beforeAll(() => stack.apply(resourceGroup("ops")));

test("upstream's samples become Ready and Healthy unchanged", async (context) => {
  const sample = (name) => reference(context, `aso/samples/${name}.yaml`);
  await stack.slipway("image", "tag", "slipway.local/busybox", "mcr.microsoft.com/azuredocs/aci-helloworld");
  for (const version of ["v1api20211001", "v20211001"]) {
    await stack.slipway("up", "-f", sample("v1api20200601_resourcegroup"), "-f", sample(`${version}_containergroup`));
    const entry = await stack.status("samplecontainergroup");
    expect(entry).toMatchObject({ ready: true, healthy: true, warnings: [] });
    expect(await curl(entry.urls[0])).toContain("Hello");
    expect(await stack.kubectl("get", "containergroups", "samplecontainergroup")).toMatch(
      /NAME +READY +HEALTHY +SEVERITY +REASON +MESSAGE\nsamplecontainergroup +True +True +Succeeded/,
    );
    await stack.kubectl("delete", "-f", sample(`${version}_containergroup`));
  }
});

describe.concurrent("at kubectl apply", () => {
  test("the name and owner freeze once Azure has the resource, and the original manifest still applies", async ({
    expect,
  }) => {
    const object = group("frozen");
    await running(expect, object);
    expect((await stack.tryApply(group("frozen", { azureName: "other" }))).stderr).toContain(
      "spec.azureName cannot change",
    );
    expect((await stack.tryApply(group("frozen", { owner: { name: "other" } }))).stderr).toContain(
      "spec.owner cannot change",
    );
    await stack.kubectl(
      "patch",
      "containergroup",
      "frozen",
      "--type=json",
      "-p",
      '[{"op":"remove","path":"/spec/azureName"}]',
    );
    expect((await stack.tryApply(object)).code).toBe(0);
    await remove(object);
  });
});

describe.concurrent("ASO's behaviour", () => {
  test("the finalizer, annotations, labels and owner reference are written", async ({ expect }) => {
    const object = group("marked", { azureName: "marked-in-azure" });
    await running(expect, object);
    const { metadata, status } = await stack.get(object);
    const owner = (await stack.get(resourceGroup("ops"))).metadata;
    expect(metadata.finalizers).toEqual(["serviceoperator.azure.com/finalizer"]);
    expect(metadata.annotations["serviceoperator.azure.com/resource-id"]).toBe(stack.idOf("ops", "marked-in-azure"));
    expect(metadata.labels).toMatchObject({
      "serviceoperator.azure.com/owner-name": "ops",
      "serviceoperator.azure.com/owner-uid": owner.uid,
    });
    expect(metadata.ownerReferences).toEqual([
      { apiVersion: "resources.azure.com/v1api20200601", kind: "ResourceGroup", name: "ops", uid: owner.uid },
    ]);
    expect(status).toMatchObject({
      name: "marked-in-azure",
      provisioningState: "Succeeded",
      instanceView: { state: "Running" },
    });
    await remove(object);
    expect(await stack.writes("marked-in-azure")).toEqual(["PUT", "DELETE"]);
  });

  test("an owner by armId is not waited for, and must be in the credential's subscription", async ({ expect }) => {
    await stack.arm("PUT", stack.idOf("by-id"), { location: "westeurope" });
    const object = group("owned-by-id", { owner: { armId: stack.idOf("BY-ID") } });
    await running(expect, object);
    expect((await stack.get(object)).metadata.ownerReferences).toBeUndefined();
    const foreign = group("foreign", { owner: { armId: "/subscriptions/another/resourceGroups/by-id" } });
    await stack.apply(foreign);
    await expect
      .poll(() => stack.condition(foreign, "Ready"))
      .toMatchObject({ reason: "SubscriptionMismatch", severity: "Error" });
    await Promise.all([remove(object), remove(foreign)]);
  });

  test("deleting a resource group takes its objects, resources and pods with it", async ({ expect }) => {
    const [owner, child] = [resourceGroup("doomed"), containerGroup("doomed-child", "doomed")];
    await running(expect, child, owner);
    await remove(owner);
    await expect.poll(() => stack.get(child)).toBeUndefined();
    expect((await stack.arm("GET", stack.idOf("doomed"))).status).toBe(404);
    expect(await stack.pods("doomed-child")).toEqual([]);
  });

  test("a reference to a kind that another operator manages resolves when that object has an id", async ({
    expect,
  }) => {
    const identityId = `${stack.idOf("ops")}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/worker`;
    const target = { group: "managedidentity.azure.com", kind: "FederatedIdentityCredential", name: "worker" };
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    await stack.apply({
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `federatedidentitycredentials.${target.group}` },
      spec: {
        group: target.group,
        scope: "Namespaced",
        names: { kind: target.kind, plural: "federatedidentitycredentials" },
        versions: [{ name: "v1", served: true, storage: true, schema }],
      },
    });
    await stack.kubectl("wait", "--for=condition=Established", `crd/federatedidentitycredentials.${target.group}`);
    const object = group("referring", {
      identity: { type: "UserAssigned", userAssignedIdentities: [{ reference: target }] },
    });
    await stack.apply(object);
    await expect
      .poll(() => stack.condition(object, "Ready"))
      .toMatchObject({
        reason: "ReferenceNotFound",
        message: expect.stringContaining("FederatedIdentityCredential default/worker"),
      });
    await running(expect, object, {
      apiVersion: `${target.group}/v1`,
      kind: target.kind,
      metadata: { name: "worker" },
      status: { id: identityId },
    });
    expect(Object.keys((await stack.get(object)).status.identity.userAssignedIdentities)).toEqual([identityId]);
    await remove(object);
  });

  test("expressions are exported, restored, and never written over another's object", async ({ expect }) => {
    const operatorSpec = {
      configMapExpressions: [
        {
          name: "exported",
          key: "url",
          value: '"http://%s:%d".format([self.status.ipAddress.ip, self.spec.ipAddress.ports[0].port])',
        },
        { name: "exported", value: 'self.spec.tags.transformMapEntry(k, v, {"tag-" + k: v})' },
      ],
      secretExpressions: [
        { name: "exported", key: "name", value: "self.spec.azureName + self.spec.?sku.orValue('-é')" },
      ],
    };
    const object = group("exporter", {
      containers: [container("web", WEB_PORT)],
      ...PUBLIC_WEB,
      tags: { team: "core" },
      operatorSpec,
    });
    await running(expect, object);
    const configMap = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "exported" } };
    const data = { url: `http://${(await stack.get(object)).status.ipAddress.ip}:80`, "tag-team": "core" };
    expect((await stack.get(configMap)).data).toEqual(data);
    expect((await stack.get(secret("exported", {}))).data).toEqual({
      name: Buffer.from("exporter-é").toString("base64"),
    });
    await stack.kubectl("delete", "configmap", "exported");
    await expect.poll(async () => (await stack.get(configMap))?.data).toEqual(data);

    const rival = resourceGroup(
      "rival",
      {},
      { operatorSpec: { configMapExpressions: [{ name: "exported", key: "url", value: "'mine'" }] } },
    );
    await stack.apply(rival);
    await expect
      .poll(() => stack.condition(rival, "Ready"))
      .toMatchObject({ reason: "FailedWritingAdditionalKubernetesObjects", severity: "Error" });
    expect((await stack.get(configMap)).data).toEqual(data);
    await Promise.all([remove(rival), remove(object)]);
  });
});

describe.concurrent("reading before writing", () => {
  test("a tag changed behind its back is restored and named, and nothing restarts", async ({ expect }) => {
    const object = group("tagged", { tags: { env: "prod" } });
    await running(expect, object);
    const [{ metadata: before }] = await stack.pods("tagged");
    await stack.arm("PATCH", stack.idOf("ops", "tagged"), { tags: { env: "changed" } });
    await expect
      .poll(async () => (await stack.arm("GET", stack.idOf("ops", "tagged"))).body.tags)
      .toEqual({ env: "prod" });
    await expect.poll(() => stack.events(object)).toContainEqual(expect.stringMatching(/^DriftRepaired: .*tags\.env/));
    expect((await stack.pods("tagged")).map(({ metadata }) => metadata.uid)).toEqual([before.uid]);
    await remove(object);
  });

  test("a resource deleted behind its back is made again", async ({ expect }) => {
    const object = group("vanishing");
    await running(expect, object);
    await stack.arm("DELETE", stack.idOf("ops", "vanishing"));
    await expect.poll(() => stack.writes("vanishing")).toEqual(["PUT", "DELETE", "PUT"]);
    await remove(object);
  });

  test("a rotated Secret reaches the container", async ({ expect }) => {
    const environmentVariables = [{ name: "TOKEN", secureValue: { name: "rotating", key: "token" } }];
    const web = container("web", {
      ...WEB_PORT,
      environmentVariables,
      ...shell('echo "$TOKEN" >/www/index.html; exec httpd -f -h /www'),
    });
    const object = group("rotated", { containers: [web], ...PUBLIC_WEB });
    await running(expect, object, secret("rotating", { token: "first-value" }));
    const [url] = (await stack.status("rotated")).urls;
    expect(await curl(url)).toBe("first-value\n");
    await stack.apply(secret("rotating", { token: "second-value" }));
    await expect.poll(() => curl(url)).toBe("second-value\n");
    expect(await stack.writes("rotated")).toEqual(["PUT", "PUT"]);
    await remove(object);
  });

  test("a matching resource is adopted with no write, and an Event says what is assumed", async ({ expect }) => {
    await expect.poll(() => stack.condition(resourceGroup("ops"), "Ready")).toMatchObject(READY);
    await stack.arm(
      "PUT",
      stack.idOf("ops", "adopted"),
      armGroup([container("main", { environmentVariables: [{ name: "KEY", secureValue: "unseen" }] })]),
    );
    const environmentVariables = [{ name: "KEY", secureValue: { name: "adopted", key: "key" } }];
    const object = group("adopted", { containers: [container("main", { environmentVariables })] });
    await running(expect, object, secret("adopted", { key: "unseen" }));
    expect(await stack.writes("adopted")).toEqual(["PUT"]);
    expect(await stack.events(object)).toContainEqual(
      expect.stringMatching(/^Adopted: .*assumed.*environmentVariables\[KEY\]/),
    );
    await remove(object);
  });

  test("a value that Azure will not take is reported, and not written for ever", async ({ expect }) => {
    const object = group("insistent", {
      containers: [container("web", WEB_PORT)],
      ipAddress: { ...PUBLIC_WEB.ipAddress, ip: "192.0.2.1" },
    });
    await running(expect, object);
    await expect.poll(() => stack.events(object)).toContainEqual(expect.stringMatching(/^NotApplied: .*ipAddress\.ip/));
    expect(await stack.writes("insistent")).toEqual(["PUT"]);
    await remove(object);
  });

  test("a second object for the same resource neither changes nor deletes it", async ({ expect }) => {
    const [first, second] = [
      group("contested"),
      group("contender", { azureName: "contested", containers: [container("main", shell("sleep 99"))] }),
    ];
    await running(expect, first);
    await stack.apply(second);
    await expect
      .poll(() => stack.condition(second, "Ready"))
      .toMatchObject({ reason: "ManagedElsewhere", message: expect.stringContaining("default/contested") });
    await remove(second);
    expect(await stack.writes("contested")).toEqual(["PUT"]);
    await remove(first);
  });

  test("a field taken out of the spec is taken out of Azure", async ({ expect }) => {
    const object = group("trimmed", { tags: { a: "1" }, containers: [container("main", shell("sleep 1000"))] });
    await running(expect, object);
    await running(expect, group("trimmed"));
    const { body } = await stack.arm("GET", stack.idOf("ops", "trimmed"));
    expect([body.tags, body.properties.containers[0].properties.command]).toEqual([{}, undefined]);
    await remove(object);
  });

  test("a change that Azure cannot make in place is named, and made only when replacing is allowed", async ({
    expect,
  }) => {
    await running(expect, group("resized"));
    const bigger = { containers: [container("main", { resources: { requests: { cpu: 2, memoryInGB: 0.5 } } })] };
    const object = group("resized", bigger);
    await stack.apply(object);
    await expect
      .poll(() => stack.condition(object, "Ready"))
      .toMatchObject({
        severity: "Error",
        message: expect.stringMatching(/containers\[main\]\.resources\.requests\.cpu.*slipway\.dev\/allow-replace/),
      });
    expect(await stack.condition(object, "Healthy")).toMatchObject(HEALTHY);
    expect(await stack.writes("resized")).toEqual(["PUT"]);
    await succeeds(stack.up([group("resized", bigger, annotated({ "slipway.dev/allow-replace": "true" }))]));
    expect(await stack.writes("resized")).toEqual(["PUT", "DELETE", "PUT"]);
    expect((await stack.get(object)).status.containers[0].resources.requests.cpu).toBe(2);
    await remove(object);
  });
});

describe.concurrent("what is missing is named, and clears once it is there", () => {
  test("an owner", async ({ expect }) => {
    const object = containerGroup("orphan", "late-owner");
    await stack.apply(object);
    await expect
      .poll(() => stack.condition(object, "Ready"))
      .toMatchObject({ reason: "WaitingForOwner", message: expect.stringContaining("late-owner") });
    expect((await stack.get(object)).metadata.finalizers).toBeUndefined();
    await running(expect, object, resourceGroup("late-owner"));
    await remove(object);
  });

  test("a Secret, then its key", async ({ expect }) => {
    const environmentVariables = [{ name: "A", secureValue: { name: "late-secret", key: "wanted" } }];
    const object = group("secretless", { containers: [container("main", { environmentVariables })] });
    await stack.apply(object);
    await expect
      .poll(() => stack.condition(object, "Ready"))
      .toMatchObject({
        reason: "SecretNotFound",
        message: expect.stringContaining("default/late-secret does not exist"),
      });
    await stack.apply(secret("late-secret", { other: "x" }));
    await expect.poll(async () => (await stack.condition(object, "Ready")).message).toContain('no key "wanted"');
    await stack.apply({ ...secret("late-secret", undefined), data: { wanted: "//5hYmM=" } });
    await expect.poll(async () => (await stack.condition(object, "Ready")).message).toContain("not UTF-8");
    await running(expect, object, secret("late-secret", { wanted: "x" }));
    await remove(object);
  });

  test("an image, which needs no second write", async ({ expect }) => {
    const object = group("imageless", { containers: [container("main", { image: "example.invalid/late:1" })] });
    await stack.apply(object);
    await expect
      .poll(() => stack.condition(object, "Ready"))
      .toMatchObject({ reason: "InaccessibleImage", message: expect.stringContaining("example.invalid/late:1") });
    expect(await stack.condition(object, "Healthy")).toMatchObject({
      status: "False",
      message: expect.stringContaining("example.invalid/late:1"),
    });
    await stack.slipway("image", "tag", "slipway.local/busybox", "example.invalid/late:1");
    await running(expect, object);
    expect(await stack.writes("imageless")).toEqual(["PUT"]);
    await remove(object);
  });

  test("an image, corrected in the spec", async ({ expect }) => {
    const object = group("misspelt", { containers: [container("main", { image: "example.invalid/typo:1" })] });
    await stack.apply(object);
    await expect.poll(() => stack.condition(object, "Ready")).toMatchObject({ reason: "InaccessibleImage" });
    await running(expect, group("misspelt"));
    await remove(object);
  });
});

describe.concurrent("Healthy tells the truth", () => {
  test.for([
    [
      "crashing",
      "Always",
      "exit 3",
      { status: "False", reason: "CrashLoopBackOff", message: expect.stringContaining("code 3") },
    ],
    [
      "failed-job",
      "Never",
      "exit 4",
      { status: "False", reason: "ContainerFailed", message: expect.stringContaining("code 4") },
    ],
    ["finished-job", "OnFailure", "true", { status: "True", reason: "Completed" }],
  ])(
    "of %s, while Ready says only that Azure has finished",
    async ([name, restartPolicy, script, health], { expect }) => {
      const object = group(name, { restartPolicy, containers: [container("main", shell(script))] });
      await stack.apply(object);
      await expect.poll(() => stack.condition(object, "Healthy")).toMatchObject(health);
      await expect.poll(() => stack.condition(object, "Ready")).toMatchObject(READY);
      await remove(object);
    },
  );

  test("of a group whose owner has gone without it", async ({ expect }) => {
    const object = containerGroup("left-behind", "leaving");
    await running(expect, object, resourceGroup("leaving"));
    const owner = ["resourcegroup.resources.azure.com", "leaving"];
    await stack.kubectl("delete", ...owner, "--cascade=orphan", "--wait=false");
    await expect
      .poll(() => stack.condition(resourceGroup("leaving"), "Ready"))
      .toMatchObject({ reason: "ResourceGroupNotEmpty", message: expect.stringContaining("left-behind") });
    await stack.kubectl("annotate", ...owner, "slipway.dev/delete-contents=true");
    await expect
      .poll(() => stack.condition(object, "Healthy"))
      .toMatchObject({ status: "False", reason: "NotCreated" });
    await remove(object);
  });

  test("of a stopped group, which is not started again", async ({ expect }) => {
    const object = group("halted");
    await running(expect, object);
    await stack.arm("POST", `${stack.idOf("ops", "halted")}/stop`);
    await expect.poll(() => stack.condition(object, "Healthy")).toMatchObject({ status: "False", reason: "Stopped" });
    expect(await stack.writes("halted")).toEqual(["PUT"]);
    await remove(object);
  });
});

test("no secret value reaches a log, an Event, a status or the journal", async () => {
  const values = { variable: "s3cret-variable", password: "s3cret-password", workspace: "s3cret-workspace" };
  const [storageAccountKey, file] = ["s3cret-storage", btoa("s3cret-file")];
  const from = (key) => ({ name: "many", key });
  const probe = { exec: { command: ["sh", "-c", "echo $A; false"] }, periodSeconds: 1 };
  const object = group("secretive", {
    containers: [
      container("main", {
        environmentVariables: [{ name: "A", secureValue: from("variable") }],
        readinessProbe: probe,
      }),
    ],
    imageRegistryCredentials: [{ server: "registry.invalid", username: "u", password: from("password") }],
    diagnostics: { logAnalytics: { workspaceId: "w", workspaceKey: from("workspace") } },
    volumes: [
      { name: "files", secret: { token: file } },
      { name: "share", azureFile: { shareName: "share", storageAccountName: "account", storageAccountKey } },
    ],
  });
  await stack.apply(secret("many", values), object);
  await expect.poll(async () => JSON.stringify((await stack.get(object)).status)).toContain("Readiness probe failed");
  expect(await stack.condition(object, "Healthy")).toMatchObject({ status: "False", reason: "NotReady" });

  const { status } = await stack.get(object);
  expect(status.volumes).toEqual([
    { name: "files", secret: {} },
    { name: "share", azureFile: { shareName: "share", storageAccountName: "account" } },
  ]);
  const everything = JSON.stringify([
    status,
    await stack.events(object),
    await stack.requests(),
    await stack.pods("secretive"),
    (await stack.arm("GET", stack.idOf("ops", "secretive"))).body,
    await stack.slipway("status", "--json"),
    await succeeds(
      exec("sh", ["-c", 'cat "$0"/logs/operator* "$0"/logs/local-azure* "$0"/logs/supervisor*', stack.home]),
    ),
  ]);
  for (const value of [...Object.values(values), storageAccountKey, file, stack.settings.directory.clientSecret]) {
    expect(everything).not.toContain(value);
    expect(everything).not.toContain(btoa(value));
  }
  await remove(object);
});

test.concurrent("under `up`, an operation sticks and fails while its containers run, and the operator sees it through", async ({
  expect,
}) => {
  const fault = (...args) => stack.slipway("azure", "fault", ...args);
  const onlyIt = ["--path", "*/containerGroups/running", "--times", "1"];
  await fault("add", "--failed-operation", ...onlyIt);
  await fault("add", "--stuck-operation", ...onlyIt);
  const object = containerGroup("running", "real");
  await stack.apply(resourceGroup("real"), object);
  await expect.poll(() => stack.writes("running"), { timeout: 90_000 }).toEqual(["PUT", "PUT"]);
  const shown = async () => (await stack.arm("GET", stack.idOf("real", "running"))).body.properties;
  await expect.poll(shown).toMatchObject({ provisioningState: "Pending", instanceView: { state: "Running" } });
  expect(await stack.condition(object, "Ready")).toMatchObject({ status: "False", reason: "InternalServerError" });
  await fault("clear");
  await expect.poll(() => stack.condition(object, "Ready")).toMatchObject({ status: "True" });
  expect(await stack.writes("running")).toEqual(["PUT", "PUT"]);
});
