// How generated code checks, reads and writes a field. Numbers and booleans are spelt out.
import { quote } from "../generate.js";
import type { Codec } from "./codec.js";
import { NumberCodec } from "./scalars.js";

/** The key under which a set of columns has its world's `Liveness`. */
export const WORLD = Symbol("world");

interface Named {
  readonly name: string;
  readonly codec: Codec;
}

const bits = new Int32Array(2);
const single = new Float32Array(bits.buffer);
const double = new Float64Array(bits.buffer);

/** What the source of these fields needs in its scope. */
export function scopeFor(fields: readonly Named[]): Record<string, unknown> {
  const codecs = fields.map(({ codec }, at) => [`codec${at}`, codec]);
  return { fields, WORLD, bits, single, double, ...Object.fromEntries(codecs) };
}

/** Each method takes the sources of its operands. */
export class FieldSource {
  readonly key: string;
  readonly codec: Codec;
  readonly #isNumber: boolean;
  readonly #isBoolean: boolean;

  constructor(
    field: Named,
    readonly at: number,
  ) {
    this.key = quote(field.name);
    this.codec = field.codec;
    this.#isBoolean = this.codec.kind === "bool";
    this.#isNumber = this.codec instanceof NumberCodec;
  }

  /** For a store through an accessor, in which integers wrap. */
  check(value: string): string {
    const test = this.#typeTest(value) ?? `codec${this.at}.isAssignable(${value})`;
    return this.#refuseUnless(test, value);
  }

  /** For a value that a call was given. */
  checkGiven(value: string): string {
    const range = this.codec instanceof NumberCodec ? this.codec.range : undefined;
    const isInRange = range ? ` && ${value} > ${range.min - 1} && ${value} < ${range.max + 1}` : "";
    const test = this.#typeTest(value) ?? `codec${this.at}.accepts(${value})`;
    return this.#refuseUnless(test + isInRange, value);
  }

  read(columns: string, row: string): string {
    const column = `${columns}[${this.key}]`;
    if (this.#isNumber) return `${column}[${row}]`;
    if (this.#isBoolean) return `${column}[${row}] !== 0`;
    return `codec${this.at}.load(${column}, ${row} * ${this.codec.cells}, ${columns}[WORLD])`;
  }

  write(columns: string, row: string, value: string): string {
    const column = `${columns}[${this.key}]`;
    if (this.#isNumber) return `${column}[${row}] = ${value};`;
    if (this.#isBoolean) return `${column}[${row}] = ${value} ? 1 : 0;`;
    return `codec${this.at}.store(${column}, ${row} * ${this.codec.cells}, ${value});`;
  }

  /** The value's 32-bit words, as elements of an array literal. */
  words(value: string): string {
    const { kind } = this.codec;
    if (kind === "f32") return `(single[0] = ${value}, bits[0])`;
    if (kind === "f64") return `(double[0] = ${value}, bits[0]), bits[1]`;
    if (kind === "ref") return `(double[0] = ${value} ?? 0, bits[0]), bits[1]`;
    return this.#isNumber || this.#isBoolean
      ? `${value} | 0`
      : `...codec${this.at}.words(${value})`;
  }

  #typeTest(value: string): string | undefined {
    if (this.#isNumber) return `typeof ${value} === "number"`;
    return this.#isBoolean ? `typeof ${value} === "boolean"` : undefined;
  }

  #refuseUnless(test: string, value: string): string {
    return `if (!(${test})) throw fields[${this.at}].wrongValue(${value});`;
  }
}

export const sourcesOf = (fields: readonly Named[]): FieldSource[] =>
  fields.map((field, at) => new FieldSource(field, at));
