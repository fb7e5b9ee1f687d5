import type { Codec } from "./codec.js";
import { EnumCodec } from "./scalars.js";
import { BufferCodec, BytesCodec, ListCodec } from "./sequences.js";

export interface TypeDescription {
  /** The name of its constructor on `t`. */
  readonly type: string;
  /** Of an enum, in order. */
  readonly members?: readonly (string | number)[];
  /** Of a string or bytes. */
  readonly maxBytes?: number;
  /** Of a tuple, an array or a buffer. */
  readonly element?: TypeDescription;
  /** Of a tuple or a buffer; of an array, its most. */
  readonly length?: number;
}

export function describeType(codec: Codec): TypeDescription {
  const type = codec.kind;
  if (codec instanceof EnumCodec) return { type, members: [...codec.members] };
  if (codec instanceof BytesCodec) return { type, maxBytes: codec.max };
  if (codec instanceof ListCodec)
    return { type, element: describeType(codec.element), length: codec.max };
  if (codec instanceof BufferCodec)
    return { type, element: { type: codec.scalar }, length: codec.cells };
  return { type };
}
