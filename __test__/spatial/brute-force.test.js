import { component, not, spatialIndex, t, tag, World } from "colonnade";
import { describe, expect, test } from "vitest";
import { noise } from "../../benches/workloads/shared/data.js";
import { sorted } from "../support/fixtures.js";

const Flat = component("Flat", { x: t.f32(), y: t.f64() });
const Deep = component("Deep", { x: t.f64(), y: t.i16(), z: t.f32() });
const Loose = component("Loose", { x: t.f64(), y: t.f64() }, { storage: "sparse" });
const Body = component("Body", { radius: t.f32() });
const Aura = component("Aura", { radius: t.f64() }, { storage: "sparse" });
const Hidden = tag("Hidden", { storage: "sparse" });
const Red = tag("Red");

const INDEXES = {
  "2D": { position: Flat, axes: "xy" },
  "3D with radii": { position: Deep, axes: "xyz", sized: Body },
  "a table filter and a sparse radius": { position: Flat, axes: "xy", sized: Aura, without: Red },
  "a sparse filter": { position: Flat, axes: "xy", sized: Body, without: Hidden },
  "a sparse position": { position: Loose, axes: "xy", sized: Body },
};

/** Each turns a random number into a coordinate or a radius. */
const spread = (r) => r * 60 - 30;
const small = (r) => r * 3;
const WORLDS = {
  "spread out": { place: spread, size: small },
  "on whole numbers": { place: (r) => Math.floor(r * 12) - 6, size: (r) => Math.floor(r * 2) },
  "all in one cell": { place: (r) => r, size: (r) => r / 50 },
  "far apart": { place: (r) => (r < 0.1 ? (r - 0.05) * 1e9 : spread(r)), size: small },
  "a huge radius": { place: spread, size: (r) => (r < 0.03 ? 1e6 : r < 0.1 ? 25 : r) },
  "not finite": {
    place: (r) => [NaN, Infinity, -Infinity][Math.floor(r * 40)] ?? spread(r),
    size: (r) => (r < 0.1 ? NaN : r - 0.2),
  },
};

const dot = (a, b) => a.reduce((sum, value, axis) => sum + value * b[axis], 0);
const minus = (a, b) => a.map((value, axis) => value - b[axis]);
const squared = (a, b) => dot(minus(a, b), minus(a, b));
const isWithin = (a, b, distance) => squared(a, b) <= distance * distance;

function rayDistance(origin, direction, { at, radius }) {
  if (isWithin(origin, at, radius)) return 0;
  const unit = direction.map((value) => value / Math.hypot(...direction));
  const along = dot(minus(at, origin), unit);
  const closest = origin.map((value, axis) => value + unit[axis] * along);
  return along < 0 ? NaN : along - Math.sqrt(radius * radius - squared(at, closest));
}

/** The first of the spheres by a measure, with ties by entity index. */
const least = (spheres, measure) =>
  spheres.toSorted(
    (a, b) => measure(a) - measure(b) || (a.entity % 2 ** 24) - (b.entity % 2 ** 24),
  )[0];

describe.each(Object.entries(INDEXES))("%s", (_, { position, axes, sized, without }) => {
  const filter = without && [not(without)];
  const index = spatialIndex("Index", { position, cellSize: 4, radius: sized?.radius, filter });

  test.each(Object.entries(WORLDS))("%s", (_, { place, size }) => {
    const world = new World();
    const space = world.spatial(index);
    let draws = 0;
    const random = () => noise(draws++);
    const point = (coordinate) => Array.from(axes, () => coordinate(random()));
    const fitted = (axis, value) =>
      position === Deep && axis === "y" ? (value << 16) >> 16 : value;
    const values = () =>
      Object.fromEntries(point(place).map((value, at) => [axes[at], fitted(axes[at], value)]));
    let entities = [];

    function stir() {
      for (let i = 0; i < 50; i++) entities.push(world.spawn(position(values())));
      for (const entity of entities) {
        if (sized && random() < 0.8) world.add(entity, sized({ radius: size(random()) }));
        if (random() < 0.3) world.set(entity, position, values());
        for (const mark of [Red, Hidden]) world[random() < 0.3 ? "add" : "remove"](entity, mark);
        world[random() < 0.1 ? "disable" : "enable"](entity);
        if (random() < 0.15) world.despawn(entity);
      }
      entities = entities.filter((entity) => world.isAlive(entity));
      return entities
        .filter((e) => !world.isDisabled(e) && !(without && world.has(e, without)))
        .filter((e) => !sized || world.has(e, sized))
        .map((entity) => ({
          entity,
          at: Array.from(axes, (axis) => world.get(entity, position[axis])),
          radius: (sized && Math.max(world.get(entity, sized.radius), 0)) || 0,
        }))
        .filter(({ at }) => at.every(Number.isFinite));
    }

    for (let round = 0; round < 3; round++) {
      const all = stir();
      for (const distance of [0, 0.3, 2, 5, 40, Infinity]) {
        const where = random() < 0.5 ? (entity) => entity % 7 === 0 : undefined;
        const options = { except: all[Math.floor(random() * all.length)].entity, where };
        const spheres = all.filter(
          ({ entity }) => entity !== options.except && (where?.(entity) ?? true),
        );
        const handles = (list) => sorted(list.map(({ entity }) => entity));
        const from = all[Math.floor(random() * all.length)].at;

        const near = spheres.filter(({ at, radius }) => isWithin(from, at, distance + radius));
        expect(sorted(space.within(...from, distance, options))).toEqual(handles(near));
        expect(space.count(...from, distance, options)).toBe(near.length);
        const gap = ({ at, radius }) => Math.max(Math.sqrt(squared(from, at)) - radius, 0);
        expect(space.nearest(...from, distance, options)).toBe(least(near, gap)?.entity ?? null);

        const [origin, direction] = [point(spread), point(spread)];
        const far = (sphere) => rayDistance(origin, direction, sphere);
        const struck = least(
          spheres.filter((sphere) => far(sphere) <= distance),
          far,
        );
        expect(space.raycast(...origin, ...direction, distance, options)).toEqual(
          struck ? { entity: struck.entity, distance: expect.closeTo(far(struck), 6) } : null,
        );

        const [min, max] = [-1, 1].map((sign) => from.map((value) => value + sign * distance));
        const clamp = (at) =>
          at.map((value, axis) => Math.min(Math.max(value, min[axis]), max[axis]));
        const boxed = spheres.filter(({ at, radius }) => isWithin(at, clamp(at), radius));
        expect(sorted(space.inBox(...min, ...max, options))).toEqual(handles(boxed));

        const pairs = spheres.flatMap((a) =>
          spheres
            .filter((b) => a.entity % 2 ** 24 < b.entity % 2 ** 24)
            .filter((b) => isWithin(a.at, b.at, distance + a.radius + b.radius))
            .map((b) => `${a.entity},${b.entity}`),
        );
        expect(space.pairs(distance, options).map(String).sort().join()).toBe(pairs.sort().join());
      }
    }
  });
});
