import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { GroupEntry, KindEntry } from "../../src/apis/aso/table/format.ts";
import { TypeList } from "./type-reader.ts";
import { type KindVersion, readVersion } from "./version-reader.ts";

const OUTPUT = "src/apis/aso/table";

/** Returns each kind's plural by GROUP/KIND. Only the CRDs have them. */
function pluralsIn(folder: string): Map<string, string> {
  const names = readdirSync(folder).map((file) => {
    const head = readFileSync(join(folder, file), "utf8").split("\n  versions:")[0] ?? "";
    const valueOf = (key: string): string => new RegExp(`^ {2,4}${key}: (\\S+)$`, "m").exec(head)?.[1] ?? "";
    return [`${valueOf("group")}/${valueOf("kind")}`, valueOf("plural")] as const;
  });
  return new Map(names);
}

/** A stable version comes before a preview, and then the newest first. Of two names for one, the shorter is newer. */
function byPreference(a: string, b: string): number {
  const dateOf = (version: string): string => version.replace(/^v(1api)?/, "");
  const isPreview = (version: string): number => Number(version.endsWith("preview"));
  return isPreview(a) - isPreview(b) || dateOf(b).localeCompare(dateOf(a)) || a.length - b.length;
}

function readGroup(folder: string, group: string, plurals: Map<string, string>): [KindEntry[], GroupEntry] {
  const list = new TypeList();
  const found = new Map<string, [string, KindVersion][]>();
  const versions = readdirSync(folder).filter((version) => existsSync(join(folder, version, "arm")));
  for (const version of versions.sort(byPreference))
    for (const one of readVersion(join(folder, version), list))
      found.set(one.kind, [...(found.get(one.kind) ?? []), [version, one]]);

  const kinds = [...found].sort(([a], [b]) => a.localeCompare(b));
  const entries = kinds.map(([kind, all]): KindEntry => {
    const [[first, { type, owner }], ...rest] = all as [[string, KindVersion], ...typeof all];
    const plural = plurals.get(`${group}/${kind}`);
    if (!plural) throw new Error(`No CRD gives the plural of ${kind} in ${group}.`);
    return { group, kind, plural, type, versions: [first, ...rest.map(([version]) => version)], owner };
  });
  const byVersion = kinds.map(([kind, all]) => [
    kind,
    Object.fromEntries(all.map(([name, { entry }]) => [name, entry])),
  ]);
  return [entries, { kinds: Object.fromEntries(byVersion) as GroupEntry["kinds"], types: list.types }];
}

/** One line holds each kind and each type, so that the files can be searched and compared. */
function lines(values: string[]): string {
  return `\n${values.join(",\n")}\n`;
}

function formatGroup([group, { kinds, types }]: [string, GroupEntry]): string {
  const entries = Object.entries(kinds).map(([kind, versions]) => `"${kind}":${JSON.stringify(versions)}`);
  return `"${group}":{"kinds":{${lines(entries)}},"types":[${lines(types.map((type) => JSON.stringify(type)))}]}`;
}

const [checkout, crds] = process.argv.slice(2);
if (!checkout || !crds) throw new Error("Give the path of a checkout of ASO, and that of a folder with its CRDs.");
const [api, plurals] = [join(checkout, "v2/api"), pluralsIn(crds)];
const groups = readdirSync(api, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => [`${name}.azure.com`, ...readGroup(join(api, name), `${name}.azure.com`, plurals)] as const)
  .filter(([, kinds]) => kinds.length > 0);
const kinds = groups.flatMap(([, entries]) => entries);
writeFileSync(join(OUTPUT, "kinds.json"), `[${lines(kinds.map((kind) => JSON.stringify(kind)))}]\n`);
writeFileSync(
  join(OUTPUT, "groups.json"),
  `{${lines(groups.map(([group, , entry]) => formatGroup([group, entry])))}}\n`,
);
console.log(`Wrote ${kinds.length} kinds in ${kinds.flatMap(({ versions }) => versions).length} versions.`);
