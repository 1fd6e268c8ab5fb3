import type { Program } from "../../local-azure/runtime/pod-runtime.ts";
import type { CondaImage } from "../../local-cluster/conda-image.ts";

/** Azurite saves its changes every five seconds and has no flag for that, so a stop would lose the last of them. */
const SAVE_SOON = `const { prototype } = require("/opt/node_modules/lokijs");
const enable = prototype.autosaveEnable;
prototype.autosaveEnable = function (...given) {
  this.autosaveInterval = 50;
  return enable.apply(this, given);
};
`;

/** Returns the recipe of a program's image. A changed recipe needs a new tag, or a cluster would keep the old image. */
export function imageOf(program: Program): CondaImage {
  switch (program.name) {
    case "azurite":
      return {
        name: "slipway.local/azurite:3.37.0",
        what: "Azurite",
        packages: ["nodejs=24"],
        npm: { packages: ["azurite@3.37.0"], before: "2026-12-01" },
        files: { "save-soon.cjs": SAVE_SOON },
        env: ["NODE_OPTIONS=--require=/save-soon.cjs"],
      };
    case "postgresql":
      return {
        name: `slipway.local/postgresql:${program.version}`,
        what: `PostgreSQL ${program.version}`,
        packages: [`postgresql=${program.version}`],
        env: ["PGHOST=/tmp", "PGUSER=azuresu", "PGDATABASE=postgres"],
      };
    case "redis":
      return { name: "slipway.local/redis-server:8.8.0", what: "Redis", packages: ["redis-server=8.8.0"] };
    case "registry":
      return { name: "slipway.local/crane:0.21.6", what: "crane's registry", packages: ["crane=0.21.6"] };
  }
}
