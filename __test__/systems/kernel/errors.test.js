import { component, explain, optional, system, t, World, write } from "colonnade";
import { describe, expect, test } from "vitest";
import { Health, Position, refusal, Velocity } from "../../support/fixtures.js";
import { AWKWARD, fromSource } from "./harness.js";

function added(kernel, { query = [write(Position), Velocity], uses } = {}) {
  const world = new World();
  const subject = system({ name: "move", query, uses, kernel });
  world.addSystems(subject);
  return { world, subject };
}

/** The text from the first caret to the end of its line. */
function pointedAt({ message }) {
  const lines = message.split("\n");
  const caret = lines.findIndex((line) => /^ +\| +\^$/.test(line));
  return lines[caret - 1].slice(lines[caret].length - 1);
}

describe("a kernel that cannot be compiled is refused when it is added", () => {
  test("for a variable from outside", () => {
    const MAX = 5;
    const kernel = (p) => {
      p.x = Math.min(p.x, MAX);
    };
    const problem = /move.*`MAX` comes from outside the kernel: pass it in `uses`/;
    expect(pointedAt(refusal(() => added(kernel), "KERNEL_COMPILE", problem))).toBe("MAX);");
  });

  test("for an import, by the name that was written", () => {
    const kernel = (p) => {
      p.x = AWKWARD.length;
    };
    refusal(() => added(kernel), "KERNEL_COMPILE", /`AWKWARD` comes from outside the kernel/);
  });

  test.each([
    ["v.x = 1", "x = 1", /Velocity is read-only here: ask for `write\(Velocity\)`/],
    ["p.z = 1", "z = 1", /Position has no field `z`: use one of `x`, `y`/],
    ["p.x = v.x > 0", "x = v.x > 0", /Position.x holds a number and is given a boolean/],
    ["p.x = ctx.random(1, 6)", "random(1, 6)", /no use for a range/],
    ["p.x = Math.random()", "random()", /Math.random/],
    ["p.x = new Date()", "new Date()", /`new`.*`each`/],
    ["p.x = y; const y = 1", "y; const y = 1", /before its declaration/],
    ["function f(n) { return f(n) } f(1)", "f(n) } f(1)", /recursion/],
  ])("for %s", (body, rest, problem) => {
    const kernel = fromSource(`(p, v, ctx) => {\n\t${body}\n}`);
    expect(pointedAt(refusal(() => added(kernel), "KERNEL_COMPILE", problem))).toBe(rest);
  });

  test("for a helper that is not self-contained, with the call that reached it", () => {
    const DRAG = 0.9;
    const uses = { slow: (speed) => speed * DRAG };
    const kernel = (p, v, { slow }) => {
      p.x = slow(v.x);
    };
    const error = refusal(
      () => added(kernel, { uses }),
      "KERNEL_COMPILE",
      /outside the helper `slow`/,
    );
    expect(pointedAt(error)).toBe("DRAG");
    expect(error.message).toMatch(/in `slow`, called here:\n.*p\.x = slow\(v\.x\)/);
  });

  test("for a function without source", () => {
    const kernel = (p, _, { sin }) => sin(p.x);
    refusal(() => added(kernel, { uses: { sin: Math.sin } }), "KERNEL_COMPILE", /no source/);
  });
});

describe("a fault stops its own row, and is thrown when the others have run", () => {
  test("on an optional component that is absent", () => {
    const kernel = (p, health) => {
      p.x = 1;
      p.y = health.now;
    };
    const { world } = added(kernel, { query: [write(Position), optional(Health)] });
    const [without, whole] = [world.spawn(Position), world.spawn(Position, Health)];
    const error = refusal(() => world.step(), "KERNEL_FAULT", /move.*Health is null here/s);
    expect(pointedAt(error)).toBe("now;");
    expect(world.get(without, Position)).toEqual({ x: 1, y: 0 });
    expect(world.get(whole, Position)).toEqual({ x: 1, y: 100 });
  });

  test("on storing undefined, among rows of the same vector", () => {
    const Gear = component("Gear", { index: t.u8(), ratio: t.f64() });
    const kernel = (gear) => {
      gear.ratio = [3.5, 2, 1][gear.index];
    };
    const { world } = added(kernel, { query: [write(Gear)] });
    const gears = [0, 1, 3, 2, 0, 9, 1].map((index) => world.spawn(Gear({ index })));
    refusal(() => world.step(), "KERNEL_FAULT", /Gear.ratio holds a number and is given undefined/);
    expect(gears.map((gear) => world.get(gear, Gear.ratio))).toEqual([3.5, 2, 0, 1, 3.5, 0, 2]);
  });
});

describe("explain", () => {
  test("tells that branches and loops are vectorised", () => {
    const { world, subject } = added((p, v) => {
      while (p.x < v.x) p.x += p.y > 0 ? 2 : 1;
    });
    const { vectorized, lanes, reason } = explain(world, subject);
    expect(vectorized).toBe(true);
    expect(lanes).toBeGreaterThanOrEqual(4);
    expect(reason ?? null).toBeNull();
  });

  test("tells why a kernel is not, which still runs", () => {
    const { world, subject } = added(fromSource(`(p, v) => { ${"p.x += v.x;".repeat(4100)} }`));
    const { vectorized, lanes, reason } = explain(world, subject);
    expect({ vectorized, lanes }).toEqual({ vectorized: false, lanes: 1 });
    expect(reason).toMatch(/operations/);
    const entity = world.spawn(Position, Velocity({ x: 2 }));
    world.step();
    expect(world.get(entity, Position.x)).toBe(8200);
  });
});
