import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { maskerOf } from "../../src/arm/secrets.ts";
import { typeNamed } from "../../src/arm/types/catalogue.ts";
import { budgetOf } from "../../src/console/page/budget.ts";
import { MOST_LINES, parseLine, patternFor, withLines } from "../../src/console/page/log-lines.ts";
import { outlineOf } from "../../src/console/page/outline.ts";
import { fieldsOf } from "../../src/console/server/fields.ts";
import { masked } from "../../src/console/server/masking.ts";
import { rolloutOf } from "../../src/console/server/rollout.ts";
import { secretValuesOf } from "../../src/kube/pod-secrets.ts";

const { shape } = typeNamed("Microsoft.ContainerInstance/containerGroups");

describe("masking", () => {
  test.each([
    ["a write-only field", { environmentVariables: [{ name: "X", secureValue: "hunter22" }] }],
    ["a variable with a secret's name", { env: [{ name: "DB_PASSWORD", value: "hunter22" }] }],
    ["a connection string", { value: "Server=db;User=me;Password=hunter22;Port=1" }],
    ["a URL", { value: "postgres://me:hunter22@db/orders" }],
    ["a flag", { command: ["serve", "--api-token=hunter22"] }],
    ["a Serve config", { serveConfigV2: "env_vars:\n  HF_TOKEN: hunter22\n" }],
  ])("hides a secret in %s", (_, value) => {
    const shown = JSON.stringify(masked(value, shape));
    expect([shown.includes("hunter22"), shown.includes("***")]).toEqual([false, true]);
  });

  test("hides a known value wherever it is, and leaves the name of a Secret", () => {
    const value = { note: "say hunter22", environmentVariables: [{ secureValue: { name: "db", key: "main" } }] };
    expect(masked(value, shape, ["hunter22"])).toEqual({ ...value, note: "say ***" });
  });

  test.each([
    ["as it is", 'p@ss "w/rd"', 'p@ss "w/rd"'],
    ["in JSON", 'p@ss "w/rd"', 'p@ss \\"w/rd\\"'],
    ["in a URL", "p@ss w/rd", "p%40ss%20w%2Frd"],
    ["in a form", "p@ss w/rd", "p%40ss+w%2Frd"],
    ["in base64", "hunter22", "aHVudGVyMjI="],
    ["that Azure was given in base64", "aHVudGVyMjI=", "hunter22"],
    ["that was saved with a line ending", "hunter22\r\n", "hunter22"],
    ["of several lines", "first line\r\nsecond line\r\n", "second line"],
  ])("hides a secret in a log: %s", (_, secret, printed) => {
    expect(maskerOf([secret, "using"])(`using ${printed} now`)).toBe("using *** now");
  });

  test("knows what a pod takes from Secrets in any way, and skips a Secret that is missing", async () => {
    const encoded = (text) => Buffer.from(text).toString("base64");
    const get = async (name) => {
      if (name === "missing") return undefined;
      return { data: { a: encoded(`${name} a`), b: encoded(`${name} b`) } };
    };
    const spec = {
      initContainers: [{ env: [{ name: "A", valueFrom: { secretKeyRef: { name: "variable", key: "a" } } }] }],
      containers: [{ envFrom: [{ secretRef: { name: "all" } }, { secretRef: { name: "missing" } }] }],
      volumes: [
        { name: "one", secret: { secretName: "volume" } },
        { name: "two", projected: { sources: [{ secret: { name: "part" } }, { configMap: { name: "plain" } }] } },
      ],
    };
    expect((await secretValuesOf(spec, get)).join()).toBe("variable a,all a,all b,volume a,volume b,part a,part b");
  });
});

test("only what the plan would change is a difference, though Azure may spell a value in its own way", () => {
  const wanted = { location: "West Europe", tags: { team: "blue", tier: "web" } };
  const actual = { location: "westeurope", tags: { team: "red", tier: "web", theirs: "kept" } };
  const fields = fieldsOf(shape, { wanted, actual }, ["tags.team"]);
  expect(fields.map(({ path }) => path)).toEqual(["location", "tags.team", "tags.tier", "tags.theirs"]);
  expect(fields.filter(({ differs }) => differs)).toEqual([
    { path: "tags.team", wanted: '"blue"', actual: '"red"', differs: true },
  ]);
});

test("the outline has each match once, below its owner", () => {
  const forest = fc.array(fc.record({ above: fc.nat(), state: fc.constantFrom("ready", "failing") }));
  const property = fc.property(forest, (drafts) => {
    const all = drafts.map(({ above, state }, index) => {
      const owner = above % (index + 1) === index ? undefined : `/${above % (index + 1)}`;
      return { path: `/${index}`, name: String(index), kind: "Thing", state, owner };
    });
    const lines = outlineOf(new Map(all.map((each) => [each.path, each])), { state: "failing" }, new Set());
    const matching = lines.filter(({ matches }) => matches).map(({ resource }) => resource.path);
    expect(matching.sort()).toEqual(all.flatMap(({ path, state }) => (state === "failing" ? path : [])).sort());
    for (const [index, { depth, resource }] of lines.entries())
      expect(lines.slice(0, index).findLast((line) => line.depth < depth)?.resource.path).toBe(resource.owner);
  });
  fc.assert(property, { seed: 1 });
});

test("the plot of the budget refills at ARM's ten writes a second", () => {
  const call = { time: "2030-01-01T00:00:00Z", method: "PUT", path: "/subscriptions/a", status: 200, remaining: 0 };
  const { series } = budgetOf([call], Date.parse(call.time) + 3000);
  expect(Object.fromEntries(series.map(({ label, values }) => [label, values.slice(-5)]))).toEqual({
    reads: [250, 250, 250, 250, 250],
    writes: [200, 0, 10, 20, 30],
    deletes: [200, 200, 200, 200, 200],
  });
});

describe("a log's lines", () => {
  test("lose their colours, and keep their tabs", () => {
    const time = "2030-01-01T00:00:00.000000001Z";
    expect(parseLine(`web/main\t${time} \x1b[31ma\tb\x1b[0m\r`)).toEqual({ source: "web/main", time, text: "a\tb" });
  });

  test("are put in the order of their times, and only the newest are kept", () => {
    const at = (...times) => times.map((time) => ({ source: "", time, text: "" }));
    expect(withLines(at("1", "3"), at("2"))).toEqual(at("1", "2", "3"));
    const full = withLines(Array(MOST_LINES).fill(at("1")[0]), at("2"));
    expect([full.length, full.at(-1).time]).toEqual([MOST_LINES, "2"]);
  });

  test("are searched for the text itself, and not for a pattern", () => {
    expect("a.*( A.*( ab".split(patternFor("a.*("))).toEqual(["", "a.*(", " ", "A.*(", " ab"]);
  });
});

test.each([
  [{}, "Start the new cluster", [100, 0]],
  [{ applicationStatuses: { app: { status: "DEPLOYING" } } }, "Deploy the applications", [100, 0]],
  [{ applicationStatuses: { app: { status: "DEPLOYING" } }, trafficRoutedPercent: 25 }, "Move the traffic", [75, 25]],
])("a Ray upgrade whose new cluster has %j is at the step %s", (pending, step, traffic) => {
  const pendingServiceStatus = { rayClusterName: "new", ...pending };
  const status = { activeServiceStatus: { rayClusterName: "old" }, pendingServiceStatus };
  const { steps, clusters } = rolloutOf({ metadata: {}, status });
  expect(steps.find(({ progress }) => progress === "current").title).toBe(step);
  expect(clusters.map((cluster) => cluster.traffic)).toEqual(traffic);
});
