import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { installAz, installBicep, installTerraform } from "../support/client-tools.ts";
import { has, needs } from "../support/prerequisites.ts";
import { cachePrograms, installCrane, notesImage } from "../support/programs.ts";
import { documented, type SealedShell, sealedShell } from "../support/sealed-shell.ts";

const PAGE = "../example-application";
const SLOWLY = { timeout: 150_000, interval: 2000 };
const TEMPLATE = "examples/notes/main.bicep -g notes -p databasePassword=Change-me-1 -p image=notes:1";

describe("the example application", needs("root"), () => {
  let shell: SealedShell;
  const follow = (heading) =>
    shell.run([...documented(PAGE, "Before you start"), ...documented(PAGE, heading)].join(""));
  const proxied = (script) => shell.run(`eval "$(slipway env --proxy)"\n${script}`);
  const appIn = async (namespace) =>
    (await shell.status()).find((it) => /containerapp/i.test(it.kind) && it.namespace === namespace);
  const visit = async (namespace, flags = "") =>
    shell.run(`curl --silent --show-error --fail-with-body --max-time 60 ${flags} ${(await appIn(namespace)).urls[0]}`);

  async function keepsNotes(namespace) {
    expect(await visit(namespace, `--data from-${namespace}`)).toBe(`Hello from the vault\n1. from-${namespace}\n`);
    const report = () => shell.run(`slipway logs job/report -n ${namespace}`);
    await expect.poll(report, SLOWLY).toBe(`Notes so far:\n1. from-${namespace}\n`);
  }

  beforeAll(async () => {
    await cachePrograms("registry", "azurite", "postgresql", "redis");
    const terraform = has("x64") ? [await installTerraform()] : [];
    shell = await sealedShell([...terraform, await installAz(), await installBicep(), await installCrane()]);
    symlinkSync(await notesImage(), join(shell.folder, "notes.tar"));
    await shell.up();
  });
  afterAll(() => shell?.close());

  describe("in Bicep", () => {
    test("is pulled by identity, reads its vault, and writes what its job reads", async () => {
      const [, url] = /^\s*url\W+(https:\S+)/m.exec(await follow("Bicep"));
      expect(await shell.run(`curl --silent --show-error ${url}`)).toBe("Hello from the vault\n");
      await keepsNotes("notes");
    });

    test("has nothing to change, by `plan` and by az's what-if, until a parameter changes", async () => {
      await shell.run(`slipway plan ${TEMPLATE} --detailed-exitcode`);
      const whatIf = async (image) => {
        const parameters = `--parameters databasePassword=Change-me-1 image=${image} --no-pretty-print`;
        const { changes } = JSON.parse(
          await shell.run(`az deployment group what-if -g notes -f examples/notes/main.bicep ${parameters}`),
        );
        return changes.filter((it) => it.changeType !== "NoChange").map((it) => it.resourceId.split("/").at(-2));
      };
      expect([await whatIf("notes:1"), await whatIf("notes:2")]).toEqual([[], ["containerApps", "jobs"]]);
    });

    test("shows az its blobs", async () => {
      const name = (await shell.run("az acr list -g notes --query '[0].name' -o tsv")).trim();
      const blobs = `az storage blob list -c notes --account-name ${name} --query '[].properties.contentLength' -o tsv`;
      expect(await proxied(blobs)).toBe("10\n");
    });

    test("keeps its image, blob and row through a restart of the stack", async () => {
      await shell.run("slipway down");
      await shell.up();
      await expect.poll(() => visit("notes"), SLOWLY).toBe("Hello from the vault\n1. from-notes\n");
    });

    test.for([
      ["7f951dda-4ed3-4680-a7ca-43fe172d538d", /AcrPull/],
      ["4633458b-17de-408a-b874-0445c86b69e6", /Key Vault Secrets User/],
    ])("fails without the role %s, and says so", async ([role, cause]) => {
      const all =
        "/subscriptions/{subscriptionId}/resourceGroups/notes/providers/Microsoft.Authorization/roleAssignments";
      const query = `"value[?ends_with(properties.roleDefinitionId, '${role}')].id"`;
      await shell.run(`id=$(az rest --url '${all}?api-version=2022-04-01' --query ${query} -o tsv)
        az rest --method delete --url "$id?api-version=2022-04-01"
        grep -v ${role} examples/notes/main.bicep | sed "s/'AZURE_CLIENT_ID', value/'WITHOUT', value: '${role}' }, { name: &/" >without.bicep`);
      const failed = await shell.attempt(`slipway deploy ${TEMPLATE.replace(/^\S+/, "without.bicep")}`);
      expect(failed).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
      await shell.run(`slipway deploy ${TEMPLATE}`);
      expect(await visit("notes")).toContain("1. from-notes");
    });

    test("is destroyed, with its servers", async () => {
      await shell.run(`slipway destroy ${TEMPLATE} --yes`);
      expect(await shell.run("az resource list -g notes -o tsv")).toBe("");
      await expect.poll(() => shell.run("kubectl get pods -A -o name")).not.toMatch(/notes|report/);
    });
  });

  test("runs from ASO manifests, under Azure's own host names", async () => {
    await follow("ASO manifests");
    await keepsNotes("default");
    await shell.run("kubectl delete -f examples/notes/aso --timeout=120s");
  });

  test(
    "runs from Terraform, which plans no change for any service, and destroys them",
    needs("x64"),
    async () => {
      cpSync("test/fixtures/more-services.tf", join(shell.folder, "examples/notes/terraform/more.tf"));
      await follow("Terraform");
      await keepsNotes("notes-terraform");
      const terraform = "terraform -chdir=examples/notes/terraform";
      const variables = "-no-color -var image=notes:1 -var database_password=Change-me-1";
      await proxied(`${terraform} plan -detailed-exitcode ${variables} >&2`);
      await proxied(`${terraform} destroy -auto-approve ${variables}`);
      expect(await shell.run("az group exists -n notes-terraform")).toBe("false\n");
    },
    1_200_000,
  );
});
