import { xxhash3 } from "hash-wasm";
import { expect } from "vitest";

/** Gives altered bytes a right length and checksum. */
export async function resealed(bytes) {
  const sealed = Buffer.from(bytes);
  sealed.writeBigUInt64LE(BigInt(sealed.length), 12);
  sealed.writeBigUInt64LE(BigInt(`0x${await xxhash3(sealed.subarray(0, -8))}`), sealed.length - 8);
  return sealed;
}

export function replaced(bytes, from, to) {
  const [old, copy] = [Buffer.from(from.buffer ?? from), Buffer.from(bytes)];
  const at = copy.lastIndexOf(old);
  expect(at).toBeGreaterThan(0);
  copy.set(Buffer.from(to.buffer ?? to), at);
  return resealed(copy);
}
