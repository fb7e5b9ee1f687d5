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

/** How one field type's values are checked and stored. */
export interface Codec {
  /** The name of its constructor on `t`. */
  readonly name: string;
  readonly Column: NumberArrayConstructor;
  /** The bytes of one row. */
  readonly width: number;
  readonly initial: unknown;
  /** What `accepts` wants, to follow "must be". */
  readonly wants: string;
  accepts(value: unknown): boolean;
  read(column: NumberArray, row: number): unknown;
  /** Takes only what `accepts` does. */
  write(column: NumberArray, row: number, value: unknown): void;
  /** The same as source, given the sources of the arguments. */
  readonly inline: {
    accepts(value: string): string;
    read(column: string, row: string): string;
    write(column: string, row: string, value: string): string;
    /** The value's 32-bit words, separated by commas. It sees `wordScope`. */
    words(value: string): string;
  };
}

const bits = new Int32Array(2);
export const wordScope: Record<string, unknown> = {
  bits,
  single: new Float32Array(bits.buffer),
  double: new Float64Array(bits.buffer),
};

/** An accepted value's bytes, padded to whole words. */
export function wordsOf(codec: Codec, value: unknown): Int32Array {
  const words = new Int32Array(Math.ceil(codec.width / 4));
  const length = codec.width / codec.Column.BYTES_PER_ELEMENT;
  codec.write(new codec.Column(words.buffer, 0, length), 0, value);
  return words;
}

export function numberCodec(name: string, Column: NumberArrayConstructor): Codec {
  return {
    name,
    Column,
    width: Column.BYTES_PER_ELEMENT,
    initial: 0,
    wants: "a number",
    accepts: (value) => typeof value === "number",
    read: (column, row) => column[row],
    write(column, row, value) {
      column[row] = value as number;
    },
    inline: {
      accepts: (value) => `typeof ${value} === "number"`,
      read: (column, row) => `${column}[${row}]`,
      write: (column, row, value) => `${column}[${row}] = ${value}`,
      words(value) {
        if (name === "f32") return `(single[0] = ${value}, bits[0])`;
        return name === "f64" ? `(double[0] = ${value}, bits[0]), bits[1]` : `${value} | 0`;
      },
    },
  };
}

export const booleanCodec: Codec = {
  name: "bool",
  Column: Uint8Array,
  width: 1,
  initial: false,
  wants: "a boolean",
  accepts: (value) => typeof value === "boolean",
  read: (column, row) => column[row] !== 0,
  write(column, row, value) {
    column[row] = value ? 1 : 0;
  },
  inline: {
    accepts: (value) => `typeof ${value} === "boolean"`,
    read: (column, row) => `${column}[${row}] !== 0`,
    write: (column, row, value) => `${column}[${row}] = ${value} ? 1 : 0`,
    words: (value) => `${value} ? 1 : 0`,
  },
};
