import { describe, expect, test } from "vitest";
import { expectSameAsV8, fromSource, simulate } from "./harness.js";

const uses = {
  limit: 2.5,
  debug: false,
  lerp: (from, to, share = 0.5) => from + (to - from) * share,
  length: ({ f32: x, f64: y }) => Math.sqrt(x * x + y * y),
  twice: (f, x) => f(f(x)),
  heal(target, amount) {
    if (target === null) return false;
    target.i32 += amount;
    return true;
  },
  onlyForEach: (x) => `${x}`,
};

// Sources are text, so that neither the test runner nor the formatter changes what is compiled.
const withBody = (body) => fromSource(`(a, b, c, ctx) => { ${body} }`);
const options = { uses, rows: [403, 202] };

const SCENARIOS = {
  "a read sees what the write rounded or wrapped": `
    a.f32 = b.f64; a.i8 = b.f64; a.u16 = b.f64; a.f64 = a.f32 + a.i8 + a.u16;`,
  "an assignment gives the value before it was wrapped":
    "a.f64 = (a.u8 = b.f64) + (a.i8 += 200) + ++a.u16;",
  "integer products keep -0 and round past 2^53":
    "a.f64 = b.i8 * a.i8; a.f32 = -b.u8; a.i32 *= b.i32;",
  remainders: "a.f64 = b.i32 % b.i8; a.f32 = b.f32 % 1; a.i32 = ctx.entity % 7; a.u32 %= 16;",
  "rounding and signs": "a.f64 = Math.round(b.f64); a.f32 = Math.round(b.f32) * Math.sign(a.f32);",
  "min and max of any number of arguments": `
    a.f64 = Math.min(a.f64, b.f64, 0); a.f32 = Math.max(b.f32, -0, a.f32); a.bool = Math.max() < Math.min();`,
  "the exact powers":
    "a.f64 = b.f64 ** 2 + Math.pow(b.f32, 0.5); a.f32 = b.f32 ** 0.5; a.u32 = 2 ** (b.u8 & 31);",
  "the special cases of a power": `
    const y = [NaN, Infinity, -Infinity, 0, -0, 1][b.u8 % 6]; a.f64 = b.f64 ** y; a.f32 = Math.sign(b.f32) ** y;`,
  constants: `
    a.f64 = [Math.E, Math.LN2, Math.LN10, Math.LOG2E, Math.LOG10E, Math.PI, Math.SQRT2, Math.SQRT1_2,
      Number.EPSILON, Number.MAX_VALUE, Number.MIN_VALUE, Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER,
      Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY][ctx.entity % 16];`,
  conversions: `
    a.f64 = Number(b.bool) + null + +true; a.f32 = undefined + Math.sqrt();
    a.bool = Boolean(b.f32) === isNaN(c?.f32) || isFinite(b.bool) === Number.isFinite(b.bool);`,
  "loose and strict equality": `
    a.u8 = (b.bool == 1) | (b.bool === 1) << 1 | (c == void 0) << 2 | (c === void 0) << 3 | (null == 0) << 4 | (c === a) << 5;`,
  "logical operators as values": "a.f64 = (b.bool && b.f64) || (c && c.f64) || ctx.limit;",
  "logical assignment": "let x = c?.f32; x ??= b.f32; x ||= 4; x &&= x + 1; a.f32 = x;",
  "optional chains": `
    const box = b.bool ? { inner: c } : undefined; a.f64 = box?.inner?.f64 ?? -1;
    const f = c && ((x) => x + c.u8); a.u16 = f?.(2) ?? 9;`,
  "an accessor chosen by the row":
    "const target = b.bool && c ? c : a; target.i32 += (c ?? b).i32;",
  "a variable that is set on every path": "let x; if (b.bool) x = 1; else x = b.f32; a.f32 = x;",
  "a variable that changes type in a loop": `
    let best = null;
    for (let i = 0; i < (b.u8 & 7); i++) if (best === null || i * b.f32 < best) best = i * b.f32;
    a.f64 = best ?? 99;`,
  "var is hoisted, and may be declared again": `
    a.bool = x === undefined; if (b.bool) { var x = 2; } var x; for (var i = 0; i < 3; i++); a.u8 = (x ?? 5) + i;`,
  "blocks shadow":
    "let x = 1; { let x = 2; { const Math = { abs: (y) => y + x }; a.u8 = Math.abs(1); } } a.i8 = x;",
  "switch falls through, with default anywhere": `
    switch (b.u8 & 7) { case 1: a.i32++; default: a.i32 *= 2; case 2: a.i32 -= 3; break; case a.u8++ & 7: return; }
    switch (true) { case b.f32 > 1: a.i8 = 1; break; case b.f32 < 0: a.i8 = 2; }`,
  labels: `
    found: { rows: for (let y = 0; y < 4; y++) for (let x = 0; x < 4; x++) {
      if (x > y) continue rows; if (x * y === b.i8) break found; if (x + y === b.u8) break rows; a.i32 += x;
    } a.u8 = 77; }`,
  "loops whose length differs by row": `
    let n = b.u8 + 1, steps = 0; while (n !== 1) { n = n % 2 ? 3 * n + 1 : n / 2; steps++; } a.u16 = steps;`,
  swaps: "[a.i32, a.u32] = [a.u32, a.i32]; ({ x: a.f32, y: a.f64 = 3 } = { x: a.f64 });",
  destructuring: `
    const { sqrt, PI: pi } = Math, { f32: x, "f64": y } = b, [, second, third = 7, { deep: [z] }] = [1, x, void 0, { deep: [y] }];
    a.f64 = sqrt(second) * pi + third + z + b["u8"];`,
  "literals carried through loops and returns": `
    const turn = ({ x, y }) => { if (x > y) return { x: y, y: -x }; return { x: x + 1, y }; };
    let v = { x: b.f32, y: b.i8 }; for (let i = 0; i < (b.u8 & 3); i++) v = turn(v);
    const find = () => { for (let i = 0; i < 5; i++) if (i === b.i8) return [i, i * v.x]; return null; };
    a.f32 = v.x; a.f64 = find()?.[1] ?? v.y;`,
  "arrays indexed by the row": `
    const weights = [0.5, b.f32, 4]; a.f64 = weights[b.f64] ?? -1;
    for (let i = 0; i < weights.length; i++) a.f32 += weights[i];`,
  "closures share their variables": `
    const counter = (step) => { let n = 0; return () => (n += step); };
    const up = counter(b.i8), down = counter(-1); up(); if (b.bool) up(); a.i32 = up() * 100 + down();`,
  "functions are hoisted, and defaults see earlier parameters": `
    a.f64 = area(b.f32) + area(b.f32, b.u8) + area(2, c?.u8); function area(w, h = w) { return w * h; }`,
  "a function chosen by the row":
    "a.f64 = (b.bool ? Math.floor : b.u8 > 3 ? (x) => x + a.u8++ : ctx.lerp)(b.f64, 1);",
  "helpers take accessors and functions": `
    const { lerp, length, twice, heal } = ctx;
    a.f64 = twice((x) => twice((y) => lerp(y, length(b)), x), 1); a.bool = heal(c, b.i8);`,
  "code that a constant turns off is not compiled": "if (ctx.debug) console.log(a.f32); a.u8++;",
  "the frame and the entity": "a.f64 = ctx.entity; a.u32 = ctx.tick; a.f32 = ctx.dt;",
  "a minifier's output": `"use strict";var t=b.f32,n=!0;t>0?(a.f32=t,n=!1):t<-1&&a.u8++,c&&(c.bool=n),void 0===t||(a.i8^=1e3)`,
};

test.each(Object.entries(SCENARIOS))("%s", (_, body) => {
  expect(expectSameAsV8(withBody(body), options)).toMatchObject({
    faulted: false,
    explanation: { vectorized: true },
  });
});

test("functions in every form", () => {
  const key = "computed";
  const forms = {
    method(a, { f32 }, _, { dt, limit: scale }) {
      a.f32 += f32 * dt * scale;
    },
    "quoted key"(a) {
      a.u8++;
    },
    [key](a) {
      a.u8--;
    },
    expression: function named(a) {
      a.i8++;
    },
    arrow: (a) => a.i16++,
  };
  for (const kernel of Object.values(forms)) expectSameAsV8(kernel, options);
});

test.each([
  'const f = /* @__PURE__ */ __name((x) => x + 1, "f"); a.u8 = f(a.u8);',
  'function f(x) { return x + 1; } n(f, "f"), a.u8 = f(a.u8);',
  "cov_1x9z().f[0]++; cov_1x9z().s[3]++; a.u8 = (cov_1x9z().b[0][1]++, a.u8 + 1);",
])("what tools leave behind is ignored: %s", (body) => {
  expectSameAsV8(withBody(body), { oracle: withBody("a.u8++") });
});

describe("approximate functions are within a few units of V8's last place", () => {
  const equal = (x, y) => Object.is(x, y) || (y !== 0 && Math.abs(x / y - 1) < 1e-15);
  const unary = "acos acosh asin asinh atan atanh cbrt cos cosh exp expm1 log log10 log1p log2";
  test.each([
    ...`${unary} sin sinh tan tanh hypot`.split(" ").map((name) => `Math.${name}(b.f64)`),
    ...["atan2", "pow", "hypot"].map((name) => `Math.${name}(b.f64, b.f32)`),
    "Math.hypot(b.f64, b.f32, b.i8)",
  ])("%s", (call) => {
    expectSameAsV8(withBody(`a.f64 = ${call}`), { ...options, equal });
  });
});

describe('precision: "f32"', () => {
  const single = { ...options, precision: "f32" };

  test("rounds each operation on floats", () => {
    const oracle = withBody(`const f = Math.fround;
      a.f64 = f(f(f(f(b.f64) * f(0.1)) + f(b.i32)) / f(ctx.dt));`);
    const kernel = withBody("a.f64 = (b.f64 * 0.1 + b.i32) / ctx.dt");
    expectSameAsV8(kernel, { ...single, oracle });
    expect(simulate({ kernel }, single).columns).not.toEqual(simulate({ kernel }, options).columns);
  });

  test.each([
    "a.f64 = ctx.entity + 16777217; a.bool = ctx.tick + 16777216 < 16777217",
    "a.i32 = a.i32 * 3 + b.u32; a.u32 = Math.floor(b.u32 / 7) * 7",
    "a.bool = b.f64 === a.f64 || b.i32 < b.f32; a.f64 = Math.max(-b.f64, b.u32)",
  ])("leaves integers, copies and comparisons exact: %s", (body) => {
    expectSameAsV8(withBody(body), single);
  });
});
