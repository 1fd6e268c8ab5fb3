import { expect, vi } from "vitest";
import { azureKinds } from "../../src/apis/families.ts";
import { Sessions } from "../../src/arm-client/sessions.ts";
import { Claims } from "../../src/lifecycle/claims.ts";
import { keyedHasher } from "../../src/lifecycle/hasher.ts";
import { Lifecycle } from "../../src/lifecycle/lifecycle.ts";
import { RequeueSchedule } from "../../src/lifecycle/requeue-schedule.ts";

export const HOUR = 3_600_000;

export const advanceClock = (ms) => vi.setSystemTime(Date.now() + ms);

/** Holds one object and its status in memory, as `deploy` does. */
export class ManagedObject {
  /** The index of claims knows the object by this key. */
  key = "it";
  password = "first";
  released = false;
  delay = 0;
  events = [];
  exported = {};
  /** The lifecycle can read these other objects, by name. */
  neighbours = {};
  /** A test may replace this to intercept ARM requests. It gets the request and a function that sends it. */
  intercept = (_request, send) => send();

  /** `connection` has the `endpoint`, `dispatcher`, `token` function and `subscription` with which Azure is called. */
  constructor(connection, kindName, name, spec) {
    this.connection = connection;
    this.kind = azureKinds.find(
      ({ definition: { kind, group }, onRequest }) => kindName === (onRequest ? `${kind}.${group}` : kind),
    );
    this.object = {
      kind: kindName,
      metadata: { name, namespace: "n", generation: 1, finalizers: [this.kind.dialect.finalizer] },
      spec,
    };
    this.restart();
  }

  restart() {
    const { endpoint, dispatcher, token, subscription } = this.connection;
    const sessions = new Sessions(
      { cloud: { endpoint }, userAgent: "test" },
      dispatcher.compose(
        (dispatch) => (request, handler) => this.intercept(request, () => dispatch(request, handler), handler),
      ),
      () => ({
        token,
        forget() {},
      }),
    );
    const credential = { subscription, signIn: { method: "secret", secret: "unused" } };
    const settings = {
      credential,
      credentialOverride: true,
      armResourceTypes: ["*"],
      operatorNamespace: "system",
      syncPeriodMs: HOUR,
    };
    const onUnexpected = (error) => expect.fail(error.stack);
    this.deps = {
      sessions,
      settings,
      claims: new Claims(),
      hash: keyedHasher("key"),
      onUnexpected,
      startedAt: Date.now(),
    };
    this.schedule = new RequeueSchedule();
    this.delay = 0;
  }

  async reconcile() {
    const writer = {
      patch: async (object) => object,
      updateStatus: async (_object, status) =>
        void (this.object = { ...this.object, status: JSON.parse(JSON.stringify(status)) }),
      applyExport: async (_object, { name, data }) => void (this.exported[name] = data),
      removeFinalizer: async () => void (this.released = true),
      recordEvent: (_object, { reason, message }) => this.events.push(`${reason}: ${message}`),
    };
    const reader = {
      object: async ({ name }) => (name === "password" ? { data: { key: this.password } } : this.neighbours[name]),
    };
    const { object, schedule, kind } = this;
    const input = {
      name: this.key,
      kind: kind.forObject?.(object) ?? kind,
      object,
      writer,
      reader,
      listContents: async () => [],
      schedule,
      requestedAt: Date.now(),
    };
    const lifecycle = new Lifecycle(this.deps, input);
    this.delay = await lifecycle.reconcile();
    return lifecycle.outcome?.error?.reason ?? lifecycle.outcome?.state ?? "released";
  }

  /** Moves the clock on to the requeue that the last reconcile asked for, and reconciles. */
  next() {
    advanceClock(this.delay);
    return this.reconcile();
  }

  async until(outcome) {
    for (let count = 0; count < 30; count += 1)
      if ((await (count ? this.next() : this.reconcile())) === outcome) return;
    expect.fail(`Never ${outcome}: ${JSON.stringify(this.object.status)}`);
  }

  delete() {
    this.object = {
      ...this.object,
      metadata: { ...this.object.metadata, deletionTimestamp: new Date().toISOString() },
    };
  }

  edit(spec) {
    const { metadata } = this.object;
    this.object = {
      ...this.object,
      metadata: { ...metadata, generation: metadata.generation + 1 },
      spec: { ...this.object.spec, ...spec },
    };
  }

  get conditions() {
    return this.object.status.conditions.map(({ type, status, reason }) => `${type} ${status} ${reason}`);
  }
}
