import type { HostAddress, PortForward } from "../../local-azure/runtime/pod-runtime.ts";

export type Endpoint = Pick<PortForward, "protocol" | "address" | "port">;

export interface PortMapping extends HostAddress {
  close(): void;
}

/** Maps a port of the supervisor's loopback to the user's. The two differ only when the stack runs in a container. */
export interface PortMapper {
  /** This is true if the user's clients connect to the listener themselves, and not through a relay. */
  isDirect?: true;
  /** Maps the endpoint to the same address and port, or fails. */
  mapExact(endpoint: Endpoint): Promise<PortMapping>;
  /** Maps the endpoint to the same address and port if the user's machine allows that, and otherwise to others. */
  mapWithFallback(endpoint: Endpoint): Promise<PortMapping>;
}

const mapToItself = ({ address, port }: Endpoint): Promise<PortMapping> =>
  Promise.resolve({ address, port, close: () => undefined });

export const identityPortMapper: PortMapper = { isDirect: true, mapExact: mapToItself, mapWithFallback: mapToItself };

/** Ties an open listener to its mapping. The listener is closed when the mapping is closed, or fails to open. */
export async function closeTogether(listener: { close(): void }, opening: Promise<PortMapping>): Promise<PortMapping> {
  const mapping = await opening.catch((error: unknown) => {
    listener.close();
    throw error;
  });
  const close = (): void => {
    mapping.close();
    listener.close();
  };
  return { ...mapping, close };
}
