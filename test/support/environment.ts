import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { selectKinds } from "../../src/apis/families.ts";
import { grant } from "../../src/kube/api/rbac.ts";
import { KubeClient } from "../../src/kube/client.ts";
import { connectionOf } from "../../src/kube/credentials.ts";
import { until } from "../../src/kube/until.ts";
import type { Argv } from "../../src/local-cluster/command.ts";
import { type ComponentContext, startComponents } from "../../src/local-cluster/components.ts";
import { controllerManager, isServing, scheduler, startApiServer } from "../../src/local-cluster/control-plane.ts";
import { type ClusterSettings, GUEST_NETWORK } from "../../src/local-cluster/layout.ts";
import { type NamespaceHandle, onNodeNetwork, openNamespaces } from "../../src/local-cluster/namespaces.ts";
import { router } from "../../src/local-cluster/network.ts";
import { setUpMachine } from "../../src/local-cluster/node-setup.ts";
import { ADMINISTRATOR, ClusterPki } from "../../src/local-cluster/pki.ts";
import { ensureTools } from "../../src/local-cluster/tools.ts";
import { clusterWideRules } from "../../src/operator/rbac.ts";
import { prepareAzureTls } from "../../src/supervisor/azure/tls.ts";
import { installSlipway } from "../../src/supervisor/cluster/install.ts";
import { SupervisedSandbox } from "../../src/supervisor/cluster/sandbox.ts";
import { azureEnvironment } from "../../src/supervisor/environment/variables.ts";
import { freePorts, Home, type HomeSettings } from "../../src/supervisor/home.ts";
import { DEFAULT_OPTIONS } from "../../src/supervisor/options.ts";
import { relayTcp } from "../../src/supervisor/ports/relay.ts";
import { ProcessManager } from "../../src/supervisor/processes/process-manager.ts";
import { CLI, Stack } from "./stack.ts";
import type { Teardown } from "./teardown.ts";

export interface Program {
  pid: number;
  /** Sends SIGTERM or another signal, and waits for the program's end. Resolves false if it had already ended. */
  stop(signal?: NodeJS.Signals): Promise<boolean>;
}

export interface EnvironmentOptions {
  /** Receives the steps that stop the environment and delete its folder. */
  teardown: Teardown;
  progress?(step: string): void;
  /**
   * Where the operator and the local Azure run. On the host's network, which is the default, they can reach a test's
   * own servers and a debugger can reach them. On the API server's network no relay adds to a measured time.
   */
  network?: "host" | "private";
  /** Whether to install Slipway's CRDs, roles and default ProviderConfigs. The default is true. */
  install?: boolean;
}

interface Internals {
  home: Home;
  settings: HomeSettings;
  node: NamespaceHandle;
  sandbox: SupervisedSandbox;
  context: ComponentContext;
  options: EnvironmentOptions;
}

export const OPERATOR_ACCOUNT = { namespace: "default", name: "operator" };
const OPERATOR_USER = `system:serviceaccount:${OPERATOR_ACCOUNT.namespace}:${OPERATOR_ACCOUNT.name}`;
const LEASE_RULE = { apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["get", "create", "patch"] };
const SLIPWAY: Argv = [process.execPath, CLI];
const silent = pino({ enabled: false });

/**
 * A new etcd and API server, like controller-runtime's envtest.Environment, for tests and benchmarks. It has no node,
 * so no pod runs. It has no scheduler, controller, operator or local Azure until the caller starts one.
 */
export class Environment {
  private constructor(
    /** The environment's home. Commands that need a supervisor, such as `up` and `status`, do not work on it. */
    readonly stack: Stack,
    readonly admin: KubeClient,
    readonly pki: ClusterPki,
    /** The host reaches this port of the private network too, so an operator there can serve its metrics on it. */
    readonly metricsPort: number,
    private readonly internals: Internals,
  ) {}

  static async start(
    options: EnvironmentOptions,
    stack = new Stack(join(options.teardown.folder(), "home")),
  ): Promise<Environment> {
    const { teardown, progress = () => {}, network = "host", install = true } = options;
    const home = new Home({ ...process.env, SLIPWAY_HOME: stack.home });
    const settings = await home.ensureSettings();
    await prepareAzureTls(home, "localhost");
    const tools = await ensureTools(home.cache, process.env, progress);
    const { node, close } = await openNamespaces(join(home.cluster, "lock"), tools.path);
    const sandbox = new SupervisedSandbox(node, new ProcessManager(home, silent), { self: SLIPWAY, egressEnv: {} });
    teardown.add(() => sandbox.processes.stop(close));

    const cluster: ClusterSettings = {
      folder: home.cluster,
      network: GUEST_NETWORK,
      guest: true,
      apiPort: settings.ports.api,
      offline: true,
      allowPrivileged: false,
      domain: "localhost",
      hostsFile: join(home.cluster, "hosts"),
    };
    const pki = await ClusterPki.open(cluster);
    await pki.writeKubeconfig(home.kubeconfig, ADMINISTRATOR);
    await pki.writeKubeconfig(pki.file("operator.kubeconfig"), { name: OPERATOR_USER });
    await setUpMachine(node, { name: "envtest", folder: home.cluster }, router(cluster, tools.path));
    const context = { settings: cluster, pki, tools };
    await startApiServer(sandbox, context);

    const sockets = sandbox.openSockets();
    const [{ api, arm }, metricsPort] = [settings.ports, await freePorts(1)];
    for (const port of network === "host" ? [api] : [api, arm, metricsPort]) {
      const relay = await relayTcp("127.0.0.1", port, () => ({ host: "127.0.0.1", port }), sockets);
      teardown.add(() => relay.close());
    }
    const admin = new KubeClient(connectionOf(await pki.credentials(ADMINISTRATOR)), "envtest");
    teardown.add(() => admin.close());
    await until("the API server", () => isServing(admin));
    const environment = new Environment(stack, admin, pki, metricsPort, {
      home,
      settings,
      node,
      sandbox,
      context,
      options,
    });
    if (install) await environment.install();
    return environment;
  }

  /** Installs the CRDs and the role that an operator with this `--apis` needs. */
  async install(apis?: string[]): Promise<void> {
    await installSlipway(this.admin, this.internals.settings.directory, { ...DEFAULT_OPTIONS, apis });
    const rules = [...clusterWideRules(selectKinds(apis)), LEASE_RULE];
    for (const manifest of grant(OPERATOR_USER, rules)) await this.admin.apply(manifest);
  }

  /** Runs kube-controller-manager with only the named controllers. */
  startControllers(...names: string[]): Promise<void> {
    const component = controllerManager(this.internals.context);
    const argv: Argv = [...component.argv, `--controllers=${names.join()}`];
    return startComponents(this.internals.sandbox, [{ ...component, argv }]);
  }

  startScheduler(): Promise<void> {
    return startComponents(this.internals.sandbox, [scheduler(this.internals.context)]);
  }

  /** Returns a command with which `run` puts `argv` on the API server's network, which has only loopback. */
  onPrivateNetwork(argv: Argv): Argv {
    return this.internals.options.network === "private" ? argv : onNodeNetwork(this.internals.node, argv);
  }

  /** Runs a program with `logs/NAME.log` as its log, and waits until it has written `readyText` there. */
  async run(name: string, argv: Argv, readyText: string, env: NodeJS.ProcessEnv = {}): Promise<Program> {
    const { home, node, options } = this.internals;
    const log = home.logFile(name);
    const output = openSync(log, "a");
    const offset = statSync(log).size;
    // The kernel kills the program if this process ends before its teardown has run.
    const tied: Argv = ["setpriv", "--pdeathsig", "KILL", ...argv];
    const [program, ...args] = options.network === "private" ? onNodeNetwork(node, tied) : tied;
    const child = spawn(program, args, { env: { PATH: node.path, ...env }, stdio: ["ignore", output, output] });
    closeSync(output);
    const exited = once(child, "exit");
    const stop = async (signal?: NodeJS.Signals): Promise<boolean> => child.kill(signal) && Boolean(await exited);
    options.teardown.add(() => stop("SIGKILL"));
    const written = (): string => String(readFileSync(log).subarray(offset));
    const isReady = (): boolean => written().includes(readyText);
    await until(`"${readyText}" in ${log}`, async () => isReady() || child.exitCode !== null);
    if (!child.pid || !isReady()) throw new Error(`${argv.join(" ")} ended:\n${written()}`);
    return { pid: child.pid, stop };
  }

  /** Starts a local Azure that keeps records and runs nothing. */
  startAzure(...flags: string[]): Promise<Program> {
    const env = { SLIPWAY_HOME: this.stack.home };
    return this.run("local-azure", [...SLIPWAY, "azure", "serve", ...flags], "The local Azure is at", env);
  }

  /**
   * Starts the operator with its own role and the local Azure's credential, unless `env` gives others.
   * `launcher` is a command that ends by executing its arguments.
   */
  startOperator(flags: string[], env: NodeJS.ProcessEnv = {}, launcher: string[] = []): Promise<Program> {
    const { home, settings } = this.internals;
    return this.run("operator", ["env", ...launcher, ...SLIPWAY, "operator", ...flags], '"Reconciling"', {
      KUBECONFIG: this.pki.file("operator.kubeconfig"),
      ...azureEnvironment(home, settings),
      ...env,
    });
  }
}
