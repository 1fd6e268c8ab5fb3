import { stringify } from "yaml";
import { crdOf } from "../kinds/crd.ts";
import { chosenKinds } from "./apis.ts";
import type { Context } from "./context.ts";

export function crds({ print }: Context, flags: { apis?: string[] }): void {
  // kubectl reads YAML 1.1, in which a bare `yes` is not a string.
  const documents = chosenKinds(flags.apis).map(({ definition }) =>
    stringify(crdOf(definition), { compat: "yaml-1.1", aliasDuplicateObjects: false }),
  );
  print(documents.join("---\n").trimEnd());
}
