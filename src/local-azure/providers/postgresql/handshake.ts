import type { Socket } from "node:net";

/** A client's first message has one of these codes in place of the protocol's version. */
const REQUESTS = { cancel: 80_877_102, tls: 80_877_103, kerberos: 80_877_104 };
const HEADER_BYTES = 8;
const TLS_HANDSHAKE = 0x16;

/**
 * Answers a client's request for TLS, which the ingress ends because each of a server's names needs a certificate
 * from another CA. Returns the connection, with the client's startup message still to be read.
 */
export async function acceptClient(
  client: Socket,
  secure: () => Socket,
  requiresTls: boolean,
): Promise<Socket | undefined> {
  const header = await read(client, HEADER_BYTES);
  if (header?.length !== HEADER_BYTES) return void client.destroy();
  const code = header.readUInt32BE(4);
  if (code === REQUESTS.tls || code === REQUESTS.kerberos) {
    await new Promise((written) => client.write(code === REQUESTS.tls ? "S" : "N", written));
    return code === REQUESTS.tls ? secure() : acceptClient(client, secure, requiresTls);
  }
  if (header[0] === TLS_HANDSHAKE) return void client.destroy();
  if (requiresTls && code !== REQUESTS.cancel) return void client.end(refusal()).resume();
  client.unshift(header);
  return client;
}

function read(socket: Socket, size: number): Promise<Buffer | undefined> {
  return new Promise((resolve) => {
    const attempt = (): void => {
      const bytes = socket.read(size) as Buffer | null;
      if (!bytes && !socket.destroyed) return;
      socket.off("readable", attempt).off("close", attempt);
      resolve(bytes ?? undefined);
    };
    socket.on("readable", attempt).on("close", attempt);
  });
}

/** This is the protocol's ErrorResponse, with the code that Azure's server gives. */
function refusal(): Buffer {
  const message =
    "no pg_hba.conf entry for a connection with no encryption. Use sslmode=require, or set require_secure_transport to off";
  const fields = Buffer.from(`SFATAL\0VFATAL\0C28000\0M${message}\0\0`);
  const header = Buffer.from("E\0\0\0\0");
  header.writeUInt32BE(fields.length + 4, 1);
  return Buffer.concat([header, fields]);
}
