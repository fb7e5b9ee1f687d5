import {
  ChildOf,
  changed,
  component,
  Executor,
  event,
  explain,
  hierarchy,
  optional,
  relation,
  sortBy,
  system,
  t,
  tag,
  World,
  write,
} from "colonnade";
import { describe, expect, test } from "vitest";
import { refusal } from "../../support/fixtures.js";
import { onThreads } from "../../support/hosts.js";
import { onEveryBackEnd } from "./back-ends.js";
import { Dice, fromSource } from "./harness.js";
import { freshWorld } from "./scene.js";

const Local = component("Local", { x: t.f32() });
const Global = component("Global", { x: t.f32(), path: t.tuple(t.u8(), 3) });
const Glow = component("Glow", { level: t.f64() }, { storage: "sparse" });
const Odd = tag("Odd");
const Under = relation("Under", { exclusive: true, acyclic: true, onTargetDespawn: "orphan" });
const Placed = event("Placed", { entity: t.ref(), x: t.f32() });

const body = (source) =>
  fromSource(`(local, global, glow, ctx) => {
    const { entity, Under, ChildOf, Global, Glow, Placed } = ctx;
    const parent = Under.target(entity);
    ${source}
  }`);

const placing = (kind, source, terms = [hierarchy(Under)]) =>
  system({
    name: "place",
    query: [Local, write(Global), optional(write(Glow)), ...terms],
    uses: { Under, ChildOf, Global, Glow, Placed },
    [kind]: body(source),
  });

/** Parents are spread over rows and tables, and some are dead, disabled or outside the query. */
function plant(world, count, dice) {
  const all = [...world.spawnMany(count, Global({ x: 1 }))];
  const planted = [];
  while (all.length > 0) {
    const [entity] = all.splice(dice.below(all.length), 1);
    if (dice.below(20) > 0) world.add(entity, Local({ x: dice.below(100) / 7 }));
    if (dice.below(3) === 0) world.add(entity, Odd);
    if (dice.below(2) === 0) world.add(entity, Glow({ level: dice.below(9) }));
    if (planted.length > 0 && dice.below(50) > 0) world.add(entity, Under(dice.pick(planted)));
    planted.push(entity);
  }
  for (let turn = 0; turn < count / 40; turn++) world.disable(dice.pick(planted));
  return planted;
}

function play(kind, source, { count, executor, terms }) {
  const world = new World({ executor });
  const dice = new Dice(count);
  const entities = plant(world, count, dice);
  const subject = placing(kind, source, terms);
  const readers = [world.reader(Placed), world.reader(changed(Global))];
  const log = [];
  world.addSystems(subject);
  for (let tick = 0; tick < 4; tick++) {
    world.step();
    for (const reader of readers) reader.each((it) => log.push(JSON.stringify(it)));
    // The second tick finds the rows as they were.
    if (tick > 0) world.despawn(dice.pick(entities));
    if (tick > 1) world.spawnMany(count, Local({ x: 3 }), Global);
  }
  const values = entities.map((it) => [world.tryGet(it, Global), world.tryGet(it, Glow)]);
  const explanation = explain(world, subject);
  world.dispose();
  return { state: JSON.stringify([values, log]), explanation };
}

describe.each(
  onThreads([
    [1, 150],
    [4, 6000],
  ]),
)(
  "on %i threads, a kernel that reads what it wrote to ancestors equals `each`",
  (threads, count) => {
    const executor = new Executor({ threads });
    test.each([
      ["global.x = local.x + (parent === null || !ctx.isAlive(parent) ? 0 : Global.at(parent).x)"],
      [
        "if (Global.has(parent)) { const [a, b] = Global.at(parent).path; global.path = [a + 1, local.x, b] }",
      ],
      [
        "const top = Under.target(parent) ?? parent; if (Global.has(top)) global.x += Global.at(top).x / 2",
      ],
      ["if (glow && Glow.has(parent)) glow.level += Glow.at(parent).level / 3"],
      [
        "if (Global.has(parent)) global.x = Global.at(parent).x + 1; if (local.x < 2) Placed.emit({ entity, x: global.x })",
        [hierarchy(Under, 6), sortBy(Local.x, "desc")],
      ],
    ])("%s", (source, terms) => {
      const expected = play("each", source, { count, executor, terms });
      onEveryBackEnd(() => {
        const actual = play("kernel", source, { count, executor, terms });
        expect(actual.state === expected.state).toBe(true);
        return actual;
      });
    });
  },
);

test("a chain of 50,000 is placed in one tick", () => {
  const world = freshWorld();
  const chain = world.spawnMany(50_000, Local({ x: 1 }), Global);
  for (let at = 1; at < chain.length; at++) world.add(chain[at], Under(chain[at - 1]));
  world.runSystem(placing("kernel", "global.x = local.x + (parent ? Global.at(parent).x : 0)"));
  expect(world.get(chain.at(-1), Global.x)).toBe(50_000);
});

test("a row that faults stops alone, and the shallowest is named", () => {
  const world = freshWorld();
  const [deep, child, shallow] = world.spawnMany(3, Local, Global);
  const bare = world.spawn(Under(child));
  world.add(deep, Under(bare));
  world.add(child, Under(shallow));
  world.add(shallow, Under(world.spawn()));
  const subject = placing("kernel", "global.x = 1; global.x += Global.at(parent).x");
  refusal(() => world.runSystem(subject), "KERNEL_FAULT", `entity ${shallow}:`);
  expect([...world.gather([shallow, child, deep], Global.x)]).toEqual([1, 2, 1]);
});

test.each([
  ["Global.at(entity).x", undefined, "read only the `target` of `entity` under Under"],
  ["Global.at(parent ?? entity).x", undefined, "under Under"],
  ["Global.at(parent + 1).x", undefined, "under Under"],
  ["Global.at(ChildOf.target(entity)).x", undefined, "under Under"],
  ["Global.at(Under.target(ChildOf.target(entity))).x", undefined, "under Under"],
  ["Global.at(parent).x", [hierarchy(ChildOf)], "under ChildOf"],
  ["Global.at(parent).x", [], "put `hierarchy` in the query"],
])("%s is refused where it may not be an ancestor's", (read, terms, message) => {
  const subject = placing("kernel", `global.x = ${read}`, terms);
  refusal(() => freshWorld().addSystems(subject), "KERNEL_COMPILE", message);
});
