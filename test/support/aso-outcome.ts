import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { selectKinds } from "../../src/apis/families.ts";
import { crdName, resourceOf } from "../../src/kind/crd.ts";
import { configMaps, secrets } from "../../src/kube/api/object.ts";
import { Environment } from "./environment.ts";
import { installAsoProcess } from "./peer-processes.ts";
import { Stack } from "./stack.ts";
import { Teardown } from "./teardown.ts";

/** ASO waits ever longer for an owner, so only so long a time without a newly Ready object means that none will come. */
const PATIENCE_MS = 90_000;

const kinds = selectKinds(["*"]);
const definitionOf = ({ apiVersion, kind }) =>
  kinds.find(({ definition }) => definition.kind === kind && apiVersion.startsWith(`${definition.group}/`)).definition;
const resourceFor = (object) => ({ ...resourceOf(definitionOf(object)), apiVersion: object.apiVersion });
const titleOf = ({ kind, metadata }) => `${metadata.namespace}/${kind}/${metadata.name}`;
const readyOf = (object) => object.status?.conditions?.find(({ type }) => type === "Ready");
const armVersionOf = ({ apiVersion }) =>
  apiVersion.replace(/.*(\d{4})(\d\d)(\d\d)(preview)?$/, (_, ...parts) => parts.slice(0, 4).filter(Boolean).join("-"));

/**
 * Applies the folders' objects under one operator, in a cluster and a local Azure of its own, and returns all that they
 * leave. With the `settings` of an earlier home, Azure has the same subscription and ports. It begins with a copy of the
 * store in the folder `from`, and leaves one in the folder `to`.
 */
export function outcomeUnder(operator: "aso" | "slipway", folders, { settings, from, to } = {}) {
  const teardown = new Teardown();
  return teardown.after(async () => {
    const stack = new Stack(join(teardown.folder(), "home"));
    mkdirSync(stack.home, { mode: 0o700 });
    if (settings) writeFileSync(join(stack.home, "slipway.json"), JSON.stringify(settings), { mode: 0o600 });
    const environment = await Environment.start({ teardown, network: "private", install: false }, stack);
    const { admin } = environment;
    const objects = folders.flatMap((folder) => folder.objects).filter(({ spec }) => spec);
    const crds = [...new Set(objects.map((object) => crdName(definitionOf(object))))];
    const store = join(stack.home, "azure/store");
    if (from) cpSync(from, store, { recursive: true });
    const azure = await environment.startAzure("--no-limits");
    const earlier = (await stack.requests()).length;
    if (operator === "aso") await (await installAsoProcess(environment, crds))();
    else {
      await environment.install(crds);
      await environment.startOperator([`--apis=${crds.join()}`]);
    }

    const refusals = {};
    for (const { namespace: name, inputs, objects: own } of folders) {
      await admin.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
      for (const object of [...inputs, ...own])
        await admin
          .apply(object, { fieldManager: "test" })
          .catch(({ message }) => (refusals[titleOf(object)] = message));
    }
    const admitted = objects.filter((object) => !refusals[titleOf(object)]);
    const live = new Map();
    for (let progressAt = Date.now(); Date.now() - progressAt < PATIENCE_MS; await sleep(3000)) {
      const waiting = admitted.filter((object) => readyOf(live.get(object) ?? {})?.status !== "True");
      if (waiting.length === 0) break;
      for (const object of waiting) live.set(object, await admin.get(resourceFor(object), object.metadata));
      if (waiting.some((object) => readyOf(live.get(object))?.status === "True")) progressAt = Date.now();
    }

    const [conditions, resources] = [{}, {}];
    for (const [manifest, object] of live) {
      conditions[titleOf(manifest)] = readyOf(object);
      const id = object.metadata.annotations?.["serviceoperator.azure.com/resource-id"];
      if (id)
        resources[titleOf(manifest)] = (await stack.arm("GET", `${id}?api-version=${armVersionOf(manifest)}`)).body;
    }
    const exported = [
      ...(await admin.list(secrets)).map((one) => ({ ...one, kind: "Secret" })),
      ...(await admin.list(configMaps)).map((one) => ({ ...one, kind: "ConfigMap" })),
    ].filter(({ metadata }) => metadata.ownerReferences);
    const textOf = ({ kind, data = {} }) =>
      Object.fromEntries(Object.entries(data).map(([key, value]) => [key, kind === "Secret" ? atob(value) : value]));
    const outcome = {
      settings: stack.settings,
      refusals,
      conditions,
      resources,
      writes: (await stack.requests())
        .slice(earlier)
        .filter(({ method }) => ["PUT", "PATCH", "DELETE"].includes(method)),
      ids: (await stack.arm("GET", "/slipway/resources")).body.map(({ id }) => id.toLowerCase()).sort(),
      exports: Object.fromEntries(exported.map((one) => [titleOf(one), textOf(one)])),
    };
    await azure.stop();
    if (to) cpSync(store, to, { recursive: true });
    return outcome;
  });
}
