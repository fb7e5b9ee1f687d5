// A call refuses a number that an integer field cannot hold. A store wraps it.
import {
  component,
  event,
  relation,
  singleton,
  system,
  t,
  template,
  World,
  write,
} from "colonnade";
import { editor } from "colonnade/editor";
import { describe, expect, test } from "vitest";
import { refusal } from "../support/fixtures.js";

describe.each([
  ["i8", Int8Array, -128, 127],
  ["i16", Int16Array, -32_768, 32_767],
  ["i32", Int32Array, -(2 ** 31), 2 ** 31 - 1],
  ["u8", Uint8Array, 0, 255],
  ["u16", Uint16Array, 0, 65_535],
  ["u32", Uint32Array, 0, 2 ** 32 - 1],
])("t.%s", (type, Typed, min, max) => {
  const fields = { n: t[type]() };
  const [One, Whole] = [component("One", fields), singleton("Whole", fields)];
  const [Hit, Owes] = [event("Hit", fields), relation("Owes", { fields })];
  const Many = component("Many", {
    pair: t.tuple(t[type](), 2),
    list: t.array(t[type](), 4),
    cells: t.buffer(t[type](), 2),
  });
  const outside = [min - 1, max + 1, Number.NaN, Infinity, -Infinity, 2 ** 53];
  const range = `must be a number from ${min} to ${max}`;

  function scene() {
    const world = new World().use(editor());
    const e = world.spawn(One, Many({ list: [0] }));
    world.register(Whole, Hit, Owes);
    return { world, e, many: world.accessor(e, write(Many)) };
  }

  test("every call refuses what is out of range, names the range and changes nothing", () => {
    const { world, e, many } = scene();
    const inWalk = (call) => world.query(One).each(call);
    const calls = [
      (n) => One({ n }),
      (n) => Owes(e, { n }),
      (n) => t[type]().default(n),
      (n) => t.buffer(t[type](), 1).default([n]),
      (n) => world.set(e, One.n, n),
      (n) => world.set(e, One, { n }),
      (n) => world.set(Whole.n, n),
      (n) => world.replace(e, One, { n }),
      (n) => world.emit(Hit, { n }),
      (n) => world.scatter([e, e], One.n, [1, n]),
      (n) => world.scatter([e, e], One.n, Float64Array.of(1, n)),
      (n) => world.commands.set(e, One.n, n),
      (n) => world.commands.emit(Hit, { n }),
      (n) => world.editor.field(e, One.n).set(n),
      (n) => Many({ pair: [1, n] }),
      (n) => Many({ cells: Float64Array.of(1, n) }),
      (n) => world.set(e, Many.list, [n]),
      (n) => world.set(e, Many.cells, [1, n]),
      (n) => many.list.push(n),
      (n) => many.list.splice(0, 1, n),
      (n) => many.pair.fill(n),
      (n) => inWalk(() => world.set(e, One.n, n)),
      (n) => world.query(write(Many)).chunks((columns) => columns.list.set(0, [n])),
    ];
    const hash = world.hash();
    for (const call of calls) {
      for (const n of outside) refusal(() => call(n), "INVALID_VALUE", `${range}, but got ${n}`);
      expect(world.hash()).toBe(hash);
    }
    refusal(() => Many({ pair: [1, max + 1] }), "INVALID_VALUE", /^Many\.pair\[1\] must be/);
    for (const call of calls) call(max);
  });

  test("a call takes the ends of the range, and cuts a fraction off", () => {
    const { world, e } = scene();
    for (const n of [min, max, min - 0.5, max + 0.5, 1.9]) {
      const stored = Typed.of(n)[0];
      expect(stored).toBe(Math.trunc(n) + 0);
      expect(world.get(world.spawn(One({ n })), One.n)).toBe(stored);
      world.scatter([e], One.n, Float64Array.of(n, Number.NaN));
      world.set(e, Many.pair, [n, n]);
      expect([world.get(e, One.n), ...world.get(e, Many.pair)]).toEqual([stored, stored, stored]);
    }
  });

  test.each(["each", "kernel"])("stores in %s wrap as in a typed array", (body) => {
    for (const n of outside) {
      const { world, e } = scene();
      const run = (one, many, { n }) => {
        one.n = n;
        many.pair = [n, 0];
        many.pair[1] = n;
        many.cells[0] = n;
      };
      const query = [write(One), write(Many)];
      world.runSystem(system({ name: "store", query, uses: { n }, [body]: run }));
      const { pair, cells } = world.get(e, Many);
      expect([world.get(e, One.n), ...pair, cells[0]]).toEqual([...Typed.of(n, n, n, n)]);
    }
  });

  test.each(["each", "kernel"])("the calls of a context refuse in %s", (body) => {
    const bodies = [
      (_, { Hit, n }) => Hit.emit({ n }),
      (_, { Owes, entity, n }) => Owes.add(entity, entity, { n }),
      (_, { Many, entity, n }) => Many.add(entity, { cells: [0, n] }),
      (_, { Blank, n }) => Blank.spawn({ One: { n } }),
    ];
    for (const run of bodies) {
      const { world } = scene();
      const uses = { Hit, Owes, Many, Blank: template(One), n: max + 1 };
      const failing = system({ name: "give", query: [One], uses, [body]: run });
      const { cause } = refusal(() => world.runSystem(failing), "SYSTEM_FAILED", range);
      expect([cause.code, world.entityCount]).toEqual(["INVALID_VALUE", 1]);
    }
  });
});

const Load = component("Load", { mass: t.f64(), owner: t.ref() });

test("a kernel's refused call stops only its own row", () => {
  const Hit = event("Hit", { damage: t.u8() });
  const world = new World();
  const hits = world.reader(Hit);
  for (const mass of [1, 300, 3, Number.NaN, 5]) world.spawn(Load({ mass }));
  const kernel = (load, { Hit }) => {
    Hit.emit({ damage: load.mass });
    Hit.emit({ damage: 0 });
  };
  world.addSystems(system({ name: "hit", query: [Load], uses: { Hit }, kernel }));
  refusal(() => world.step(), "SYSTEM_FAILED", /but got 300/);
  const damages = [];
  hits.each(({ damage }) => damages.push(damage));
  expect(damages).toEqual([1, 0, 3, 0, 5, 0]);
});

test("gather refuses an out that cannot hold the values, and leaves it as it was", () => {
  const world = new World();
  const entities = [1.5, 256].map((mass) => world.spawn(Load({ mass })));
  for (const out of [Uint8Array.of(7, 7), Uint8ClampedArray.of(7, 7)]) {
    refusal(() => world.gather(entities, Load.mass, out), "INVALID_VALUE", /256 .* 0 to 255/);
    expect([...out]).toEqual([7, 7]);
  }
  expect([...world.gather(entities, Load.mass, new Int16Array(2))]).toEqual([1, 256]);
  for (const out of [new Uint32Array(2), new Float32Array(2)])
    refusal(() => world.gather(entities, Load.owner, out), "INVALID_ARGUMENT", /Float64Array/);
});
