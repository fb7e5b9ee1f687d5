import { addon } from "../host/addon.js";
import { mathNames } from "../schema/system/uses.js";

/** The language lets each runtime approximate these in its own way. */
const UNARY =
  "acos acosh asin asinh atan atanh cbrt cos cosh exp expm1 log log10 log1p log2 sin sinh tan tanh";
const BINARY = "atan2 pow";
const EXACT = "abs ceil clz32 floor fround imul max min round sign sqrt trunc";
const CONSTANTS = "E LN10 LN2 LOG10E LOG2E PI SQRT1_2 SQRT2";

function members(names: string, make: (name: string) => unknown) {
  return names.split(" ").map((name) => [name, make(name)] as const);
}

function unary(name: string) {
  const native = addon.mathFunction(name);
  return (x: number) => native(+x);
}

function binary(name: string) {
  const native = addon.mathFunction(name);
  return (x: number, y: number) => native(+x, +y);
}

const ofTwoSides = binary("hypot");
const hypot = (first = 0, ...others: number[]) =>
  others.reduce((length, side) => ofTwoSides(length, side), Math.abs(first));

const functions = [
  ...members(UNARY, unary),
  ...members(BINARY, binary),
  ...members("hypot", () => hypot),
];

/** `Math` without `random`, with exactly the bits that kernels give, on every runtime. */
export const math = Object.freeze(
  Object.fromEntries([
    ...functions,
    ...members(`${EXACT} ${CONSTANTS}`, (it) => Reflect.get(Math, it)),
  ]),
) as Readonly<Pick<Math, Exclude<keyof Math, "random" | "f16round" | symbol>>>;

mathNames.set(math, undefined);
for (const [name, member] of Object.entries(math))
  if (typeof member === "function") mathNames.set(member, name);
