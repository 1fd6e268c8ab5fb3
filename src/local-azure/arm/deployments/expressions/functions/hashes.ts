import { uuid5 } from "../../../../../arm/guid.ts";
import { type Arguments, type Builtins, MANY } from "../arguments.ts";

/** Templates build resource names from these hashes, so both must give exactly what Azure gives. */
export const HASHES: Builtins = {
  guid: [1, MANY, (args) => uuid5(GUID_NAMESPACE, seed(args))],
  uniqueString: [1, MANY, (args) => base32(murmur64(seed(args)))],
};

const GUID_NAMESPACE = "11fb06fb712d4ddd98c7e71bbd588830";
const BASE32 = "abcdefghijklmnopqrstuvwxyz234567";

function seed(args: Arguments): Buffer {
  return Buffer.from(args.each((index) => args.text(index)).join("-"));
}

/** Thirteen base-32 digits hold 65 bits, so the hash is padded with one zero bit. */
function base32(hash: bigint): string {
  const digits = (hash << 1n).toString(32).padStart(13, "0");
  return digits.replace(/./g, (digit) => BASE32.charAt(Number.parseInt(digit, 32)));
}

const C1 = 0x239b961b;
const C2 = 0xab0e9789;

/** ARM uses its own variant of MurmurHash3, with two lanes of 32 bits, which no library has. */
function murmur64(data: Buffer): bigint {
  const padded = Buffer.concat([data, Buffer.alloc(8)]);
  let low = 0;
  let high = 0;
  for (let offset = 0; offset < data.length; offset += 8) {
    const whole = offset + 8 <= data.length;
    low ^= Math.imul(rotate(Math.imul(padded.readInt32LE(offset), C1), 15), C2);
    if (whole) low = (Math.imul(rotate(low, 19) + high, 5) + 0x561ccd1b) | 0;
    high ^= Math.imul(rotate(Math.imul(padded.readInt32LE(offset + 4), C2), 17), C1);
    if (whole) high = (Math.imul(rotate(high, 13) + low, 5) + 0x0bcaa747) | 0;
  }
  [low, high] = cross(low ^ data.length, high ^ data.length);
  [low, high] = cross(avalanche(low), avalanche(high));
  return (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0);
}

function rotate(value: number, bits: number): number {
  return (value << bits) | (value >>> (32 - bits));
}

function cross(low: number, high: number): [number, number] {
  return [(low + high) | 0, (low + 2 * high) | 0];
}

function avalanche(value: number): number {
  const first = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return second ^ (second >>> 16);
}
