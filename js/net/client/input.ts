// The smallest parts of the wire format, which `docs/reference/wire-format.md` describes.
import { EcsError } from "../../schema/errors/index.js";
import { checksum } from "./checksum.js";

export const VERSION = 2;
/** The first byte of a report. Its length follows, and a packet follows it. */
export const REPORT = 0x82;
export const CHECKSUM_BYTES = 4;

/** What `apply` and `ack` take: a message as any socket hands it over. */
export type Binary = ArrayBufferView | ArrayBufferLike;

/** Also for another realm's arrays. A detached buffer is as good as none. */
export function bytesOf(value: unknown): Uint8Array | undefined {
  const kind = Object.prototype.toString.call(value);
  const isBuffer = kind === "[object ArrayBuffer]" || kind === "[object SharedArrayBuffer]";
  try {
    if (isBuffer) return new Uint8Array(value as ArrayBuffer);
    if (!ArrayBuffer.isView(value)) return undefined;
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  } catch {
    return undefined;
  }
}

export const viewOf = (bytes: Uint8Array): DataView =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

export function damaged(what: string): EcsError {
  const remedy = "the replica is as it was; on a reliable connection, call peer.resync()";
  return new EcsError("BAD_PACKET", `the packet ${what}: ${remedy}`);
}

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Reads a packet whose version and checksum are right, and never past its end. */
export class Input {
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  readonly #end: number;
  #at = 1;

  constructor(bytes: Uint8Array, kind = VERSION) {
    this.#bytes = bytes;
    this.#view = viewOf(bytes);
    this.#end = bytes.length - CHECKSUM_BYTES;
    if (this.#end < 1) throw damaged(`has only ${bytes.length} bytes`);
    if (checksum(this.#view, this.#end) !== this.#view.getUint32(this.#end, true))
      throw damaged("is damaged, or is no packet of a Replicator");
    if (bytes[0] === kind) return;
    const message = `the packet has wire format ${bytes[0]}, and this client reads ${VERSION}: use one release of Colonnade on both sides`;
    throw new EcsError("REPLICA_MISMATCH", message);
  }

  get left(): number {
    return this.#end - this.#at;
  }

  byte(): number {
    return this.#bytes[this.#skip(1)];
  }

  u32(): number {
    return this.#view.getUint32(this.#skip(4), true);
  }

  f32(): number {
    return this.#view.getFloat32(this.#skip(4), true);
  }

  f64(): number {
    return this.#view.getFloat64(this.#skip(8), true);
  }

  /** A safe integer. The checksum lies behind the end, so the first four bytes can always be read. */
  varint(): number {
    const bytes = this.#bytes;
    let at = this.#at;
    let byte = bytes[at++];
    let value = byte & 0x7f;
    for (let shift = 7; byte >= 0x80; shift += 7) {
      if (shift === 28) return this.#longVarint();
      byte = bytes[at++];
      value |= (byte & 0x7f) << shift;
    }
    if (at > this.#end) throw damaged("ends too early");
    this.#at = at;
    return value;
  }

  /** A varint of at most `max`. */
  upTo(max: number, what: string): number {
    const value = this.varint();
    if (value > max) throw damaged(`has ${value} as ${what}, where at most ${max} can be`);
    return value;
  }

  borrow(length: number): Uint8Array {
    const start = this.#skip(length);
    return this.#bytes.subarray(start, start + length);
  }

  /** A copy. */
  bytes(length: number): Uint8Array {
    return this.borrow(length).slice();
  }

  /** What `read` gives, and the bytes that it took, as a key. */
  keyed<T>(read: () => T): [T, string] {
    const start = this.#at;
    return [read(), this.#bytes.subarray(start, this.#at).join()];
  }

  text(length: number): string {
    return decoder.decode(this.bytes(length));
  }

  #longVarint(): number {
    let value = 0;
    for (let scale = 1; scale < 2 ** 56; scale *= 0x80) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80 && value <= Number.MAX_SAFE_INTEGER) return value;
    }
    throw damaged("has a number that is too large");
  }

  #skip(length: number): number {
    const start = this.#at;
    if (start + length > this.#end) throw damaged("ends too early");
    this.#at = start + length;
    return start;
  }
}

export function unzigzag(value: number): number {
  if (value <= 0x7fffffff) return (value >>> 1) ^ -(value & 1);
  return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
}
