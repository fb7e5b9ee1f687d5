// Operations that take memory in proportion to a world. Each `prepare` gives the world, the call, and
// perhaps a `digest` of its result, which must be the same whether or not it was refused before.
import { createHash } from "node:crypto";
import {
  ChildOf,
  changed,
  component,
  diff,
  history,
  record,
  relation,
  removed,
  spatialIndex,
  system,
  t,
  tag,
  World,
  write,
} from "colonnade";
import { Replica } from "colonnade/client";
import { Replicator } from "colonnade/replication";

const Spot = component("Spot", { x: t.f32(), y: t.f32(), foe: t.ref() });
const Name = component("Name", { text: t.string(30).default("a name too long to lie inline") });
const Hot = tag("Hot", { storage: "sparse" });
const Likes = relation("Likes");
const Grid = spatialIndex("Grid", { position: Spot, cellSize: 4 });

const sum = (array) => createHash("sha1").update(array).digest("hex");
const columnOf = (count, value) => new Float32Array(count).map((_, at) => value(at));

/** `use` gets entities on a lattice, and one more that is in no query. */
function on(use, ...bundles) {
  return (count) => {
    const world = new World({ checks: false, retention: count });
    const [root, all] = [world.spawn(), world.spawnMany(count, Spot)];
    world.scatter(
      all,
      Spot.x,
      columnOf(count, (at) => at % 1000),
    );
    world.scatter(
      all,
      Spot.y,
      columnOf(count, (at) => Math.floor(at / 1000)),
    );
    for (const bundle of bundles) world.addMany(all, bundle(root));
    return { world, ...use(world, all, root) };
  };
}

const [hot, child, liking] = [() => Hot, ChildOf, Likes];
const listing = (run) => ({ run, digest: sum });
const changing = (world, run) => ({ run, digest: () => world.hash() });

function running(world, options) {
  const running = system({ name: "hungry", ...options });
  return changing(world, () => world.runSystem(running));
}

export const OPERATIONS = {
  spawnMany: {
    prepare: on((world, all) => changing(world, () => world.spawnMany(all.length, Spot))),
  },
  gather: { prepare: on((world, all) => listing(() => world.gather(all, Spot.x))) },
  "a sparse query": {
    prepare: on((world) => listing(() => world.query(Spot, Hot).entities()), hot),
  },
  sortBy: { prepare: on((world) => listing(() => world.query(Spot).sortBy(Spot.x).entities())) },
  hierarchy: {
    prepare: on((world) => listing(() => world.query(Spot).hierarchy(ChildOf).entities()), child),
  },
  descendants: {
    prepare: on((world, _, root) => listing(() => world.descendants(root, ChildOf)), child),
  },
  backrefs: {
    prepare: on((world, all, root) => {
      world.scatter(all, Spot.foe, new Float64Array(all.length).fill(root));
      return listing(() => world.backrefs(root, Spot.foe));
    }),
  },
  "a cascade": {
    prepare: on((world, _, root) => changing(world, () => world.despawn(root)), child),
  },
  "adding a sparse tag": {
    mayLose: true,
    prepare: on((world, all) => changing(world, () => world.addMany(all, Hot))),
  },
  "adding pairs": {
    mayLose: true,
    prepare: on((world, all, root) => changing(world, () => world.addMany(all, Likes(root)))),
  },
  shadows: { prepare: on((world) => ({ run: () => world.reader(changed(Spot)).count })) },
  "a comparison": {
    mayLose: true,
    prepare: on((world) => {
      const reader = world.reader(changed(Spot));
      reader.each(() => {});
      world.query(write(Spot)).chunks(({ x }) => x.fill(-1));
      return { run: () => reader.count };
    }),
  },
  removals: {
    prepare: on((world, all) => {
      const reader = world.reader(removed(Spot));
      world.removeMany(all, Spot);
      return { run: () => reader.count };
    }),
  },
  "a spatial index": {
    prepare: on((world) => ({ run: () => world.spatial(Grid).count(0, 0, 500) })),
  },
  "a kernel over picked rows": {
    prepare: on(
      (world) =>
        running(world, {
          query: [write(Spot), Hot],
          kernel: (spot) => {
            spot.x += 1;
          },
        }),
      hot,
    ),
  },
  "a kernel's effects": {
    mayLose: true,
    share: 0.25,
    prepare: on((world) =>
      running(world, {
        query: [Spot],
        kernel(spot, ctx) {
          if (spot.x >= 0) ctx.despawn(ctx.entity);
        },
      }),
    ),
  },
  snapshot: { prepare: on((world) => listing(() => world.snapshot()), liking) },
  hash: { prepare: on((world) => ({ run: () => world.hash() }), hot) },
  restore: {
    prepare: on((world) => {
      const saved = world.snapshot();
      world.clear();
      world.compact();
      return changing(world, () => world.restore(saved));
    }, child),
  },
  migration: {
    share: 0.25,
    prepare: on((old) => {
      const [saved, world] = [old.snapshot(), new World()];
      old.dispose();
      world.register(Spot, tag("Hot"));
      return { world, ...changing(world, () => world.restore(saved)) };
    }, hot),
  },
  diff: {
    prepare: on((world, all) => {
      const before = world.snapshot();
      world.set(all.at(-1), Spot.x, -1);
      const after = world.snapshot();
      return { run: () => diff(before, after) };
    }),
  },
  history: {
    prepare: on((world, all) => {
      const past = history(world, { ticks: 2 });
      world.step();
      world.step();
      return { run: () => past.at(past.oldest).get(all.at(-1), Spot.y) };
    }),
  },
  "a command log": { prepare: on((world) => listing(() => record(world).stop())) },
  replication: {
    share: 0.25,
    prepare: on((world, all) => {
      const net = new Replicator(world, { components: [Spot, Name], interest: Grid });
      const peer = net.connect({ entity: all[0], radius: 50 });
      net.connect({ reliable: false, radius: Infinity, maxBytes: 1200 });
      const [replica, packets] = [new Replica([Spot, Name]), []];
      const run = () => net.encode((to, bytes) => to === peer && packets.push(bytes));
      // The peers have a state by the time that the copy must grow.
      run();
      world.addMany(all, Name);
      const digest = () => {
        for (const packet of packets) replica.apply(packet);
        return sum(replica.query(Spot, Name).entities());
      };
      return { run, digest };
    }),
  },
};
