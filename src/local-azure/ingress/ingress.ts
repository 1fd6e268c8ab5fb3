import { Agent, createServer, type IncomingMessage, type Server } from "node:http";
import type { Socket } from "node:net";
import { createProxyServer } from "httpxy";

export interface Backend {
  address: string;
  /** Absent when it takes no HTTP from the host, or none yet. */
  port?: number;
}

/**
 * Local host names, and the HTTP proxy that serves them. On the host every name under `.localhost` is 127.0.0.1,
 * so only the Host header tells them apart. Inside pods they resolve to the workload itself.
 */
export class Ingress {
  readonly #backends = new Map<string, { host: string; backend: Backend }>();
  readonly #proxy = createProxyServer({ agent: new Agent({ keepAlive: false }) });
  #announced: Promise<void> = Promise.resolve();
  readonly server: Server;

  constructor(private readonly announce: (names: Map<string, string>) => Promise<void>) {
    this.server = createServer((request, response) => {
      const target = this.#target(request);
      const refuse = (status: number, message: string): void => {
        if (response.headersSent) response.destroy();
        else response.writeHead(status, { "content-type": "text/plain" }).end(`${message}\n`);
      };
      if (!target) refuse(404, "Nothing is serving under this host name. `slipway status` lists those that are.");
      else this.#proxy.web(request, response, { target }).catch(() => refuse(502, "The container did not answer."));
    });
    this.server.on("upgrade", (request, socket: Socket, head) => {
      const target = this.#target(request);
      socket.on("error", () => socket.destroy());
      if (!target) socket.destroy();
      else this.#proxy.ws(request, socket, { target }, head).catch(() => socket.destroy());
    });
  }

  /** Makes this the owner's one host name, or takes its name away. */
  async route(owner: string, route?: { host: string; backend: Backend }): Promise<void> {
    if (JSON.stringify(this.#backends.get(owner)) === JSON.stringify(route)) return;
    if (route) this.#backends.set(owner, route);
    else this.#backends.delete(owner);
    // One at a time, so that an older list never lands on top of a newer one.
    const announce = (): Promise<void> =>
      this.announce(new Map([...this.#backends.values()].map(({ host, backend }) => [host, backend.address])));
    this.#announced = this.#announced.then(announce, announce);
    await this.#announced;
  }

  #target({ headers }: IncomingMessage): string | undefined {
    const name = headers.host?.toLowerCase().replace(/\.?(:\d+)?$/, "");
    const backend = [...this.#backends.values()].find(({ host }) => host === name)?.backend;
    return backend?.port === undefined ? undefined : `http://${backend.address}:${backend.port}`;
  }
}
