import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import { endpointSuffixes } from "../../local-azure/providers/shared/host-names.ts";
import { findProgram, run } from "../../local-cluster/command.ts";
import { armEndpoint, type Home, type HomeSettings } from "../home.ts";
import { runningOptions } from "../launch.ts";
import { DEFAULT_OPTIONS } from "../options.ts";
import { noProxyVariables } from "./proxies.ts";
import { azEnvironment } from "./variables.ts";

const CLOUD = "slipway";

/** Signs az in to the local Azure, in the home's own profile. Running it again does no harm. */
export async function signInAz(
  home: Home,
  settings: HomeSettings,
  userEnv: NodeJS.ProcessEnv,
  report: (step: string) => void,
): Promise<void> {
  const path = userEnv.PATH ?? "";
  const program = findProgram("az", path);
  if (!program) throw new Error("az is not on PATH. Install the Azure CLI, and run this again.");
  // AZURE_CLOUD_NAME would override the profile, and send the secret to that cloud.
  const env = {
    ...userEnv,
    ...azEnvironment(home),
    ...noProxyVariables(userEnv, ["127.0.0.1"]),
    AZURE_CLOUD_NAME: undefined,
    AZURE_CORE_COLLECT_TELEMETRY: "0",
  };
  const az = (args: string[], input = ""): Promise<string> =>
    run([program, ...args, "--only-show-errors"], { env, input: Readable.from([input]) });
  await mkdir(home.azProfile, { recursive: true, mode: 0o700 });

  report("Registering the local Azure with az");
  const clouds = await readFile(join(home.azProfile, "clouds.config"), "utf8").catch(() => "");
  const { domain } = (await runningOptions(home)) ?? DEFAULT_OPTIONS;
  const { acrLoginServer, keyVaultDns, storage } = endpointSuffixes({ domain, ingressPort: settings.ports.ingress });
  const cloud = {
    // `az role assignment` needs an address for Microsoft Graph, and does without principals' names if it is refused there.
    endpoints: { resourceManager: armEndpoint(settings), microsoftGraphResourceId: armEndpoint(settings) },
    suffixes: {
      acrLoginServerEndpoint: `.${acrLoginServer}`,
      keyvaultDns: `.${keyVaultDns}`,
      storageEndpoint: storage,
    },
  };
  const verb = clouds.includes(`[${CLOUD}]`) ? "update" : "register";
  await az(["cloud", verb, "--name", CLOUD, "--cloud-config", JSON.stringify(cloud)]);
  await az([
    ...["config", "set", `cloud.name=${CLOUD}`],
    // The new profile does not inherit the user's choice to turn telemetry off.
    "core.collect_telemetry=false",
    // Without this, az downloads its own Bicep into each profile.
    ...(findProgram("bicep", path) ? ["bicep.use_binary_from_path=true"] : []),
  ]);

  report("Signing in");
  const { clientId, clientSecret, tenant } = settings.directory;
  // `@-` reads standard input, which keeps the secret out of the list of processes and out of errors.
  await az(
    ["login", "--service-principal", "--tenant", tenant, "--username", clientId, "--password", "@-"],
    clientSecret,
  );
}
