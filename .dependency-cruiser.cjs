/** Each room, and the other rooms that it may import. `stack` and `cli` wire the rest together. */
const rooms = {
  arm: [],
  kube: [],
  kinds: ["arm"],
  "arm-client": ["arm"],
  cel: ["arm"],
  manifests: ["kinds", "arm", "cel"],
  lifecycle: ["kinds", "arm", "arm-client", "cel"],
  direct: ["manifests", "lifecycle", "kinds", "arm", "arm-client"],
  operator: ["lifecycle", "kinds", "kube", "arm-client", "arm"],
  "local-cluster": ["kube"],
  "local-azure": ["arm", "kube"],
};

module.exports = {
  forbidden: [
    ...Object.entries(rooms).map(([room, allowed]) => ({
      name: `imports-of-${room}`,
      severity: "error",
      from: { path: `^src/${room}/` },
      to: { path: "^src/", pathNot: `^src/(${[room, ...allowed].join("|")})/` },
    })),
    { name: "cli-is-the-top", severity: "error", from: { path: "^src/stack/" }, to: { path: "^src/cli/" } },
    {
      name: "pure-rooms-do-no-io",
      severity: "error",
      from: { path: "^src/(arm|kinds)/" },
      to: { pathNot: "^(src|node_modules/(zod|yaml|json5))/" },
    },
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
  ],
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: "node_modules" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
