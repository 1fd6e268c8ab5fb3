import { isObject, type JsonObject } from "../../../arm/json.ts";
import { documentsIn, documentValue, YamlError } from "../../../kind/yaml.ts";
import { invalid } from "./kubernetes.ts";

const LARGEST_BYTES = 1024 * 1024;

/** Reads `runtimeEnvYAML`, of which only the first document counts. Its errors never quote the text. */
export function readRuntimeEnv(text: string | undefined, path: string): JsonObject | undefined {
  if (!text) return undefined;
  const tooLarge = invalid(`${path} is larger than 1 MiB. Move its contents into the image or a working_dir.`);
  let room = LARGEST_BYTES;
  // Aliases can expand to far more than the text, so the size is checked while the value is serialised.
  const measured = (key: string, member: unknown): unknown => {
    room -= key.length + (typeof member === "string" ? member.length : 0);
    if (room < 0) throw tooLarge;
    return member;
  };
  try {
    const [document] = documentsIn(text);
    const value = document ? documentValue(document, (values) => values <= LARGEST_BYTES) : null;
    if (value === undefined) throw tooLarge;
    const json: unknown = JSON.parse(JSON.stringify(value, measured));
    if (json === null) return undefined;
    if (!isObject(json)) throw invalid(`${path} must be a YAML map, with keys such as env_vars and pip.`);
    return json;
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    throw invalid(`${path}, at its line ${text.slice(0, error.offset).split("\n").length}: ${error.message}`);
  }
}
