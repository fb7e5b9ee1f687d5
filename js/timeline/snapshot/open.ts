import { addon, type Contents } from "../../host/addon.js";

/** A snapshot whose checksum is right. */
export interface Opened {
  readonly bytes: Uint8Array;
  readonly contents: Contents;
}

export function open(bytes: Uint8Array): Opened {
  return { bytes, contents: addon.snapshotContents(bytes) };
}
