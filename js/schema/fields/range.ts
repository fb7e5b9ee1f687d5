/** The numbers that an integer type holds, once a fraction has been cut off. */
export class IntegerRange {
  constructor(
    readonly min: number,
    readonly max: number,
  ) {}

  /** To follow "must be". */
  get wants(): string {
    return `a number from ${this.min} to ${this.max}`;
  }

  has(value: number): boolean {
    return value > this.min - 1 && value < this.max + 1;
  }

  /** The index of the first of `count` numbers that it lacks, or -1. */
  findOutside(values: ArrayLike<number>, count: number): number {
    for (let at = 0; at < count; at++) if (!this.has(values[at])) return at;
    return -1;
  }
}

const signed = (bits: number) => new IntegerRange(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1);
const unsigned = (bits: number) => new IntegerRange(0, 2 ** bits - 1);

/** By the name of the typed array. Floats have none. */
export const INTEGER_RANGES: Readonly<Record<string, IntegerRange | undefined>> = {
  Int8Array: signed(8),
  Int16Array: signed(16),
  Int32Array: signed(32),
  Uint8Array: unsigned(8),
  Uint8ClampedArray: unsigned(8),
  Uint16Array: unsigned(16),
  Uint32Array: unsigned(32),
};
