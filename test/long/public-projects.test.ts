import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { ownStack } from "../support/own-stack.ts";
import { needs, PEERS, PROJECTS } from "../support/prerequisites.ts";
import { CLI, exec } from "../support/stack.ts";

/** A project that its own instructions prepare for has the parameters, and the `existing` resource, that they ask for. */
const PREPARED = {
  "aca-dotnet-workshop": {
    existing: "Microsoft.ContainerRegistry/registries/workshop",
    parameters: `containerRegistryName=workshop backendProcessorServiceImage=r.example/a backendApiServiceImage=r.example/b
      frontendWebAppServiceImage=r.example/c`,
  },
  "container-apps-jobs": { parameters: "prefix=demo" },
  "container-apps-store-api-microservice": {
    parameters: `nodeImage=r.example/a pythonImage=r.example/b goImage=r.example/c containerRegistry=r.example
      containerRegistryUsername=me containerRegistryPassword=open-sesame`,
  },
  "containerapps-blue-green": {
    existing: "Microsoft.App/managedEnvironments/stage",
    parameters: "appName=shop containerAppsEnvironmentName=stage blueCommitId=fb699ef",
  },
  "cosmos-db-nosql-nodejs-quickstart": { parameters: "environmentName=cosmos location=eastus2" },
};

const OTHERS =
  `Orleans-Cluster-on-Azure-Container-Apps azure-django-postgres-flexible-aca azure-flask-cosmos-mongodb-aca
  azure-search-openai-demo-csharp azure-search-openai-javascript bindings-dapr-nodejs-cron-postgres containerapps-dapralbums
  contoso-chat contoso-real-estate dotNET-FrontEnd-to-BackEnd-on-Azure-Container-Apps
  dotNET-FrontEnd-to-BackEnd-with-DAPR-on-Azure-Container-Apps get-started-with-ai-chat hello-azd java-microservices-aca-lab
  mcp-container-ts openai-chat-app-quickstart pubsub-dapr-nodejs-servicebus rag-postgres-openai-python reddog-containerapps
  svc-invoke-dapr-nodejs todo-java-mongo-aca todo-nodejs-mongo-aca todo-python-mongo-aca`.split(/\s+/);

/** azd asks its user for these. */
const VARIABLES = Object.fromEntries([
  ...["AZURE_LOCATION", "AZURE_OPENAI_LOCATION", "AZURE_OPENAI_RESOURCE_LOCATION"].map((name) => [name, "eastus2"]),
  ..."OPENAI_API_KEY JWT_AUDIENCE JWT_ISSUER JWT_EXPIRY JWT_SECRET JWT_TOKEN".split(" ").map((name) => [name, "value"]),
]);

describe("a public project", needs("projects"), () => {
  const stack = ownStack("--no-cluster", "--no-limits");
  let count = 0;

  async function deploy(project) {
    const [name, { existing, parameters = "" } = {}] = [`dev${++count}`, PREPARED[project]];
    const folder = join(PEERS, PROJECTS, project);
    const template = join(
      folder,
      readdirSync(folder, { recursive: true }).find((path) => path.endsWith("main.compiled.json")),
    );
    const file = join(dirname(template), "main.parameters.json");
    const toGroup = !JSON.parse(readFileSync(template, "utf8")).$schema.includes("subscription");
    if (existing) {
      await stack.arm("PUT", stack.idOf(name), { location: "eastus2" });
      const body = {
        location: "eastus2",
        properties: {},
        ...(/registries/.test(existing) && { sku: { name: "Basic" } }),
      };
      expect((await stack.arm("PUT", `${stack.idOf(name)}/providers/${existing}`, body)).status).toBeLessThan(300);
    }
    const flags = [
      ...(existsSync(file) ? ["--parameters", file] : []),
      ...(toGroup ? ["-g", name] : []),
      ...(parameters.match(/\S+/g) ?? []).flatMap((parameter) => ["-p", parameter]),
    ];
    const env = { ...(await stack.env()), ...VARIABLES, SLIPWAY_HOME: stack.home, AZURE_ENV_NAME: name };
    return exec(process.execPath, [CLI, "deploy", template, "--location", "eastus2", ...flags], { env });
  }

  test.for([...Object.keys(PREPARED), ...OTHERS])(
    "%s deploys unchanged, and makes something of Container Apps",
    async (project) => {
      const workloads = async () =>
        JSON.parse(await stack.slipway("status", "--json")).filter(({ kind }) =>
          /containerapp|job|environment/i.test(kind),
        );
      const before = (await workloads()).length;
      const { code, stderr } = await deploy(project);
      expect(code, stderr).toBe(0);
      expect((await workloads()).length).toBeGreaterThan(before);
    },
  );

  test("azure-fastapi-postgres-addon-aca is refused for its add-on, which is an app with no containers", async () => {
    expect(await deploy("azure-fastapi-postgres-addon-aca")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/container/),
    });
  });
});
