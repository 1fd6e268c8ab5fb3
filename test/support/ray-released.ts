import { clusterSpec, rayService } from "./ray.ts";

const rocksdb = (storage) => ({ gcsFaultToleranceOptions: { backend: "rocksdb", storage } });
const stored = (name, revision, cluster, spec = {}) => ({
  name,
  revision,
  service: rayService(name, { rayClusterConfig: clusterSpec(cluster), ...spec }, { namespace: "default" }),
});

/**
 * Release 7e45a7d ran each of these services, because its CRD kept anything in the fields that it did not act on. Each
 * revision is what `readService`, in that release's src/kinds/ray/service.ts, returns for the service.
 */
export const RELEASED_SERVICES = [
  stored("plain", "526f9e42a1ca86fb", {}),
  stored("tls", "cfafbeee5d590414", { tlsOptions: { enabled: true } }),
  stored("policy", "982ebaff60592a7d", { networkPolicy: { head: { ingressRules: [{ ports: [{ port: 8000 }] }] } } }),
  stored("storage", "a97b5e1dbb4c22be", rocksdb({ size: "2Gi", tier: "fast" })),
  stored("history", "409a69aa85a98c8e", {
    historyServerOptions: { bucket: "logs", collectorOptions: { image: "collector", args: ["-v"] } },
  }),
  stored("mistyped", "f8a18b11c0d15dc7", {
    tlsOptions: { enabled: "yes" },
    networkPolicy: { mode: "denyAll", workerGroups: [{}] },
    ...rocksdb({ accessModes: "ReadWriteOnce" }),
    historyServerOptions: { collectorOptions: { image: "collector", env: ["A=b"] } },
  }),
  stored(
    "port",
    "4e7d46d6006c02e9",
    {},
    { serveConfigV2: "{http_options: {port: 9000}, applications: [{name: app}]}" },
  ),
];
