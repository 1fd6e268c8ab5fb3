import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { allKinds, handWrittenKinds, namesOf } from "../../src/apis/families.ts";
import { crdName } from "../../src/kind/crd.ts";
import { rbacFor } from "../../src/operator/rbac.ts";
import { AZURE_POD_ACCESS } from "../../src/supervisor/azure/pod.ts";

const header = (source) => `# Made from ${source} by: npm run generate\n`;
const patternName = ({ definition }) => `${definition.group}/${definition.kind.toLowerCase()}`;
const lists = (access, indent) =>
  Object.entries(access).flatMap(([place, rules]) => [
    `${indent}${place}:${rules.length > 0 ? "" : " []"}`,
    ...rules.map((rule) => `${indent}  - ${JSON.stringify(rule)}`),
  ]);

test("the chart's roles are those that the code asks for", async () => {
  const kinds = handWrittenKinds.flatMap((kind) => [
    `- crd: ${crdName(kind.definition)}`,
    `  names: ${JSON.stringify([kind.api, ...namesOf(kind)].filter((name) => !kind.onRequest || name.includes(".")))}`,
    ...(kind.onRequest ? ["  onRequest: true"] : []),
    ...(["aso", "crossplane"].includes(kind.api) ? [`  pattern: ${patternName(kind)}`] : []),
    ...lists(rbacFor(kind), "  "),
  ]);
  await expect(`${header("src/operator/rbac.ts")}${kinds.join("\n")}\n`).toMatchFileSnapshot("../../chart/kinds.yaml");
  const pod = `${header("src/supervisor/azure/pod.ts")}${lists(AZURE_POD_ACCESS, "").join("\n")}\n`;
  await expect(pod).toMatchFileSnapshot("../../chart/local-azure.yaml");
});

test("the chart knows the kinds that are served on request, and the rules that they all share", async () => {
  const kinds = allKinds.filter((kind) => !handWrittenKinds.includes(kind));
  const { cluster, watchedNamespaces, ownNamespace } = rbacFor(kinds[0]);
  const [[{ resourceNames, ...crd }, ...wide], [kind, status, ...watched]] = [cluster, watchedNamespaces];
  const text = [
    ...Object.entries({ crd, kind: { verbs: kind.verbs }, status: { verbs: status.verbs } }).map(
      ([name, rule]) => `${name}: ${JSON.stringify(rule)}`,
    ),
    "shared:\n  names: []",
    ...lists({ cluster: wide, watchedNamespaces: watched, ownNamespace }, "  "),
    "plurals:",
    ...kinds.map((one) => `  ${patternName(one)}: ${one.definition.plural}`),
  ];
  const file = "../../chart/kinds-on-request.yaml";
  await expect(`${header("src/operator/rbac.ts")}${text.join("\n")}\n`).toMatchFileSnapshot(file);
});

test("the chart has the package's version", () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(parse(readFileSync("chart/Chart.yaml", "utf8"))).toMatchObject({ version, appVersion: version });
});
