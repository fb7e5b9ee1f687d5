import { component, explain, isEcsError, optional, system, t, World, write } from "colonnade";
import { expect } from "vitest";
import { onEveryBackEnd } from "./back-ends.js";

export const INTEGER_FIELDS = ["i8", "i16", "i32", "u8", "u16", "u32"];
export const FLOAT_FIELDS = ["f32", "f64"];
const FIELDS = [...INTEGER_FIELDS, ...FLOAT_FIELDS, "bool"];

const everyType = (name) =>
  component(name, Object.fromEntries(FIELDS.map((type) => [type, t[type]()])));

/** Each has a field of every type, named after it. */
export const [A, B, C] = ["A", "B", "C"].map(everyType);
/** Kernels take `(a, b, c, ctx)`. */
export const query = [write(A), B, optional(write(C))];

const MAGNITUDES = [
  ...[0, 0.1, 0.25, 0.49999999999999994, 0.5, 1, 1.5, 2, 2.5, 3, 7, 31, 32, 100],
  ...[7, 8, 15, 16, 23, 24, 31, 32, 51, 52, 53].flatMap((bits) =>
    [-1, -0.5, 0, 1].map((step) => 2 ** bits + step),
  ),
  ...[2 ** 63, 2 ** 64 + 4096, 1e21, 3.4028235e38, 1e39, Number.MAX_VALUE, Infinity],
  ...[1e-7, 1e-40, 1.4e-45, 1e-310, Number.MIN_VALUE],
];
export const AWKWARD = [NaN, ...MAGNITUDES.flatMap((magnitude) => [magnitude, -magnitude])];

/** A seeded source of choices. */
export class Dice {
  constructor(seed) {
    this.state = Math.imul(seed, 0x85ebca6b);
  }

  below(limit) {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) % limit;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  number() {
    const kind = this.below(8);
    if (kind < 3) return this.pick(AWKWARD);
    if (kind < 5) return this.below(9) - 3;
    if (kind < 6) return this.pick([0, -0, NaN, Infinity, -Infinity, this.below(2 ** 32)]);
    return (this.below(2001) - 1000) / 37;
  }
}

/** A function whose source is exactly this. */
export const fromSource = (source) => new Function(`return ${source}`)();

function eachColumn(world, visit) {
  for (const [name, definition] of Object.entries({ a: A, b: B, c: C })) {
    world.query(write(definition)).chunks((columns, count) => {
      for (const field of FIELDS) visit(columns[field].subarray(0, count), `${name}.${field}`);
    });
  }
}

function stepFaults(world) {
  try {
    world.step();
    return false;
  } catch (error) {
    if (isEcsError(error) && error.code === "KERNEL_FAULT") return true;
    throw error;
  }
}

/** Runs a system for two ticks, on a table with `C` and one without, and gives every column. */
export function simulate(body, { rows = [61, 43], seed = 1, executor, uses, precision } = {}) {
  const world = new World({ executor });
  try {
    world.spawnMany(rows[0], A, B, C);
    world.spawnMany(rows[1], A, B);
    const dice = new Dice(seed);
    eachColumn(world, (column) => {
      for (let row = 0; row < column.length; row++) column[row] = dice.number();
    });
    const isKernel = "kernel" in body;
    const subject = system({
      name: "subject",
      query,
      uses,
      ...(isKernel && { precision }),
      ...body,
    });
    world.addSystems(subject);
    const faulted = [stepFaults(world), stepFaults(world)].includes(true);
    const columns = [];
    eachColumn(world, (column, name) => columns.push({ name, values: column.slice() }));
    return { columns, faulted, explanation: isKernel ? explain(world, subject) : undefined };
  } finally {
    world.dispose();
  }
}

/** Asserts that every back end leaves what V8 does when it runs `oracle`, and gives the widest's run. */
export function expectSameAsV8(kernel, { oracle = kernel, equal = Object.is, ...options } = {}) {
  let threw = false;
  // Where JavaScript throws, a kernel stops only that row.
  const each = (a, b, c, ctx) => {
    try {
      oracle(a, b, c, ctx);
    } catch {
      threw = true;
    }
  };
  const expected = simulate({ each }, options);
  return onEveryBackEnd(() => {
    const actual = simulate({ kernel }, options);
    const context = `in ${actual.explanation.lanes} lanes, seed ${options.seed}, after\n${kernel}\n`;
    expect(actual.faulted, `whether a row faulted ${context}`).toBe(threw);
    expect(actual.columns.length).toBe(expected.columns.length);
    actual.columns.forEach(({ name, values }, at) => {
      const wanted = expected.columns[at].values;
      const row = values.findIndex((value, row) => !equal(value, wanted[row]));
      if (row < 0) return;
      expect(values[row], `${name} in row ${row} of ${values.length}, ${context}`).toBe(
        wanted[row],
      );
    });
    return actual;
  });
}
