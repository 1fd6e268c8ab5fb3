import { expect, test } from "vitest";
import { mapConcurrently } from "../../src/deploy/concurrency.ts";
import { completeSamples } from "../support/complete-samples.ts";
import { directTo } from "../support/direct.ts";
import { localAzure } from "../support/local-azure.ts";

const azure = await localAzure();

const isKept = ({ metadata }) => metadata.annotations?.["serviceoperator.azure.com/reconcile-policy"] !== undefined;

test("each folder of ASO's samples deploys, then needs no change, and is destroyed", async (context) => {
  const counts = await mapConcurrently(await completeSamples(context), async (folder) => {
    const { namespace: subscription, objects, inputs, exported } = folder;
    const direct = directTo({ ...azure, directory: { ...azure.directory, subscription } });
    // Several folders give a server this name, which only one can have.
    const unique = `sample-${subscription.split("-").at(-1)}`;
    const files = JSON.parse(
      JSON.stringify([...inputs, ...exported, ...objects]).replaceAll('"samplepostgresql"', `"${unique}"`),
    );
    const { steps, failures } = await direct.tryDeploy(files);
    expect.soft(failures, subscription).toEqual({});
    const changing = Object.values(await direct.plan(files)).filter(({ action }) => action !== "none");
    expect.soft(changing, subscription).toEqual([]);

    expect.soft(await direct.destroy(files), subscription).toEqual({});
    const groups = (await azure.arm("GET", `/subscriptions/${subscription}/resourcegroups`)).body.value;
    // A group stays if a policy keeps something in it.
    expect.soft(groups.length > 0, subscription).toBe(objects.some(isKept));
    return steps.length;
  });
  const resources = counts.reduce((sum, count) => sum + count);
  await context.annotate(`${resources} resources`);
  expect(resources).toBeGreaterThan(950);
});
