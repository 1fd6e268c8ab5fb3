import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parseLenientJson } from "../../src/arm/lenient-json.ts";
import { localAzure, outcome } from "../support/local-azure.ts";
import { readReference, reference } from "../support/reference.ts";
import { asParameters, publicTemplates, template } from "../support/templates.ts";

const { arm, group, operation, put, restart } = await localAzure();
const QUICK = { interval: 10, timeout: 20_000 };
const SECRET = "correct-horse-battery";
const GUID = "b24988ac-6180-42a0-ab88-20f7382dd24c";

const at = (scope, name = "d") => `${scope}/providers/Microsoft.Resources/deployments/${name}`;
const bodyOf = (members, values = {}, more = {}) => ({
  properties: { mode: "Incremental", template: template(members), parameters: asParameters(values), ...more },
});
const note = (name, more = {}) => ({ type: "Test.Notes/notes", apiVersion: "2024-01-01", name, ...more });
const noteIn = (scope, name) => `${scope}/providers/Test.Notes/notes/${name}`;
const nested = (name, members, { values = {}, scope = "inner", ...more } = {}) => ({
  type: "Microsoft.Resources/deployments",
  apiVersion: "2022-09-01",
  name,
  ...bodyOf(members, values, { expressionEvaluationOptions: { scope } }),
  ...more,
});
const account = (name) => ({
  type: "Microsoft.Storage/storageAccounts",
  apiVersion: "2023-01-01",
  name,
  location: "westeurope",
  sku: { name: "Standard_LRS" },
});
const text = (value) => ({ type: "string", value });
const names = async (path) => (await arm("GET", path)).body.value.map(({ name }) => name).sort();
const written = async (scope) =>
  (await arm("GET", "/slipway/requests")).body
    .filter(({ method, path }) => method === "PUT" && path.startsWith(noteIn(scope, "")))
    .map(({ path }) => path.split("/").at(-1));

async function ended(id) {
  await expect.poll(async () => (await arm("GET", id)).body.properties.provisioningState, QUICK).not.toBe("Running");
  return (await arm("GET", id)).body.properties;
}

async function attempt(id, body) {
  expect((await arm("PUT", id, body)).body.error).toBeUndefined();
  return ended(id);
}

/** Deploys, and returns the values of the outputs. */
async function deploy(id, body) {
  const { error, outputs } = await attempt(id, body);
  expect(error).toBeUndefined();
  return Object.fromEntries(Object.entries(outputs).map(([name, { value }]) => [name, value]));
}

describe("the language", () => {
  test("parameters, variables, functions, loops and conditions give the resources and outputs", async () => {
    const rg = await group("language");
    const members = {
      parameters: {
        Prefix: { type: "String" },
        size: { type: "int", defaultValue: "[length(parameters('prefix'))]" },
        year: { type: "string", defaultValue: "[utcNow('yyyy')]" },
      },
      variables: { copy: [{ name: "ports", count: 2, input: "[copyIndex('ports', 80)]" }] },
      functions: [
        {
          namespace: "my",
          members: {
            shout: { parameters: [{ name: "word", type: "string" }], output: text("[toUpper(parameters('word'))]") },
          },
        },
      ],
      resources: [
        note("[concat(parameters('prefix'), copyIndex(1))]", {
          copy: { name: "each", count: "[parameters('size')]" },
          condition: "[not(equals(copyIndex(), 1))]",
          location: "[resourceGroup().location]",
          properties: {
            copy: [{ name: "rows", count: 2, input: "[format('{0}.{1}', copyIndex(), copyIndex('rows'))]" }],
            "[my.shout('key')]": "[[kept]",
          },
        }),
        note("parent", {
          resources: [{ type: "pages", apiVersion: "2024-01-01", name: "one", dependsOn: ["parent"] }],
        }),
      ],
      outputs: {
        third: { type: "object", value: "[reference('abc3')]" },
        ports: { type: "array", copy: { count: 2, input: "[variables('ports')[copyIndex()]]" } },
        year: text("[parameters('year')]"),
        never: { ...text("[div(1, 0)]"), condition: false },
      },
    };
    expect(await deploy(at(rg), bodyOf(members, { prefix: "abc" }))).toEqual({
      third: { rows: ["2.0", "2.1"], KEY: "[kept]", provisioningState: "Succeeded" },
      ports: [80, 81],
      year: String(new Date().getUTCFullYear()),
    });
    expect(await names(`${rg}/resources`)).toEqual(["abc1", "abc3", "parent"]);
    expect(await names(`${noteIn(rg, "parent")}/pages`)).toEqual(["one"]);
    expect((await arm("GET", `${rg}/deployments/d/operations`)).body.value).toHaveLength(4);
  });

  test("dependsOn, reference and serial loops decide the order", async () => {
    const rg = await group("order");
    const resources = [
      note("last", { properties: { from: "[reference('middle').word]" } }),
      note("middle", { dependsOn: ["serial", "none"], properties: { word: "hello" } }),
      note("[concat('s', copyIndex())]", {
        copy: { name: "serial", count: 3, mode: "Serial" },
        dependsOn: "[if(equals(copyIndex(), 0), array(resourceId('Test.Notes/notes', 'first')), createArray())]",
      }),
      note("[string(copyIndex())]", { copy: { name: "none", count: 0 } }),
      note("first"),
    ];
    await deploy(at(rg), bodyOf({ resources }));
    expect(await written(rg)).toEqual(["first", "s0", "s1", "s2", "middle", "last"]);
    expect((await arm("GET", noteIn(rg, "last"))).body.properties.from).toBe("hello");
  });

  test("version 2.0 has symbolic names, existing resources, collections and lambdas", async () => {
    const rg = await group("symbolic");
    await put(noteIn(rg, "old"), { properties: { word: "kept" } });
    const members = {
      languageVersion: "2.0",
      parameters: { absent: { type: "string", nullable: true } },
      resources: {
        old: note("old", { existing: true }),
        off: note("[split(parameters('absent'), '/')[4]]", { existing: true, condition: false }),
        many: note("[concat('n', copyIndex())]", {
          copy: { name: "many", count: 2 },
          dependsOn: ["off"],
          properties: { word: "[concat(reference('old').word, copyIndex())]" },
        }),
      },
      outputs: {
        words: { type: "array", value: "[map(references('many'), lambda('n', lambdaVariables('n').word))]" },
        name: text("[reference('many[1]', '2024-01-01', 'full').name]"),
      },
    };
    expect(await deploy(at(rg), bodyOf(members))).toEqual({ words: ["kept0", "kept1"], name: "n1" });
    expect(await written(rg)).toEqual(["old", "n0", "n1"]);
    await arm("DELETE", noteIn(rg, "old"));
    expect((await attempt(at(rg), bodyOf(members))).error.details).toMatchObject([{ code: "ResourceNotFound" }]);
  });

  test("a subscription's template makes a group and deploys to it, with inner and outer scopes", async () => {
    const inner = { parameters: { word: { type: "string" } }, resources: [note("[parameters('word')]")] };
    const into = {
      resourceGroup: "made",
      dependsOn: ["[subscriptionResourceId('Microsoft.Resources/resourceGroups', 'made')]"],
    };
    const members = {
      parameters: { word: { type: "string", defaultValue: "outer" } },
      resources: [
        nested(
          "a",
          { ...inner, outputs: { where: text("[resourceGroup().location]") } },
          { ...into, values: { word: "inner" } },
        ),
        nested("b", { resources: inner.resources }, { ...into, scope: "outer" }),
        {
          type: "Microsoft.Resources/resourceGroups",
          apiVersion: "2022-09-01",
          name: "made",
          location: "[deployment().location]",
        },
        {
          type: "Microsoft.Authorization/roleAssignments",
          apiVersion: "2022-04-01",
          name: GUID,
          properties: {
            principalId: GUID,
            roleDefinitionId: `[resourceId('Microsoft.Authorization/roleDefinitions', '${GUID}')]`,
          },
        },
      ],
      outputs: { where: text("[reference('a').outputs.where.value]"), scope: text(`[reference('${GUID}').scope]`) },
    };
    const id = at("/subscriptions/s");
    expect(outcome(await arm("PUT", id, bodyOf(members)))).toBe("400 InvalidDeployment");
    expect(await deploy(id, { ...bodyOf(members), location: "eastus" })).toEqual({
      where: "eastus",
      scope: "/subscriptions/s",
    });
    const rg = "/subscriptions/s/resourceGroups/made";
    expect(await names(`${rg}/resources`)).toEqual(["inner", "outer"]);
    expect((await ended(id)).outputResources).toContainEqual({ id: noteIn(rg, "inner") });
  });
});

describe("refusals", async () => {
  const rg = await group("refusals");
  const typed = (spec, definitions = {}) => ({ languageVersion: "2.0", definitions, parameters: { p: spec } });
  const pet = {
    type: "object",
    discriminator: {
      propertyName: "kind",
      mapping: {
        cat: {
          type: "object",
          properties: { kind: { type: "string" }, lives: { type: "int", maxValue: 9 } },
          additionalProperties: false,
        },
      },
    },
  };
  const pets = typed({ type: "array", items: { $ref: "#/definitions/pet" } }, { pet });
  const nest = (depth) => (depth === 0 ? {} : { resources: [nested(`level${depth}`, nest(depth - 1))] });
  const loop = (name, count, input) => ({ copy: [{ name, count, input }] });
  const copies = (count) => ({ copy: { name: "all", count } });

  test.for([
    [typed({ type: "int" }), {}, 'Parameter "p" needs a value'],
    [typed({ type: "int" }), { p: "1" }, "must be of type Int"],
    [typed({ type: "string", allowedValues: ["a", "b"] }), { p: "c" }, 'must be one of "a", "b"'],
    [typed({ type: "string", minLength: 2 }), { p: "c" }, "length of at least 2"],
    [typed({ $ref: "#/definitions/a" }, { a: { $ref: "#/definitions/a" } }), { p: 1 }, "is defined as itself"],
    [pets, { p: [{ kind: "cat", lives: 10 }] }, "at [0].lives, must be at most 9"],
    [pets, { p: [{ kind: "cat", lives: 1, wings: 2 }] }, "at [0].wings, is not allowed"],
    [pets, { p: [{ kind: "dog" }] }, "needs a kind that is one of cat"],
    [{}, { stray: 1 }, 'Parameter "stray" is not in the template'],
    [{ variables: { a: "[variables('b')]", b: "[variables('a')]" } }, {}, "depends on itself"],
    [{ variables: { a: "[newGuid()]" } }, {}, "only in a parameter's default"],
    [{ resources: [note("[reference('a').b]")] }, {}, "only in a resource's body or an output"],
    [
      { resources: [note("a", { tags: { b: "[parameters('c')]" } })] },
      {},
      `notes "a" is not valid. The expression [parameters('c')]`,
    ],
    [{ resources: [note("a", { dependsOn: ["b"] }), note("b", { tags: "[reference('a')]" })] }, {}, "a → b → a"],
    [{ resources: [note("a", { dependsOn: ["b"] })] }, {}, 'depends on "b", which is not defined'],
    [{ resources: [note("a"), note("A")] }, {}, "is defined more than once"],
    [{ resources: [note("a/b")] }, {}, "takes 1 name(s)"],
    [{ resources: [note("a"), account("Not_Valid")] }, {}, "would be refused with AccountNameInvalid"],
    [{ resources: [note("a", copies(801))] }, {}, "from 0 to 800"],
    [{ resources: [note("[string(copyIndex())]", copies(800)), note("a")] }, {}, "over 800 resources"],
    [{ variables: loop("a", 800, loop("b", 800, loop("c", 800, "x".repeat(100)))) }, {}, "limit of 4 MB"],
    [nest(11), {}, "nested more than 10 deep"],
    [
      {
        resources: [
          nested("[string(copyIndex())]", { resources: [note("[string(copyIndex())]", copies(800))] }, copies(800)),
        ],
      },
      {},
      "over 5000 resources",
    ],
  ])("%#: validate and PUT both say $2", async ([members, values, message]) => {
    for (const [method, path] of [
      ["POST", `${at(rg)}/validate`],
      ["PUT", at(rg)],
    ]) {
      const { status, body } = await arm(method, path, bodyOf(members, values));
      expect([status, body.error?.message]).toEqual([400, expect.stringContaining(message)]);
    }
    expect(await names(`${rg}/resources`)).toEqual([]);
  });

  test("what it cannot act on is refused, with the cure", async () => {
    const refusal = async (more) => (await arm("PUT", at(rg), bodyOf({}, {}, more))).body.error.message;
    expect(await refusal({ templateLink: { uri: "https://example.invalid/" } })).toContain("Put the template itself");
    expect(await refusal({ parameters: { p: { expression: "[1]" } } })).toContain("no external inputs");
    expect(await refusal({ surprise: 1 })).toContain("surprise");
    expect(outcome(await arm("POST", `${at(rg)}/exportTemplate`, bodyOf({})))).toBe("400 OperationNotSupported");
    expect(outcome(await arm("PUT", at(`${rg}-not`), bodyOf({})))).toBe("404 ResourceGroupNotFound");
    expect(outcome(await arm("PUT", at(rg), bodyOf({ variables: { a: "x".repeat(4 << 20) } })))).toBe(
      "413 RequestEntityTooLarge",
    );
  });
});

describe("a deployment's life", () => {
  const chain = bodyOf({
    resources: [note("[concat('n', copyIndex())]", { copy: { name: "all", count: 300, mode: "serial" } })],
  });
  const begun = (rg) => expect.poll(async () => (await arm("GET", noteIn(rg, "n1"))).status, QUICK).toBe(200);

  test("a failure stops only what depends on it, and names the resource", async () => {
    const rg = await group("failure");
    const orphan = { type: "Test.Notes/notes/pages", apiVersion: "2024-01-01", name: "absent/page" };
    const reply = await arm(
      "PUT",
      at(rg),
      bodyOf({ resources: [orphan, note("after", { dependsOn: ["page"] }), note("apart")] }),
    );
    await ended(at(rg));
    expect(await operation(reply)).toMatchObject({
      status: "Failed",
      error: {
        code: "DeploymentFailed",
        details: [{ code: "ParentResourceNotFound", target: noteIn(rg, "absent/pages/page") }],
      },
    });
    expect(await names(`${rg}/resources`)).toEqual(["apart"]);
  });

  test("Complete mode deletes what the template lacks, and Incremental does not", async () => {
    const rg = await group("complete");
    await deploy(at(rg), bodyOf({ resources: [note("extra"), note("off")] }));
    const members = {
      resources: [note("kept"), note("off", { condition: false }), nested("m", { resources: [note("inner")] })],
    };
    await deploy(at(rg), bodyOf(members));
    expect(await names(`${rg}/resources`)).toEqual(["extra", "inner", "kept", "off"]);
    await deploy(at(rg), bodyOf(members, {}, { mode: "complete" }));
    expect(await names(`${rg}/resources`)).toEqual(["inner", "kept"]);
  });

  test("cancel stops it and those nested in it", async () => {
    const rg = await group("cancel");
    const body = bodyOf({ resources: [nested("m", chain.properties.template)] });
    await arm("PUT", at(rg), body);
    await begun(rg);
    expect(outcome(await arm("PUT", at(rg), body))).toBe("409 DeploymentActive");
    expect(outcome(await arm("POST", `${at(rg)}/cancel`))).toBe("204");
    const made = await written(rg);
    for (const name of ["d", "m"]) expect((await ended(at(rg, name))).provisioningState).toBe("Canceled");
    expect(outcome(await arm("POST", `${at(rg)}/cancel`))).toBe("409 DeploymentCannotBeCancelled");
    expect(outcome(await arm("GET", noteIn(rg, `n${made.length + 1}`)))).toBe("404 ResourceNotFound");
  });

  test("it goes on after a restart, and writes nothing twice", async () => {
    const rg = await group("restart");
    await arm("PUT", at(rg), bodyOf({ resources: [nested("m", chain.properties.template)] }));
    await begun(rg);
    const restartedAt = new Date().toISOString();
    await restart();
    const { provisioningState, timestamp, outputResources } = await ended(at(rg));
    expect([provisioningState, timestamp > restartedAt, outputResources.length]).toEqual(["Succeeded", true, 300]);
    expect(await written(rg)).toEqual(Array.from({ length: 300 }, (_, index) => `n${index}`));
  });

  test("deleting it keeps its resources, and deleting its group forgets it", async () => {
    const rg = await group("history");
    for (const name of ["a", "b"]) await deploy(at(rg, name), bodyOf({ resources: [note(name)] }));
    await arm("DELETE", at(rg, "a"));
    expect([await names(at(rg, "")), await names(`${rg}/resources`)]).toEqual([["b"], ["a", "b"]]);
    await arm("DELETE", rg);
    await expect.poll(async () => (await arm("GET", rg)).status).toBe(404);
    expect(await names(at(await group("history"), ""))).toEqual([]);
  });

  test("secure values pass through modules, and reach no reply, error or journal", async () => {
    const rg = await group("secure");
    const module = {
      parameters: { plain: { type: "string" } },
      outputs: { back: { type: "securestring", value: "[parameters('plain')]" } },
    };
    const returned = "listOutputsWithSecureValues('m', '2022-09-01').back";
    const members = (...more) => ({
      parameters: { password: { type: "secureString" } },
      resources: [nested("m", module, { values: { plain: "[parameters('password')]" } }), ...more],
      outputs: { length: { type: "int", value: `[length(${returned})]` } },
    });
    const send = (...more) => bodyOf(members(...more), { password: SECRET });
    expect(await deploy(at(rg), send())).toEqual({ length: SECRET.length });
    const early = await arm("PUT", at(rg), send(account("[parameters('password')]")));
    const late = await attempt(at(rg), send({ ...account("late"), location: `[${returned}]` }));
    expect([early.body.error.message, late.error.details[0].message]).toEqual(
      Array(2).fill(expect.stringContaining('"***" ')),
    );
    const paths = [at(rg, ""), `${at(rg)}/operations`, `${at(rg, "m")}/operations`, "/slipway/requests"];
    const replies = await Promise.all(paths.map((path) => arm("GET", path)));
    const direct = await arm("POST", `${at(rg, "m")}/listOutputsWithSecureValues`);
    expect(JSON.stringify([early, late, direct, replies])).not.toContain(SECRET);
  });
});

test("the hybrid example is checked, pool and all, before its cluster exists", async () => {
  const rg = await group("hybrid");
  const example = JSON.parse(readFileSync("examples/templates/hybrid.json", "utf8"));
  const { error } = (await arm("PUT", at(rg), bodyOf(example, { count: 500 }))).body;
  expect(error.message).toContain('"factory/cameras" would be refused');
  const { poolId } = await deploy(at(rg), bodyOf(example, { count: 2 }));
  expect((await arm("GET", poolId)).body.properties.count).toBe(2);
});

describe("storage", () => {
  test("listKeys gives the same keys in the shape of its api-version", async () => {
    const [first, later] = ["2015-06-15", "2023-01-01"].map((version) => `listKeys('keyed', '${version}')`);
    const outputs = {
      old: text(`[concat(${first}.key1, ' ', ${first}.key2)]`),
      present: text(`[concat(${later}.keys[0].value, ' ', ${later}.keys[1].value)]`),
    };
    const { old, present } = await deploy(at(await group("keys")), bodyOf({ resources: [account("keyed")], outputs }));
    expect(old).toMatch(/^(\S{88}) (?!\1)\S{88}$/);
    expect(old).toBe(present);
  });

  test("a volume needs a key of the account that it names", async () => {
    const rg = await group("storage");
    const mounting = (storageAccountKey) => ({
      resources: [
        account("files"),
        {
          type: "Microsoft.Storage/storageAccounts/fileServices/shares",
          apiVersion: "2023-01-01",
          name: "files/default/data",
          dependsOn: ["files"],
        },
        {
          type: "Microsoft.ContainerInstance/containerGroups",
          apiVersion: "2023-05-01",
          name: "reader",
          location: "westeurope",
          dependsOn: ["data"],
          properties: {
            osType: "Linux",
            containers: [
              { name: "main", properties: { image: "busybox", resources: { requests: { cpu: 1, memoryInGB: 1 } } } },
            ],
            volumes: [
              { name: "data", azureFile: { shareName: "data", storageAccountName: "files", storageAccountKey } },
            ],
          },
        },
      ],
      outputs: { endpoint: text("[reference('files').primaryEndpoints.file]") },
    });
    expect((await attempt(at(rg), bodyOf(mounting("wrong")))).error.details).toMatchObject([
      { code: "CannotAccessStorageAccount" },
    ]);
    expect(await deploy(at(rg), bodyOf(mounting("[listKeys('files', '2023-01-01').keys[1].value]")))).toEqual({
      endpoint: expect.stringMatching(/^https:\/\/files\.file\.core\.localhost:\d+\/$/),
    });
    const elsewhere = await attempt(at(await group("elsewhere")), bodyOf({ resources: [account("files")] }));
    expect(elsewhere.error.details).toMatchObject([{ code: "StorageAccountAlreadyTaken" }]);
  });
});

describe("what others wrote", () => {
  test("near-JSON keeps what is in its strings, and its faults quote nothing", () => {
    expect(parseLenientJson(`\uFEFF{ /* " */ a: "x\r\n// y", // it's\r\n "b": "/*\\"" }`)).toEqual({
      a: "x\n// y",
      b: '/*"',
    });
    expect(() => parseLenientJson('{"a": "x\ny",\n"b": secret}')).toThrow(/^it stops being JSON at line 3, column 6$/);
  });

  test("the body that az sends is deployed", async (context) => {
    const body = readReference(context, "arm/oracle/az-2.45-deployment-body.txt");
    expect((await attempt(at(await group("az")), body)).provisioningState).toBe("Succeeded");
  });

  test("every public template validates, and deploys as records", async (context) => {
    const rg = await group("public");
    const all = publicTemplates(rg);
    const files = readdirSync(reference(context, "arm/templates"), { recursive: true }).filter((file) =>
      file.endsWith(".json"),
    );
    expect(Object.keys(all)).toEqual(files.sort());
    for (const [file, values] of Object.entries(all)) {
      const source = readReference(context, `arm/templates/${file}`).replace(/^\uFEFF/, "");
      const body = `{"properties": {"mode": "Incremental", "parameters": ${JSON.stringify(asParameters(values))}, template: ${source}\n}}`;
      expect.soft((await arm("POST", `${at(rg)}/validate`, body)).body.error, file).toBeUndefined();
      await arm("PUT", at(rg), body);
      expect.soft((await ended(at(rg))).error, file).toBeUndefined();
    }
  });
});
