import { stringify } from "yaml";
import { crdName, crdOf, type ServedKind } from "../kind/crd.ts";
import { KubeClient } from "../kube/client.ts";
import { connectionFromEnvironment } from "../kube/connection.ts";
import { installCrds } from "../operator/crds/install.ts";
import { chosenKinds } from "./apis.ts";
import { type Context, UsageError } from "./context.ts";

export interface CrdFlags {
  apis?: string[];
  install?: true;
  keepCrds?: true;
}

const OUTCOMES = {
  absent: "installed",
  ours: "up to date",
  kept: "kept as another operator installed it",
  left: "left to the operator that installed it",
};

export async function crds(context: Context, flags: CrdFlags): Promise<void> {
  const kinds = chosenKinds(flags.apis);
  if (flags.install) return install(context, kinds, flags.keepCrds ?? false);
  if (flags.keepCrds) throw new UsageError("--keep-crds goes with --install.");
  // kubectl reads YAML 1.1, in which a bare `yes` is not a string.
  const documents = kinds.map(({ definition }) =>
    stringify(crdOf(definition), { compat: "yaml-1.1", aliasDuplicateObjects: false }),
  );
  context.print(documents.join("---\n").trimEnd());
}

async function install({ env, print }: Context, kinds: ServedKind[], keepCrds: boolean): Promise<void> {
  const kube = new KubeClient(await connectionFromEnvironment(env));
  for (const { definition, state, warning } of await installCrds(kube, kinds, keepCrds)) {
    print(
      `${crdName(definition)}: ${state === "left" && definition.standIn ? "left to Cluster API" : OUTCOMES[state]}`,
    );
    if (warning) process.stderr.write(`warning: ${warning}\n`);
  }
}
