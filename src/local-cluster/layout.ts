export const NODE_NAME = "slipway";
export const NODE_ADDRESS = "10.244.0.1";
export const POD_RANGE = "10.244.0.0/16";
/** Every address here is the node's own, so that several of its listeners can have the same port. */
export const SPARE_RANGE = "10.243.0.0/16";
export const SERVICE_RANGE = "10.96.0.0/16";
export const API_SERVICE_ADDRESS = "10.96.0.1";
export const POD_BRIDGE = "cni0";
/** slirp4netns answers DNS here. */
export const UPLINK_DNS = "10.0.2.3";
export const UPLINK_DEVICE = "tap0";

/** Where the node sees the one host folder that pods may mount parts of. */
export const NODE_VOLUMES = "/run/slipway/volumes";

export const PAUSE_IMAGE = "slipway.local/pause:latest";
export const BUSYBOX_IMAGE = "slipway.local/busybox:latest";

export interface ClusterSettings {
  /** Holds all the cluster's state. */
  folder: string;
  /** The host folder behind NODE_VOLUMES. */
  volumesFolder: string;
  /** The API server's port, on the node's loopback and on the host's. */
  apiPort: number;
  offline: boolean;
  allowPrivileged: boolean;
  /** Pods resolve the names in `hostsFile`. No other name under this suffix is asked of the outside. */
  domain: string;
  hostsFile: string;
}
