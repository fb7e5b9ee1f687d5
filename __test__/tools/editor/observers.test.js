import { ChildOf, component, record, replay, sortBy, t, tilemap, World, write } from "colonnade";
import { expect, test } from "vitest";
import { Frozen, Health, Position, refusal } from "../../support/fixtures.js";
import { Aim, Bag, edited, Match } from "./scene.js";

test("an entity comes back with its values and its children, not with an observer's", () => {
  const { world, editor, edit, undo } = edited();
  const heard = [];
  world.on("add", Health, (entity) => {
    heard.push(entity);
    world.set(entity, Health.now, 100);
    world.spawn(Position, ChildOf(entity));
  });
  const orc = world.spawn(Health);
  world.set(orc, Health.now, 7);
  for (let round = 0; round < 3; round++) {
    edit((tx) => tx.despawn(editor.resolve(orc)));
    undo();
    world.step();
    const back = editor.resolve(orc);
    expect([world.entityCount, world.get(back, Health.now), heard.at(-1)]).toEqual([2, 7, back]);
  }
});

test("an observer that puts back what is removed, or despawns, does not defeat an undo", () => {
  const { world, edit, undo } = edited();
  const [entity, bystander] = world.spawnMany(2);
  edit((tx) => tx.add(entity, Frozen));
  world.on("remove", Frozen, () => {
    world.add(entity, Frozen);
    world.despawn(bystander);
  });
  undo();
  expect([world.has(entity, Frozen), world.isAlive(bystander)]).toEqual([false, true]);
});

test("what observers make of an edit's values is in its step, and of earlier ones is not", () => {
  const { world, editor, undo, redo } = edited();
  const [orc, elf] = world.spawnMany(2, Health);
  world.on("change", Health, () => world.singleton(Match).round++);
  world.set(elf, Health.now, 1);
  editor.transact((tx) => tx.set(orc, Health.now, 2));
  const rounds = [() => {}, undo, redo].map((turn) => {
    turn();
    world.step();
    return world.get(Match.round);
  });
  expect(rounds).toEqual([2, 1, 2]);
});

test("so is what they make of a reference whose target it despawned", () => {
  const { world, editor, edit, undo, redo } = edited();
  const prey = world.spawn();
  const hunter = world.spawn(Aim({ at: prey }));
  world.on("change", Aim, () => world.spawn(Position));
  const counts = [() => edit((tx) => tx.despawn(prey)), undo, redo, undo].map((turn) => {
    turn();
    world.step();
    return world.query(Position).count;
  });
  expect([counts, world.get(hunter, Aim.at)]).toEqual([[1, 0, 1, 0], editor.resolve(prey)]);
});

test("a kept cursor and a buffer are no way around it", () => {
  const Skin = component("Skin", { tint: t.buffer(t.u8(), 2) });
  const { world, edit, undo } = edited();
  const [first, second] = world.spawnMany(2, Position, Skin);
  const [positions, skins] = [Position, Skin].map((it) => world.cursor(write(it)));
  positions.at(first).x = 1;
  world.on("change", Match, () => {
    for (const entity of [first, second]) positions.at(entity).x++;
    skins.at(second).tint[1]++;
  });
  const values = () => [
    ...world.gather([first, second], Position.x),
    world.get(second, Skin).tint[1],
  ];
  edit((tx) => tx.set(Match.round, 1));
  expect(values()).toEqual([2, 1, 1]);
  undo();
  expect(values()).toEqual([1, 0, 0]);
});

test("an observer that corrects an object settles in an undo, though its writes do not stay", () => {
  const { world, edit, undo } = edited();
  const entity = world.spawn(Bag(50));
  const bag = world.get(entity, Bag);
  world.on("change", Bag, () => {
    if (world.get(entity, Bag).coins > 9) world.set(entity, Bag, { coins: 9 });
  });
  edit((tx) => tx.set(entity, Bag, { coins: 1 }));
  undo();
  world.step();
  expect(world.get(entity, Bag)).toBe(bag);
});

test("the observers of an undo meet whole entities, and give no commands or edits", () => {
  const { world, editor, edit, undo } = edited();
  const [entity, seen] = [world.spawn(), []];
  edit((tx) => tx.add(entity, Health, Position));
  world.on("remove", Position, () => {
    seen.push(world.has(entity, Health), editor.transact((tx) => tx.spawn()).status);
    world.commands.spawn();
    world.defer(() => seen.push(world.has(entity, Position)));
  });
  undo();
  world.step();
  expect([seen, world.entityCount, editor.canRedo]).toEqual([[true, "refused", false], 1, true]);
});

test("a transaction that fails takes back what its observers did, also in its own flush", () => {
  const { world, editor, edit } = edited();
  const orc = world.spawn(Health({ now: 5 }));
  world.on("change", Health, () => {
    world.spawn(Position);
    world.despawn(orc);
  });
  const body = (tx) => {
    tx.set(orc, Health.now, 0);
    world.flush();
    throw new Error("abandoned");
  };
  refusal(() => edit(body), "COMMAND_FAILED", /abandoned/);
  world.step();
  expect([world.entityCount, world.get(editor.resolve(orc), Health.now)]).toEqual([1, 5]);
});

test("an observer of a change that throws refuses nothing, in a replay too", () => {
  const { world, edit, undo } = edited();
  const [entity, copy] = [world.spawn(Health({ now: 5 })), new World()];
  for (const it of [world, copy]) {
    it.on("change", Health, () => {
      it.spawn(Position);
      throw new Error("oops");
    });
  }
  const recording = record(world);
  refusal(() => edit((tx) => tx.set(entity, Health.now, 1)), "OBSERVER_FAILED");
  refusal(undo, "OBSERVER_FAILED");
  expect([world.entityCount, world.get(entity, Health.now)]).toEqual([1, 5]);
  copy.register(...world.definitions());
  expect(replay(copy, recording.stop()).errors).toHaveLength(2);
});

test.each([
  ["set", (walls, x) => walls.set(x, 1, 9)],
  ["data", (walls, x) => walls.data.fill(9, 4 + x, 5 + x)],
])("cells that an observer writes by %s are undone, redone, taken back and replayed", (_, draw) => {
  const Walls = tilemap("Walls", t.u8(), { width: 4, height: 2 });
  const { world, edit, undo, redo } = edited();
  const copy = new World();
  for (const it of [world, copy]) {
    it.register(Walls);
    it.on("add", Position, (entity) => draw(it.tilemap(Walls), it.get(entity, Position.x)));
  }
  const { data } = world.tilemap(Walls);
  const recording = record(world);
  edit((tx) => [1, 3].map((x) => tx.spawn(Position({ x }))));
  expect(data.join("")).toBe("00000909");
  undo();
  expect(data.join("")).toBe("00000000");
  redo();
  const failing = (tx) => {
    tx.spawn(Position({ x: 0 }));
    throw new Error("oops");
  };
  expect(() => edit(failing)).toThrow("oops");
  expect(data.join("")).toBe("00000909");
  undo();
  copy.register(...world.definitions());
  replay(copy, recording.stop());
  expect(copy.hash()).toBe(world.hash());
});

test("a sorted query forgets the values of an observer that an undo has muted", () => {
  const { world, edit, undo } = edited();
  const [low, high] = [1, 2].map((now) => world.spawn(Health({ now })));
  const sorted = world.query(Health, sortBy(Health.now));
  edit((tx) => tx.add(low, Frozen));
  world.on("remove", Frozen, () => {
    world.set(low, Health.now, 3);
    expect([...sorted]).toEqual([high, low]);
  });
  undo();
  expect([...sorted]).toEqual([low, high]);
});
