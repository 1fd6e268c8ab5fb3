import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { fieldPaths, SentFields } from "../../src/arm/fields.ts";
import { parseId } from "../../src/arm/id.ts";
import { threeWayMerge } from "../../src/arm/merge.ts";
import { splitSecrets } from "../../src/arm/secrets.ts";
import { typeNamed } from "../../src/arm/types/catalogue.ts";
import { reference } from "../support/reference.ts";

/** Each body that ASO sent to real Azure, with what the last GET of that resource then showed. */
function writesIn(folder) {
  return readdirSync(folder).flatMap((file) => {
    const { exchanges } = JSON.parse(String(gunzipSync(readFileSync(`${folder}/${file}`))));
    const puts = new Map(
      exchanges.filter(({ method, status }) => method === "PUT" && status < 300).map((put) => [put.url, put]),
    );
    return [...puts.values()].flatMap((put) => {
      const id = parseId(new URL(put.url).pathname);
      const later = exchanges.slice(exchanges.indexOf(put));
      const read = later.findLast(({ method, url, status }) => method === "GET" && url === put.url && status === 200);
      if (!id || !put.requestBody || !read?.body) return [];
      const type = typeNamed(id.type);
      return [
        {
          name: `${file} ${id.type}`,
          type,
          wanted: put.requestBody,
          actual: splitSecrets(type.shape, read.body).visible,
        },
      ];
    });
  });
}

test("no reply of real Azure calls for a replacement, and a new tag leaves all else that it shows", (context) => {
  const writes = writesIn(reference(context, "aso/recorded"));
  expect(writes.length).toBeGreaterThan(700);
  expect(writes.filter(({ wanted, actual }) => wanted.location && !actual.location).length).toBeGreaterThan(0);

  const faults = writes.flatMap(({ name, type, wanted, actual }) => {
    const sent = new SentFields(fieldPaths(type.shape, wanted));
    const { changes } = threeWayMerge(type, { wanted, actual, sent });
    const tagged = threeWayMerge(type, { wanted: { tags: { added: "1" } }, actual, sent: new SentFields() });
    const kept = new Set(fieldPaths({}, tagged.body));
    const settings = fieldPaths({}, { properties: wanted.properties });
    const shown = new Set(fieldPaths({}, { properties: actual.properties }));
    return [
      ...changes.filter(({ immutable }) => immutable).map(({ path }) => `${name} replaces for ${path}`),
      ...tagged.changes.filter(({ path }) => path !== "tags.added").map(({ path }) => `${name} changes ${path}`),
      // AKS keeps the pools that a cluster's body leaves out.
      ...settings
        .filter((path) => path && shown.has(path) && !kept.has(path) && !path.startsWith("agentPoolProfiles"))
        .map((path) => `${name} drops ${path}`),
    ];
  });
  expect(faults).toEqual([]);
});
