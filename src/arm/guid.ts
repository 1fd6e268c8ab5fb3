import { createHash } from "node:crypto";

/** Makes a version 5 UUID (RFC 9562). The namespace is in hexadecimal, with no hyphens. */
export function uuid5(namespace: string, name: Buffer | string): string {
  const bytes = createHash("sha1").update(namespace, "hex").update(name).digest();
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x50, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}
