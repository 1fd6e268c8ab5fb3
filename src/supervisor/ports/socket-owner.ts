import { readFile } from "node:fs/promises";
import type { Socket } from "node:net";
import { endianness } from "node:os";

type Connection = Pick<Socket, "localAddress" | "localPort" | "remoteAddress" | "remotePort">;

/** The kernel's table can skip a line while other sockets come and go, so it is read again. */
const ATTEMPTS = 3;

/** Returns the uid of whoever holds the other end of an IPv4 connection within this machine, if Linux names one. */
export async function peerUid(connection: Connection): Promise<number | undefined> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    // A client may reach an IPv4 address from an IPv6 socket.
    for (const table of ["/proc/net/tcp", "/proc/net/tcp6"]) {
      const uid = peerUidIn(await readFile(table, "utf8").catch(() => ""), connection);
      if (uid !== undefined) return uid;
    }
  }
  return undefined;
}

/** Reads a table in the format of /proc/net/tcp. */
export function peerUidIn(table: string, connection: Connection): number | undefined {
  const theirs = tableForms(connection.remoteAddress, connection.remotePort);
  const ours = tableForms(connection.localAddress, connection.localPort);
  for (const line of table.split("\n")) {
    const [, local = "", remote = "", , , , , uid, , inode] = line.trim().split(/\s+/);
    // A socket that its process has closed has no inode, and is listed as root's whoever made it.
    if (theirs.includes(local) && ours.includes(remote) && inode !== "0") return Number(uid);
  }
  return undefined;
}

/** Returns an address and port as the IPv4 table writes them, and as the IPv6 table does. */
function tableForms(address = "", port = 0): string[] {
  const word = (bytes: number[]): string =>
    Buffer.from(endianness() === "LE" ? bytes.toReversed() : bytes).toString("hex");
  const plain = `${word(address.split(".").map(Number))}:${port.toString(16).padStart(4, "0")}`;
  return [plain, `${"0".repeat(16)}${word([0, 0, 255, 255])}${plain}`].map((form) => form.toUpperCase());
}
