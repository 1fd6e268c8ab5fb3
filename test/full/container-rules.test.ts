import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { formatId, nameOf, parentId, parseId } from "../../src/arm/id.ts";
import { readBody } from "../../src/arm/read-body.ts";
import { typeNamed } from "../../src/arm/types/catalogue.ts";
import { check } from "../../src/manifests/check.ts";
import { APP_RULES, LOCAL_APP_RULES } from "../support/container-rules/apps.ts";
import { ENVIRONMENT_RULES } from "../support/container-rules/environments.ts";
import { GROUP_RULES, LOCAL_GROUP_RULES } from "../support/container-rules/groups.ts";
import { JOB_RULES } from "../support/container-rules/jobs.ts";
import { app, environment } from "../support/crossplane.ts";
import { localAzure } from "../support/local-azure.ts";
import { containerGroup } from "../support/manifests.ts";
import { recordings } from "../support/recordings.ts";
import { recorded } from "../support/reference.ts";

const azure = await localAzure();
const PAGES = {
  "container-apps": { ...APP_RULES, ...ENVIRONMENT_RULES, ...JOB_RULES, ...LOCAL_APP_RULES },
  "container-groups": { ...GROUP_RULES, ...LOCAL_GROUP_RULES },
};
const rulesIn = (...sections) => sections.flatMap((each) => Object.values(each).flat());
const codeOf = (rule) => rule.code.replace(" ✓", "");
const apiVersion = (id) => typeNamed(parseId(id).type).apiVersions.at(-1);
let groups = 0;

function inNewGroup(writes) {
  return JSON.parse(JSON.stringify(writes).replaceAll("GROUP", `rules${++groups}`));
}

/** Returns the code with which the local Azure refuses the last write. It must accept those before. */
async function localVerdict(writes) {
  const made = inNewGroup(writes);
  for (const name of new Set(made.map(([id]) => parseId(id).resourceGroup))) await azure.group(name);
  for (const [id, body] of made.slice(0, -1)) await azure.put(id, body);
  return (await azure.arm("PUT", ...made.at(-1))).body.error?.code;
}

async function errorsIn(objects) {
  const { findings } = await check([
    { file: "a.json", bytes: Buffer.from(objects.map((each) => JSON.stringify(each)).join("\n---\n")) },
  ]);
  return findings.filter(({ severity }) => severity === "error");
}

const codesIn = (errors) => errors.map(({ message }) => /\((\w+)\)$/.exec(message)?.[1] ?? message);

/** Returns the codes that `check` finds in the writes, as manifests. */
async function checkVerdict(writes) {
  const manifests = inNewGroup(writes).map(([text, { location, identity, ...body }], index) => {
    const id = parseId(text);
    const spec = {
      type: `${id.type}@${apiVersion(text)}`,
      name: nameOf(id),
      parentId: formatId(parentId(id)),
      location,
      body: { identity, ...body },
    };
    return { apiVersion: "azure.slipway.dev/v1alpha1", kind: "ArmResource", metadata: { name: `r${index}` }, spec };
  });
  return codesIn(await errorsIn(manifests));
}

test.for(
  rulesIn(APP_RULES, ENVIRONMENT_RULES, JOB_RULES, GROUP_RULES).map((rule) => [
    rule.field,
    rule.text,
    rule.source,
    rule,
  ]),
)("check and the local Azure agree on %s: %s (%s)", async ([, , , rule]) => {
  const verdicts = (cases) =>
    Promise.all(cases.map(async (writes) => [await localVerdict(writes), await checkVerdict(writes)]));
  expect(await verdicts(rule.refused)).toEqual(
    rule.refused.map(() => [codeOf(rule), expect.arrayContaining([codeOf(rule)])]),
  );
  expect(await verdicts(rule.accepted)).toEqual(rule.accepted.map(() => [undefined, []]));
});

test.for(rulesIn(LOCAL_APP_RULES, LOCAL_GROUP_RULES).map((rule) => [rule.field, rule.text, rule.source, rule]))(
  "the local Azure judges %s: %s (%s)",
  async ([, , , rule]) => {
    expect(await Promise.all(rule.refused.map(localVerdict))).toEqual(rule.refused.map(() => codeOf(rule)));
    expect(await Promise.all(rule.accepted.map(localVerdict))).toEqual(rule.accepted.map(() => undefined));
  },
);

test("no write that real Azure accepted is refused, among the resources of its recording", (context) => {
  const tapes = [
    ...recordings(context).map(({ exchanges }) => exchanges),
    ...["container-app", "container-group", "managed-environment"].map((name) => recorded(context, name)),
  ];
  const judged = tapes.flatMap((exchanges) => {
    const stored = new Map();
    const resources = {
      get: (id) => stored.get(id.toLowerCase())?.body,
      list: (_scope, type) => [...stored.values()].filter((each) => each.type === type),
    };
    return exchanges.flatMap(({ method, url, status, requestBody }) => {
      const path = new URL(url).pathname;
      const ours =
        /\/Microsoft\.(App\/(containerApps|jobs|managedEnvironments)|ContainerInstance\/containerGroups)\/[^/]+$/i;
      if (method !== "PUT" || status >= 300 || !ours.test(path)) return [];
      const type = typeNamed(parseId(path).type);
      const { body } = readBody(type, requestBody);
      const errors = type.validate(body, parseId(path), { previous: resources.get(path), resources });
      stored.set(path.toLowerCase(), { id: path, type: type.name, body });
      return [{ type: type.name, errors }];
    });
  });
  expect(new Set(judged.map(({ type }) => type)).size).toBe(4);
  expect(judged.flatMap(({ errors }) => errors)).toEqual([]);
});

describe("check", () => {
  const placed = { resourceGroupName: "team" };
  const ingress = {
    externalEnabled: true,
    transport: "tcp",
    targetPort: 7000,
    trafficWeight: [{ latestRevision: true, percentage: 100 }],
  };

  test("judges Crossplane's app by the environment that it refers to", async () => {
    const tcp = app("db", { ...placed, containerAppEnvironmentIdRef: { name: "env" }, ingress });
    expect(codesIn(await errorsIn([environment("env", placed), tcp]))).toEqual(["ContainerAppTcpRequiresVnet"]);
    const joined = environment("env", {
      ...placed,
      zoneRedundancyEnabled: true,
      infrastructureSubnetIdRef: { name: "apps" },
    });
    expect(await errorsIn([joined, tcp])).toEqual([]);
  });

  test("does not take two objects that the files lack for the same one", async () => {
    const selector = (tier) => ({ matchLabels: { tier } });
    const objects = ["one", "two"].flatMap((name) => [
      app(name, { ...placed, containerAppEnvironmentIdSelector: selector(name), ingress }),
      environment(name, { ...placed, infrastructureSubnetIdSelector: selector(name) }),
    ]);
    expect(await errorsIn(objects)).toEqual([]);
  });

  test("judges ASO's container group by the subnet that it refers to", async () => {
    const network = (kind, name, spec) => ({
      apiVersion: "network.azure.com/v1api20240301",
      kind,
      metadata: { name },
      spec,
    });
    const objects = (delegations) => [
      network("VirtualNetwork", "net", {
        owner: { name: "team" },
        location: "westeurope",
        addressSpace: { addressPrefixes: ["10.0.0.0/16"] },
      }),
      network("VirtualNetworksSubnet", "jobs", { owner: { name: "net" }, addressPrefix: "10.0.0.0/24", delegations }),
      containerGroup("job", "team", {
        subnetIds: [{ reference: { group: "network.azure.com", kind: "VirtualNetworksSubnet", name: "jobs" } }],
      }),
    ];
    expect(codesIn(await errorsIn(objects(undefined)))).toEqual(["SubnetMissingRequiredDelegation"]);
    expect(
      await errorsIn(objects([{ name: "aci", serviceName: "Microsoft.ContainerInstance/containerGroups" }])),
    ).toEqual([]);
  });
});

describe("the manual", () => {
  const read = (page) => readFileSync(`docs/rules/${page}.md`, "utf8");

  test.for(Object.entries(PAGES))("lists in %s exactly the rules that are tested", ([page, sections]) => {
    const shown = read(page)
      .split(/^## /m)
      .map((section) => [section.split("\n")[0], section.replace(/ +/g, " ").match(/^\| `.*/gm)])
      .filter(([title, rows]) => rows && !title.startsWith("Accepted here"));
    const row = ({ field, text, code }) => `| \`${field}\` | ${text} | ${code.replace(/\w+/, "`$&`")} |`;
    expect(shown).toEqual(Object.entries(sections).map(([title, rules]) => [title, rules.map(row)]));
  });

  test("has every code that a rule can give", () => {
    const files = readdirSync("src/arm/types", { recursive: true }).filter((path) =>
      /^(container-(app|group)\/.*rules|environment-.*)\.ts$/.test(path),
    );
    const source = files.map((path) => readFileSync(`src/arm/types/${path}`, "utf8")).join("");
    const codes = [...source.matchAll(/"([A-Z][A-Za-z]{12,})"/g)].map(([, code]) => code);
    const listed = rulesIn(...Object.values(PAGES)).map(codeOf);
    expect(codes.length).toBeGreaterThan(80);
    expect(codes.filter((code) => !listed.includes(code))).toEqual([]);
  });
});
