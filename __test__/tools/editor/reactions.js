// Observers for the model test: each pairs an event with a way to change the world.
import { ANY, ChildOf, system, write } from "colonnade";
import { Frozen, Position, sorted } from "../../support/fixtures.js";
import {
  Aim,
  Bag,
  CARRIED,
  Id,
  Match,
  Mourns,
  Needs,
  Note,
  Owes,
  Picked,
  RELATIONS,
} from "./scene.js";

/** So many reactions to an edit, since observers that set each other off would never settle. */
const FUEL = 5;
const FIRST_ID = 1_000_000;

export const TRIGGERS = [
  ...["add", "remove", "change"].map((event) => () => [event, ANY]),
  ...["enable", "disable", "add", "remove"].map((event) => () => [event, Id]),
  () => ["change", Aim],
  () => ["change", Match],
  (world) => ["enter", world.query(Position)],
  (world) => ["exit", world.query(Id, ChildOf(ANY))],
  (_, entity) => ["despawn", entity],
];

export const EFFECTS = [
  (world, { a, n }) => world.has(a, Position) && world.set(a, Position.x, n),
  (world, { a, b }) => world.has(a, Aim) && world.set(a, Aim, { at: b, path: [b, a] }),
  (world, { a, n }) => world.has(a, Bag) && world.set(a, Bag, { coins: n }),
  (world, { a, n }) =>
    world.has(a, Note) && Object.assign(world.accessor(a, write(Note)), { text: `${n}` }),
  (world, { a, n }) => {
    for (const target of world.targets(a, Owes)) world.set(a, Owes(target), { gold: n });
  },
  (world, { n }) => world.query(write(Position)).each((position) => (position.y = n)),
  (world, { n }) => world.scatter(world.query(Position).entities(), Position.x, Array(999).fill(n)),
  (world, { b }) => Object.assign(world.singleton(Match), { round: b % 200, leader: b }),
  (world, { a, n }) => world.add(a, Position({ x: n }), Frozen, Bag(n)),
  (world, { a, b, n }) => world.add(a, [Needs, Owes, Mourns][n % 3](b), Aim({ at: b })),
  (world, { a, n }) => world.remove(a, CARRIED[n % CARRIED.length]),
  (world, { a, n }) => (n % 2 ? world.enable(a) : world.disable(a)),
  (world, { a, id }) => world.spawn(Id({ id }), ChildOf(a)),
  (world, { a, id }) => world.spawn(Id({ id }), Position, Aim({ at: a })),
  (world, { id, n }) => world.space(`space ${n % 3}`).spawn(Id({ id })),
  (world, { a }) => world.despawn(a),
  (world, { a }) => world.despawn(a),
];

/**
 * Each of `chosen` is a trigger, an effect, whether that is on another entity, and whether it is
 * deferred. Returns the way to start observing.
 */
export function react(world, chosen) {
  let [fuel, id] = [FUEL, FIRST_ID];
  const alive = () => sorted(world.query(Id).includeDisabled());
  const run = () => {
    fuel = FUEL;
  };
  world.addSystems(system({ name: "refuel", run }));
  return () =>
    chosen.forEach(([trigger, effect, isOnOther, isDeferred], at) => {
      const act = (entity) => {
        const entities = alive();
        if (entities.length === 0) return;
        const n = id++ % 199;
        const [other, b] = [n, n * 7].map((it) => entities[it % entities.length]);
        const a = isOnOther || !entities.includes(entity) ? other : entity;
        EFFECTS[effect](world, { a, b, n, id });
      };
      world.on(...TRIGGERS[trigger](world, alive()[at]), (entity, definition) => {
        // A replay starts without transient components.
        if (definition === Picked || fuel-- <= 0) return;
        if (isDeferred) world.defer(() => act(entity));
        else act(entity);
      });
    });
}

/** Keeps a copy of who has what by observing. Returns the copy and the truth. */
export function mirror(world) {
  const truth = () =>
    [...world.query(Id).includeDisabled()].flatMap((entity) =>
      world.components(entity).flatMap((definition) => {
        const isRelation = RELATIONS.includes(definition);
        const targets = isRelation ? [...world.targets(entity, definition)] : [undefined];
        return targets.map((target) => [entity, definition, target].join());
      }),
    );
  const copy = new Set(truth());
  world.on("add", ANY, (entity, it, target) => copy.add([entity, it, target].join()));
  world.on("remove", ANY, (entity, it, target) => copy.delete([entity, it, target].join()));
  return () => [[...copy].sort(), truth().sort()];
}
