import type { EcsError } from "../errors/index.js";
import { expected, isDetached } from "../errors/index.js";

export type NumberArray =
  | Float32Array
  | Float64Array
  | Int8Array
  | Int16Array
  | Int32Array
  | Uint8Array
  | Uint16Array
  | Uint32Array;

export interface NumberArrayConstructor {
  new (length: number): NumberArray;
  new (values: ArrayLike<number>): NumberArray;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): NumberArray;
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
}

export const ARRAYS: Record<string, NumberArrayConstructor> = {
  f32: Float32Array,
  f64: Float64Array,
  i8: Int8Array,
  i16: Int16Array,
  i32: Int32Array,
  u8: Uint8Array,
  u16: Uint16Array,
  u32: Uint32Array,
  bool: Uint8Array,
};

/** What a reference needs of its world. */
export interface Liveness {
  isAlive(entity: unknown): boolean;
}

/** How one field type's values are checked, and stored in `cells` elements of a typed array. */
export abstract class Codec {
  readonly Column: NumberArrayConstructor;
  /** The bytes of one value. */
  readonly width: number;
  /** The cells that come before the scalars, for a length. */
  readonly header: number = 0;
  readonly holdsEntities: boolean = false;
  /** Whether `chunks` can hand out its column as it is. */
  readonly isFlat: boolean = true;
  /** Whether a value is one number, which can be gathered and sorted by. */
  readonly isSingle: boolean = false;

  constructor(
    /** The name of its constructor on `t`. */
    readonly kind: string,
    readonly scalar: string,
    readonly cells: number,
    /** What `accepts` wants, to follow "must be". */
    readonly wants: string,
    readonly initial: unknown,
  ) {
    this.Column = ARRAYS[scalar];
    this.width = cells * this.Column.BYTES_PER_ELEMENT;
  }

  /** Whether a call may be given it. */
  abstract accepts(value: unknown): boolean;

  /** Whether an accessor may be assigned it. Integers then wrap, as in a kernel. */
  isAssignable(value: unknown): boolean {
    return this.accepts(value);
  }

  /** The error for a value that `accepts` refuses. `what` is the value's name. */
  wrongValue(what: string, value: unknown): EcsError {
    return expected(`${what} must be ${this.wants}`, value, "INVALID_VALUE");
  }

  /** A plain copy. */
  abstract load(column: NumberArray, at: number, world: Liveness): unknown;
  /** Takes only what is assignable. Unused cells become zero, so equal values have equal bytes. */
  abstract store(column: NumberArray, at: number, value: unknown): void;

  /** An accepted value's bytes, padded to whole words. */
  words(value: unknown): Int32Array {
    const words = new Int32Array(Math.ceil(this.width / 4));
    this.store(new this.Column(words.buffer, 0, this.cells), 0, value);
    return words;
  }
}

/** Such as "Float32Array". Unlike `instanceof`, it holds across realms. A detached array has none. */
export function typedArrayKind(value: unknown): string | undefined {
  // A `DataView` has no length.
  const isTyped = ArrayBuffer.isView(value) && "length" in value && !isDetached(value);
  return isTyped ? (value as NumberArray)[Symbol.toStringTag] : undefined;
}

export function isNumberArray(value: unknown): value is NumberArray {
  return typedArrayKind(value)?.startsWith("Big") === false;
}
