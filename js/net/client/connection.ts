// Which packets a replica has applied, and so which it can apply next.

import type { Bytes } from "../../schema/bytes.js";
import { EcsError } from "../../schema/errors/index.js";
import { checksum } from "./checksum.js";
import { CHECKSUM_BYTES, damaged, type Input, VERSION, viewOf } from "./input.js";

const [UNRELIABLE, OPENING, LAGGING, RESERVED] = [1, 2, 4, 8];
const FLAG_BITS = 4;
const ACK_BYTES = 21;
/** How many earlier connections are remembered, so that their late packets are passed over. */
const MAX_RETIRED = 16;

export interface Header {
  /** An unreliable connection has one. */
  readonly stream: number | undefined;
  readonly sequence: number;
  readonly tick: number;
  /** The packet by whose records this one names its own, if any. */
  readonly base: number | undefined;
  /** Whether records say since when their baselines have been untrue. */
  readonly isLagging: boolean;
  /** That of the code for errors. */
  readonly order: number;
  /** If a manifest follows: the first packet since the server last started from nothing. */
  readonly start: number | undefined;
}

export function readHeader(input: Input): Header {
  const flags = input.byte();
  if (flags & RESERVED) throw damaged("has an unknown flag");
  const stream = flags & UNRELIABLE ? input.u32() : undefined;
  const [sequence, tick] = [input.varint(), input.varint()];
  const oldest = stream === undefined ? 0 : sequence;
  const age = stream === undefined ? 1 : input.upTo(sequence, "the age of its base");
  const base = age === 0 ? undefined : sequence - age;
  const start = flags & OPENING ? sequence - input.upTo(oldest, "its age") : undefined;
  const [isLagging, order] = [(flags & LAGGING) !== 0, flags >> FLAG_BITS];
  return { stream, sequence, tick, base, isLagging, order, start };
}

const outOfOrder = (message: string) => new EcsError("PACKET_OUT_OF_ORDER", message);

export class Connection {
  #last: Header | undefined;
  #start: number | undefined;
  /** A bit for each of the 32 packets before the last. */
  #earlier = 0;
  readonly #retired: number[] = [];

  /** Whether a packet starts from nothing, builds on those applied, or is of no more use. */
  judge({ stream, sequence, start }: Header): "fresh" | "next" | "stale" {
    const last = this.#last;
    if (stream === undefined && start !== undefined) return "fresh";
    if (stream !== undefined && this.#retired.includes(stream)) return "stale";
    if (last === undefined || stream !== last.stream) {
      if (start !== undefined) return "fresh";
      const remedy = "apply a peer's packets from the first on, or call peer.resync()";
      throw outOfOrder(
        `the packet is from a connection whose start this replica missed: ${remedy}`,
      );
    }
    if (stream === undefined && sequence !== last.sequence + 1) {
      const remedy = "call peer.resync(), and connect with reliable: false if packets can be lost";
      throw outOfOrder(`packet ${sequence} came after packet ${last.sequence}: ${remedy}`);
    }
    if (sequence <= last.sequence) return "stale";
    if (start !== undefined && start !== this.#start) return "fresh";
    return "next";
  }

  applied(header: Header, isFresh: boolean): void {
    const last = this.#last;
    if (last?.stream !== undefined && last.stream !== header.stream)
      if (this.#retired.push(last.stream) > MAX_RETIRED) this.#retired.shift();
    const gap = isFresh || last === undefined ? Infinity : header.sequence - last.sequence;
    this.#earlier = gap > 32 ? 0 : ((this.#earlier << 1) | 1) << (gap - 1);
    this.#start = header.start ?? this.#start;
    this.#last = header;
  }

  /** Nothing before the first packet, and on a reliable connection. */
  get receipt(): { stream: number; newest: number; earlier: number } | undefined {
    const { stream, sequence = 0 } = this.#last ?? {};
    return stream === undefined ? stream : { stream, newest: sequence, earlier: this.#earlier };
  }

  /** Before the first packet, and on a reliable connection, it is one that the server passes over. */
  acknowledgement(): Bytes {
    const last = this.#last;
    return writeAck(
      new Uint8Array(ACK_BYTES),
      last?.stream ?? 0,
      last?.sequence ?? -1,
      this.#earlier,
    );
  }
}

export function writeAck(bytes: Bytes, stream: number, newest: number, earlier: number): Bytes {
  const [view, end] = [viewOf(bytes), ACK_BYTES - CHECKSUM_BYTES];
  view.setUint8(0, VERSION);
  view.setUint32(1, stream, true);
  view.setInt32(5, newest, true);
  view.setInt32(9, Math.floor(newest / 2 ** 32), true);
  view.setInt32(13, earlier, true);
  view.setUint32(end, checksum(view, end), true);
  return bytes;
}
