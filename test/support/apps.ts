import { Agent, request } from "undici";
import { BUSYBOX } from "./manifests.ts";

export const SMALL = { cpu: 0.25, memory: "0.5Gi" };
/** This is the role Key Vault Secrets User. */
export const SECRETS_USER = "4633458b-17de-408a-b874-0445c86b69e6";

/** Builds a container that runs `script` once and serves its output on port 80. */
export function page(script = "echo $CONTAINER_APP_REVISION", more = {}) {
  const command = ["sh", "-c", `(${script}) >/www/index.html; exec httpd -f -p 80 -h /www`];
  return { name: "web", image: BUSYBOX, resources: SMALL, command, ...more };
}

/** Builds the ARM body of an app. By default the app has one replica behind external ingress. */
export function appBody(environmentId, { template = {}, ingress = {}, configuration = {}, ...envelope } = {}) {
  return {
    location: "westeurope",
    ...envelope,
    properties: {
      environmentId,
      configuration: {
        ingress: ingress && { external: true, targetPort: 80, allowInsecure: true, ...ingress },
        ...configuration,
      },
      template: { containers: [page()], scale: { minReplicas: 1, maxReplicas: 1 }, ...template },
    },
  };
}

/** Drives the apps of one environment in a running stack, through ARM alone. */
export class Apps {
  readonly group;
  readonly environment;
  readonly #dispatcher;

  constructor(
    readonly stack,
    readonly name,
  ) {
    this.group = stack.idOf(name);
    this.environment = `${this.group}/providers/Microsoft.App/managedEnvironments/${name}`;
    const lookup = (_host, _options, found) => found(null, [{ address: "127.0.0.1", family: 4 }]);
    this.#dispatcher = new Agent({ connect: { ca: stack.ca, lookup, autoSelectFamily: true } });
  }

  async create(properties = {}) {
    await this.stack.arm("PUT", this.group, { location: "westeurope" });
    await this.finished(await this.stack.arm("PUT", this.environment, { location: "westeurope", properties }));
  }

  /** Creates the environment with a subnet, which external TCP ingress needs. The subnet need not exist. */
  createInNetwork() {
    const infrastructureSubnetId = `${this.group}/providers/Microsoft.Network/virtualNetworks/net/subnets/apps`;
    return this.create({ vnetConfiguration: { infrastructureSubnetId } });
  }

  id(app) {
    return `${this.group}/providers/Microsoft.App/containerApps/${app}`;
  }

  /** Waits for the operation that a reply began, and returns its final status. */
  async finished({ status, headers, body }) {
    if (status >= 300) throw new Error(`ARM answered ${status}: ${JSON.stringify(body)}`);
    for (;;) {
      const operation = (await this.stack.arm("GET", headers["azure-asyncoperation"])).body;
      if (operation.status && operation.status !== "InProgress") return operation;
      await new Promise((resume) => setTimeout(resume, 500));
    }
  }

  async tryDeploy(app, settings = {}) {
    return this.finished(await this.stack.arm("PUT", this.id(app), appBody(this.environment, settings)));
  }

  async deploy(app, settings = {}) {
    const { error } = await this.tryDeploy(app, settings);
    if (error) throw new Error(error.message);
  }

  async get(app, path = "") {
    const { body } = await this.stack.arm("GET", this.id(app) + path);
    return body.value ?? body.properties;
  }

  post(app, path) {
    return this.stack.arm("POST", this.id(app) + path);
  }

  async report(app) {
    return (await this.stack.arm("GET", "/slipway/resources")).body.find(({ id }) => id === this.id(app));
  }

  async pods(app) {
    return (await this.stack.pods(`containerapps/${app}`)).map(({ metadata }) => metadata.name);
  }

  /** Returns the host name of an app, a revision or a label. */
  host(name) {
    return `${name}.${this.name}.westeurope.azurecontainerapps.localhost`;
  }

  /** Sends a request from this machine, and returns the reply's status and body as one line. */
  async ask(name, path = "/", scheme = "http") {
    const url = `${scheme}://${this.host(name)}:${this.stack.settings.ports.ingress}${path}`;
    const { statusCode, body } = await request(url, { dispatcher: this.#dispatcher });
    return `${statusCode} ${(await body.text()).trim()}`;
  }

  /** Keeps `workers` requests open until `enough` holds, and counts each kind of answer. */
  async load(name, workers, enough, path = "/") {
    const answers = {};
    let sent = 0;
    const work = async () => {
      while (!enough(sent)) {
        sent += 1;
        const answer = await this.ask(name, path).catch(String);
        answers[answer] = (answers[answer] ?? 0) + 1;
      }
    };
    await Promise.all(Array.from({ length: workers }, work));
    return answers;
  }

  /** Runs `change` under constant load, and counts the answers. */
  async during(name, change, path = "/") {
    let done = false;
    const load = this.load(name, 2, () => done, path);
    await change().finally(() => (done = true));
    return load;
  }
}

/** Builds a container whose `/cgi-bin/slow` answers with the revision's name after this many seconds. */
export function slowPage(seconds) {
  const script = `#!/bin/sh\nsleep ${seconds}\nprintf "Content-Type: text/plain\\r\\n\\r\\n$CONTAINER_APP_REVISION"`;
  return page(`mkdir /www/cgi-bin; echo '${script}' >/www/cgi-bin/slow; chmod +x /www/cgi-bin/slow`);
}
