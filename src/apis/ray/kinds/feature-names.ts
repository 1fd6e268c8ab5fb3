// The operator adds these to the pods of a cluster that uses an optional feature. They are all KubeRay's.

export const TLS_MOUNT = { name: "ray-tls", mountPath: "/etc/ray/tls", readOnly: true };
export const TLS_VARIABLES = {
  RAY_USE_TLS: "1",
  RAY_TLS_SERVER_CERT: `${TLS_MOUNT.mountPath}/tls.crt`,
  RAY_TLS_SERVER_KEY: `${TLS_MOUNT.mountPath}/tls.key`,
  RAY_TLS_CA_CERT: `${TLS_MOUNT.mountPath}/ca.crt`,
};

export const STORAGE_MOUNT = { name: "gcs-storage", mountPath: "/data/gcs" };
export const STORAGE_VARIABLES = { RAY_gcs_storage: "rocksdb", RAY_gcs_storage_path: STORAGE_MOUNT.mountPath };

export const COLLECTOR = "ray-history-collector";
export const COLLECTOR_OWN_VARIABLES = [
  "POD_IP",
  "FQ_RAY_IP",
  "RAY_CLUSTER_NAME",
  "RAY_CLUSTER_NAMESPACE",
  "RAY_ROLE",
  "OWNER_KIND",
  "OWNER_NAME",
  "EVENTS_PORT",
];
