import type { DocumentOptions, ParseOptions, ScalarTag, SchemaOptions, Tags } from "yaml";

const INT = "tag:yaml.org,2002:int";
const FLOAT = "tag:yaml.org,2002:float";

const octal: ScalarTag = { tag: INT, default: true, test: /^0o[0-7]+$/, resolve: (text) => parseInt(text.slice(2), 8) };

const float: ScalarTag = {
  tag: FLOAT,
  default: true,
  test: /^[-+]?(\.\d+|\d[\d_]*(\.[\d_]*)?)([eE][-+]?\d+)?$/,
  resolve: (text) => Number(text.replaceAll("_", "")),
};

/** Go's reader is YAML 1.1 without dates and base-60 numbers, with `0o`, and with a digit in every float. */
function asGoReads(tags: Tags): Tags {
  const kept = tags.filter(
    (tag) => typeof tag === "string" || !(tag.tag === FLOAT || tag.format === "TIME" || tag.tag.endsWith(":timestamp")),
  );
  return [...kept, octal, float];
}

/** Reads YAML as kubectl and KubeRay do. */
export const KUBERNETES_YAML: ParseOptions & DocumentOptions & SchemaOptions = {
  version: "1.1",
  customTags: asGoReads,
  uniqueKeys: false,
  logLevel: "error",
};
