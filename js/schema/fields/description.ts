import type { Codec } from "./codec.js";
import { GridCodec } from "./grid.js";
import { EnumCodec } from "./scalars.js";
import { BufferCodec, BytesCodec, ListCodec } from "./sequences.js";

export interface TypeDescription {
  /** The name of its constructor on `t`. */
  readonly type: string;
  /** Of an enum, in order. */
  readonly members?: readonly (string | number)[];
  /** Of a string or bytes. */
  readonly maxBytes?: number;
  /** Of a tuple, an array, a buffer or a tilemap. */
  readonly element?: TypeDescription;
  /** Of a tuple or a buffer; of an array, its most. */
  readonly length?: number;
  /** Of a tilemap. */
  readonly width?: number;
  readonly height?: number;
}

export function describeType(codec: Codec): TypeDescription {
  const type = codec.kind;
  if (codec instanceof EnumCodec) return { type, members: [...codec.members] };
  if (codec instanceof BytesCodec) return { type, maxBytes: codec.max };
  if (codec instanceof ListCodec)
    return { type, element: describeType(codec.element), length: codec.max };
  if (codec instanceof BufferCodec)
    return { type, element: { type: codec.scalar }, length: codec.cells };
  if (codec instanceof GridCodec)
    return { type, element: { type: codec.scalar }, width: codec.columns, height: codec.rows };
  return { type };
}
