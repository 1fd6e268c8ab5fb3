/** Each key is a folder of src/, and its value lists the others that it may import. `cli` may import any. */
const allowedImports = {
  arm: [],
  "arm-client": ["arm"],
  kube: [],
  cel: ["arm"],
  kind: ["arm", "kube/api"],
  controller: ["arm", "arm-client", "kube", "kind"],
  lifecycle: ["arm", "arm-client", "kube", "cel", "kind", "controller"],
  apis: ["arm", "arm-client", "kube", "kind", "controller", "lifecycle"],
  manifests: ["arm", "cel", "kind", "apis/families.ts"],
  deploy: ["arm", "arm-client", "kube", "kind", "lifecycle", "apis/families.ts", "manifests"],
  operator: ["arm", "arm-client", "kube", "kind", "controller", "lifecycle", "apis"],
  "take-over": ["arm", "kube", "kind", "apis", "manifests", "deploy", "operator"],
  status: ["arm", "kube", "kind", "apis/families.ts"],
  "console/server": ["arm", "kube", "kind", "apis", "deploy", "status", "console/api.ts"],
  "console/page": ["arm/journal.ts", "arm/limits.ts", "console/api.ts"],
  "local-azure": ["arm", "kube"],
  "local-azure/store": ["arm"],
  "local-azure/arm": ["arm", "kube", "local-azure/store"],
  "local-azure/runtime": ["arm", "kube", "local-azure/store"],
  "local-cluster": ["kube"],
};

const PURE = "arm|kind|kube/api|apis/[^/]+/(kinds|table)";

function forbid(name, from, to) {
  return { name, severity: "error", from, to };
}

module.exports = {
  forbidden: [
    ...Object.entries(allowedImports).map(([folder, allowed]) =>
      forbid(
        `imports-of-${folder}`,
        { path: `^src/${folder}/` },
        { path: "^src/", pathNot: `^src/(${[folder, ...allowed].join("|")})(/|$)` },
      ),
    ),
    forbid("nothing-imports-cli", { path: "^src/", pathNot: "^src/cli/" }, { path: "^src/cli/" }),
    forbid(
      "pure-code-does-no-io",
      { path: `^src/(${PURE})/` },
      { pathNot: `^(src/(${PURE})|node_modules/(zod|yaml|json5|node-forge|fastest-levenshtein))/|^crypto$` },
    ),
    // `deploy` runs the lifecycle without a cluster.
    forbid(
      "lifecycle-needs-no-cluster",
      { path: "^src/lifecycle/[^/]+$" },
      { path: "^src/(kube|controller|lifecycle/controller)/", pathNot: "^src/kube/api/" },
    ),
    forbid("no-cycles", {}, { circular: true }),
  ],
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: "node_modules" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
