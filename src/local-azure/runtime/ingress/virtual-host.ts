import type { Socket } from "node:net";
import type { AppIngress } from "../../../arm/types/container-app/body.ts";
import type { Reply, Request } from "./message.ts";

/** One replica, which counts as busy for the length of one request or connection. */
export interface AcquiredEndpoint {
  address: string;
  port: number;
  /** This identifies the replica to `Upstream.acquire`, for a client that is to come back to it. */
  affinity?: string;
  /** This must be called exactly once, when the exchange is over. */
  release(): void;
}

/** An upstream is the set of replicas that a route's requests go to. */
export interface Upstream {
  /**
   * Waits for a ready replica, starting one if need be. Returns nothing if none can start, and rejects on `signal`.
   * The replica with this `affinity` is chosen for as long as it is ready.
   */
  acquire(signal: AbortSignal, affinity?: string): Promise<AcquiredEndpoint | undefined>;
}

export type IpRule = NonNullable<AppIngress["ipSecurityRestrictions"]>[number];

/** Both fields are in PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface RouteTarget {
  upstream: Upstream;
  /** Tells whether a pod's address, or the host (`undefined`), may see this route. Other callers get 404. */
  visibleTo(pod: string | undefined): boolean;
  ipRules?: IpRule[];
}

/** A filter answers a request itself, or passes it on to a replica with `forward`. */
export type Filter = (request: Request, forward: (request: Request) => Promise<Reply>) => Promise<Reply>;

/** A virtual host serves some host names over HTTP and HTTPS. */
export interface VirtualHost extends RouteTarget {
  /** Names are in lower case. Virtual hosts may share one, such as an app's short name, if no caller sees both. */
  hosts: string[];
  /** The replicas speak this protocol. */
  protocol: "http1" | "http2" | "https";
  filter?: Filter;
  /** If this is set, a cookie brings each client back to the same replica. */
  sticky?: boolean;
  /** If this is false, plain HTTP is redirected to HTTPS. */
  allowInsecure: boolean;
  cors?: AppIngress["corsPolicy"];
  clientCertificateMode?: AppIngress["clientCertificateMode"];
  /** This certificate is used for names that the local CA does not cover. */
  certificate?: KeyPair;
  /** Set this for a workload that has no proxy in front of it on Azure. No header is added, and nothing times out. */
  transparent?: boolean;
}

/** A TCP route serves one port. */
export interface TcpRoute extends RouteTarget {
  /** Pods reach the route by these names. */
  hosts: string[];
  port: number;
  /** Anyone may reach an external route by its full name. `visibleTo` still guards its short name. */
  external: boolean;
  /** Runs before a replica is chosen, and returns the connection to pass on, if any. `secure` begins TLS on it. */
  handshake?: (client: Socket, secure: () => Socket) => Promise<Socket | undefined>;
}
