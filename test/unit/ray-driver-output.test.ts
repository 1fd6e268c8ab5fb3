import { expect, test } from "vitest";
import { driverOutput } from "../../src/apis/ray/controllers/driver-output.ts";
import { outputSecret } from "../../src/apis/ray/kinds/job-output.ts";
import { KubeError } from "../../src/kube/client.ts";
import { rayCluster } from "../support/ray.ts";
import { rayJob } from "../support/ray-job.ts";

/**
 * Prints the output of a job that is in the next of `moments` at each read, and is then deleted. A moment has the
 * job's phase, its cluster, the output that the head gives, and the output that was saved last.
 */
async function printed(follow, ...moments) {
  let [job, live, saved] = [];
  const objects = {
    RayJob() {
      if (moments.length === 0) return undefined;
      const [jobDeploymentStatus, rayClusterName, ...outputs] = moments.shift();
      [live, saved] = outputs;
      const slipway = { outputSecret: saved && `output-${saved.length}` };
      job = {
        ...rayJob("a", {}, { uid: "uid" }),
        status: { jobDeploymentStatus, rayClusterName, jobId: "id", slipway },
      };
      return job;
    },
    RayCluster: (name) => rayCluster(name),
    Secret: (name) => outputSecret(job, name, saved),
  };
  const kube = {
    get: async ({ kind }, { name }) => objects[kind](name),
    list: async () => [{ metadata: { namespace: "default", name: "head" } }],
    async text(path) {
      expect(path).toBe("/api/v1/namespaces/default/pods/head:8265/proxy/api/jobs/id/logs");
      if (live === undefined) throw new KubeError(503, "No answer.");
      return JSON.stringify({ logs: live });
    },
  };
  let text = "";
  for await (const part of driverOutput(kube, { kind: "RayJob", name: "a" }, follow, 0)) text += part;
  return text;
}

test("following prints each line once, through a silent head and the deletion of the cluster", async () => {
  const text = await printed(
    true,
    ["Initializing", "a-1"],
    ["Running", "a-1", "1\n"],
    ["Running", "a-1"],
    ["Running", "a-1", "1\n2\n"],
    ["Complete", "a-1", undefined, "1\n2\n3\n"],
  );
  expect(text).toBe("1\n2\n3\n");
});

test("following prints the error that ended an attempt, and all of a retry that begins as it did", async () => {
  const first = "start\nerror\n";
  const text = await printed(
    true,
    ["Running", "a-1", "start\n"],
    ["Initializing", "a-2", undefined, first],
    ["Running", "a-2", "start\n", first],
    ["Complete", "a-2", "start\nsuccess\n", "start\nsuccess\n"],
  );
  expect(text).toBe(`${first}start\nsuccess\n`);
});

test("following an output that is longer than what is saved leaves no gap", async () => {
  const long = Array.from({ length: 40_000 }, (_, index) => `line ${index}\n`).join("");
  const text = await printed(true, ["Running", "a-1", long], ["Failed", "a-1", undefined, `${long}error\n`]);
  expect(text === `${long}error\n`).toBe(true);
});

test("without following, the head's output is preferred, and the lack of any is an error", async () => {
  expect(await printed(false, ["Running", "a-2", "new\n", "old\n"])).toBe("new\n");
  await expect(printed(false, ["Failed", "a-1"])).rejects.toThrow("none was saved");
  await expect(printed(true, ["Initializing", "a-1"])).rejects.toThrow("has been deleted");
});
