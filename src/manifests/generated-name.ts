import { objectOrEmpty, textAt } from "../arm/json.ts";
import { errorAt, type Finding, type Manifest, warningAt } from "./manifest.ts";

/** The API server keeps this much of a `generateName`, and adds five random characters. */
const LONGEST_PREFIX = 58;

export function hasGeneratedName({ object }: Manifest): boolean {
  return !textAt(object, "metadata", "name") && Boolean(textAt(object, "metadata", "generateName"));
}

/** Returns the manifest with a name such as the API server would give it. */
export function withSomeName(manifest: Manifest): Manifest {
  const { object } = manifest;
  const name = `${textAt(object, "metadata", "generateName")?.slice(0, LONGEST_PREFIX) ?? ""}xxxxx`;
  return { ...manifest, object: { ...object, metadata: { ...objectOrEmpty(object.metadata), name } } };
}

/** Such an object is valid, but it cannot be applied, since each time would make another. */
export function generatedNameFinding(manifest: Manifest, allowed = false): Finding {
  const message =
    "With generateName, only `kubectl create` takes this object. Give it a name for `slipway up` or `kubectl apply`.";
  return (allowed ? warningAt : errorAt)(manifest, ["metadata", "generateName"], message);
}
