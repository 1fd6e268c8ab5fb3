import { at, stringsIn } from "../arm/json.ts";
import { coreObject } from "./core-objects.ts";
import type { Manifest } from "./manifest.ts";

/** The values of the Secrets among these, as they are written and as they are read. */
export function secretValuesIn(manifests: Manifest[]): string[] {
  return manifests
    .filter(({ object }) => object.kind === "Secret")
    .flatMap((manifest) => [...stringsIn(at(manifest.object, "data")), ...stringsIn(coreObject(manifest)?.data)]);
}
