// Creates a container app in an existing resource group, changes it, and prints its revisions.
import { argv, stdout } from "node:process";
import { ContainerAppsAPIClient } from "@azure/arm-appcontainers";
import { connect } from "./sign-in.mjs";

const [group, location] = [argv[2], "westeurope"];
const { managedEnvironments, containerApps, containerAppsRevisions } = connect(ContainerAppsAPIClient);

const template = (revisionSuffix) => ({
  revisionSuffix,
  scale: { minReplicas: 1 },
  containers: [
    {
      name: "web",
      image: "slipway.local/busybox",
      command: ["sh", "-c", `echo "$WORD, ${revisionSuffix}" > /tmp/index.html && exec httpd -f -h /tmp`],
      env: [{ name: "WORD", secretRef: "word" }],
    },
  ],
});

const environment = await managedEnvironments.beginCreateOrUpdateAndWait(group, "sdk", { location });
await containerApps.beginCreateOrUpdateAndWait(group, "shop", {
  location,
  environmentId: environment.id,
  configuration: {
    secrets: [{ name: "word", value: "Hello from the SDK" }],
    ingress: { external: true, allowInsecure: true, targetPort: 80 },
  },
  template: template("one"),
});
await containerApps.beginUpdateAndWait(group, "shop", { location, template: template("two") });

for await (const { name } of containerAppsRevisions.listRevisions(group, "shop")) stdout.write(`${name}\n`);
