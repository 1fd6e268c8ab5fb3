export const NODE_NAME = "slipway";
export const NODE_ADDRESS = "10.244.0.1";
/** Every address in this range is local to the node, so that several of its listeners can have the same port. */
export const SPARE_RANGE = "10.243.0.0/16";
/** slirp4netns answers DNS queries at this address. */
export const UPLINK_DNS = "10.0.2.3";
export const UPLINK_DEVICE = "tap0";

/** The node sees one host folder at this path, and pods may mount parts of it. */
export const NODE_VOLUMES = "/run/slipway/volumes";

/** These files hold the local Azure's CAs, alone and with the system's roots. */
export const TRUST_FILES = { authorities: "authorities.pem", bundle: "ca-bundle.pem" };

export const PAUSE_IMAGE = "slipway.local/pause:latest";
export const BUSYBOX_IMAGE = "slipway.local/busybox:latest";

export interface ClusterNetwork {
  /** Nodes and pods find the API server and DNS at this address. */
  address: string;
  podRange: string;
  serviceRange: string;
  apiService: string;
}

export const MAIN_NETWORK: ClusterNetwork = {
  address: NODE_ADDRESS,
  podRange: "10.244.0.0/16",
  serviceRange: "10.96.0.0/16",
  apiService: "10.96.0.1",
};

/** Every guest cluster has these addresses, on a network of its own. Only the local Azure's ports are relayed to it. */
export const GUEST_NETWORK: ClusterNetwork = {
  address: "10.245.0.1",
  podRange: "10.245.0.0/16",
  serviceRange: "10.97.0.0/16",
  apiService: "10.97.0.1",
};

/** A guest's nodes pull the main cluster's images from this address. */
export const GUEST_MIRROR = { address: GUEST_NETWORK.address, port: 5000 };

/** Returns the addresses of the guest node in a slot. Slots count from 1. */
export function guestNodeNetwork(slot: number): Pick<NodeSettings, "address" | "podRange"> {
  return { address: `10.245.${slot}.1`, podRange: `10.245.${slot}.0/24` };
}

export interface NodeSettings {
  name: string;
  /** The node has the first address of `podRange`. */
  address: string;
  podRange: string;
  maxPods: number;
  /** The node keeps its state in this folder. */
  folder: string;
  /** This host folder is mounted at NODE_VOLUMES. */
  volumesFolder: string;
}

export interface ClusterSettings {
  /** The control plane keeps its state in this folder. */
  folder: string;
  network: ClusterNetwork;
  /** A guest's nodes have namespaces of their own, do not register themselves, and pull from GUEST_MIRROR. */
  guest: boolean;
  /** The API server has this port on the node's loopback and on the host's. */
  apiPort: number;
  offline: boolean;
  allowPrivileged: boolean;
  /** Pods resolve the names in `hostsFile`. DNS never forwards a query for any other name under this domain. */
  domain: string;
  hostsFile: string;
  /** Every container trusts the `TRUST_FILES` in this folder, if there is one. */
  trustFolder?: string;
  /** containerd reads where each registry is from this folder. A guest has its own. */
  registriesFolder: string;
}
