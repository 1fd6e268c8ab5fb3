// Writes the table of the fields of Kubernetes' pods and Services, from a copy of the Go module k8s.io/client-go.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { argv } from "node:process";
import { parse } from "yaml";

const OUTPUT = "src/apis/ray/table/core-types.json";
const ROOTS = ["io.k8s.api.core.v1.Pod", "io.k8s.api.core.v1.Service"];
/** These types have a JSON form of their own, so their fields in Go say nothing. */
const LEAVES = { Quantity: "quantity", IntOrString: "intOrString", Time: "string", FieldsV1: "any" };
const SCALARS = { string: "string", numeric: "integer", boolean: "boolean" };

const source = readFileSync(join(argv[2], "applyconfigurations/internal/internal.go"), "utf8");
const types = new Map(parse(source.split("`")[1]).types.map((type) => [type.name, type]));
const table = {};

function typeOf({ scalar, list, map, namedType }) {
  if (scalar) return SCALARS[scalar];
  if (list) return `[]${typeOf(list.elementType)}`;
  if (map) return `{}${typeOf(map.elementType)}`;
  const name = namedType.split(".").at(-1);
  if (name in LEAVES) return LEAVES[name];
  if (!(name in table)) {
    table[name] = {};
    for (const field of types.get(namedType).map.fields)
      table[name][field.name] = field.name === "status" ? "any" : typeOf(field.type);
  }
  return name;
}

for (const namedType of ROOTS) typeOf({ namedType });
const lines = Object.keys(table)
  .sort()
  .map((name) => `"${name}": ${JSON.stringify(table[name])}`);
writeFileSync(OUTPUT, `{\n${lines.join(",\n")}\n}\n`);
