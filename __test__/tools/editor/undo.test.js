import { ChildOf, history, singleton } from "colonnade";
import { expect, test } from "vitest";
import { Frozen, Health, Position, refusal } from "../../support/fixtures.js";
import { Aim, Bag, dataOf, edited, Id, Match, Mourns, Owes } from "./scene.js";

test("undoing a despawn brings back the whole tree, and mends what led to it", () => {
  const { world, editor, edit, undo, redo } = edited();
  const [bank, fan] = [1, 2].map((id) => world.spawn(Id({ id })));
  const ship = world.space("sea").spawn(Id({ id: 3 }), Bag(5), Owes(bank, { gold: 9 }));
  const crew = [6, 4, 5].map((id) => world.spawn(Id({ id }), ChildOf(ship), Aim({ at: ship })));
  world.disable(crew[1]);
  world.add(fan, Owes(ship, { witness: crew[0] }), Mourns(crew[2]), Aim({ path: [bank, ship] }));
  world.set(Match.leader, crew[1]);
  const [before, bag] = [dataOf(world), world.get(ship, Bag)];

  edit((tx) => {
    tx.add(crew[2], Frozen);
    tx.despawn(ship);
  });
  world.step();
  const after = dataOf(world);
  // This would get the ship's bag, had that gone to the pool.
  world.despawn(world.spawn(Bag(0)));
  for (let round = 0; round < 2; round++) {
    undo();
    const back = editor.resolve(ship);
    expect(dataOf(world)).toEqual(before);
    expect([world.isAlive(ship), world.isAlive(back)]).toEqual([false, true]);
    expect(world.get(back, Bag)).toBe(bag);
    expect([...world.sources(back, ChildOf)]).toEqual(crew.map((it) => editor.resolve(it)));
    redo();
    expect(dataOf(world)).toEqual(after);
  }
});

test("older and newer steps follow an entity to its new handle", () => {
  const { world, editor, edit, undo, redo } = edited();
  const [hunter, prey, other] = world.spawnMany(3, Aim, Position);
  world.set(hunter, Aim.at, prey);
  edit((tx) => tx.set(hunter, Aim.at, other));
  edit((tx) => tx.set(prey, Position.x, 4));
  edit((tx) => tx.despawn(prey));
  for (const turn of [undo, undo, undo]) turn();
  const back = editor.resolve(prey);
  expect([world.get(hunter, Aim.at), world.get(back, Position.x)]).toEqual([back, 0]);
  for (const turn of [redo, redo, redo]) turn();
  expect([world.entityCount, redo()]).toEqual([2, false]);
});

test("an undo keeps what the game has done since, and passes over what has gone", () => {
  const { world, editor, edit, undo } = edited();
  const [moved, bare, gone, parent, loyal, fickle] = world.spawnMany(6, Position, Aim);
  const child = world.spawn(ChildOf(parent));
  world.addMany([loyal, fickle], Aim({ at: child }));
  edit((tx) => {
    for (const entity of [moved, bare, gone]) tx.set(entity, Position.x, 1);
    tx.despawn(child);
  });
  world.set(moved, Position.y, 2);
  world.remove(bare, Position);
  world.despawnMany([gone, parent]);
  world.set(fickle, Aim.at, moved);
  undo();
  const back = editor.resolve(child);
  expect([world.get(moved, Position), world.has(bare, Position)]).toEqual([{ x: 0, y: 2 }, false]);
  expect([world.get(loyal, Aim.at), world.get(fickle, Aim.at)]).toEqual([back, moved]);
  expect([world.components(back), world.entityCount]).toEqual([[], 5]);
});

test("an undo that is refused changes nothing, and can be tried again", () => {
  const { world, editor, edit, undo } = edited();
  const [top, middle] = [1, 2].map((id) => world.spawn(Id({ id })));
  const lost = world.spawn(Id({ id: 3 }), Health);
  world.add(middle, ChildOf(top), Mourns(lost));
  const start = dataOf(world);
  edit((tx) => {
    tx.remove(middle, ChildOf);
    tx.despawn(lost);
  });
  world.add(top, ChildOf(middle));
  const before = dataOf(world);
  expect(refusal(undo, "COMMAND_FAILED").cause.code).toBe("RELATION_CYCLE");
  expect([dataOf(world), editor.canUndo, editor.canRedo]).toEqual([before, true, false]);
  world.remove(top, ChildOf);
  undo();
  expect(dataOf(world)).toEqual(start);
});

test("the history is bounded by steps and by size, and a new step ends redoing", () => {
  const { world, editor, edit, undo } = edited({ maxSteps: 3, maxChanges: 10 });
  const entity = world.spawn(Position);
  const move = (x) => edit((tx) => tx.set(entity, Position.x, x), { label: `to ${x}` });
  for (const x of [1, 2, 3, 4]) move(x);
  undo();
  move(3);
  expect([editor.undoLabels, editor.redoLabels]).toEqual([["to 3", "to 2"], ["to 4"]]);
  move(5);
  expect(editor.canRedo).toBe(false);
  const crowd = world.spawnMany(11);
  edit((tx) => crowd.forEach(tx.disable), { label: "hide" });
  expect(editor.undoLabels).toEqual(["hide"]);
  editor.clear();
  expect([undo(), world.isDisabled(crowd[0])]).toEqual([false, true]);
});

test("edits with one merge key are one step", () => {
  const { world, editor, undo, redo } = edited();
  const entity = world.spawn(Position);
  const [x, y] = [Position.x, Position.y].map((field) => editor.field(entity, field));
  for (const merge of ["first drag", "second drag"]) {
    for (const handle of [x, y, x]) {
      handle.set(handle.value + 1, { merge });
      world.step();
    }
  }
  const after = (turn) => [turn(), x.value, y.value];
  expect([undo, undo, undo, redo].map(after)).toEqual([
    [true, 2, 1],
    [true, 0, 0],
    [false, 0, 0],
    [true, 2, 1],
  ]);
});

test("a singleton is undone also if the transaction was the first to use it", () => {
  const { world, edit, undo } = edited();
  const Wind = singleton("Wind", ["speed"]);
  edit((tx) => {
    tx.set(Match.round, 1);
    tx.set(Wind, { speed: 2 });
  });
  undo();
  expect([world.get(Match.round), world.get(Wind.speed)]).toEqual([0, 0]);
});

test("a restore or a rollback drops the history", () => {
  const { world, editor, edit, undo } = edited();
  const entity = world.spawn(Position);
  const [bytes, past] = [world.snapshot(), history(world, { ticks: 2 })];
  for (const goBack of [() => past.rollback(0), () => world.restore(bytes)]) {
    edit((tx) => tx.set(entity, Position.x, 1));
    edit((tx) => tx.despawn(entity));
    undo();
    goBack();
    expect([editor.canUndo, editor.canRedo, editor.resolve(entity)]).toEqual([
      false,
      false,
      entity,
    ]);
  }
});

test("a chain 20,000 deep comes back, with the references to all of it", () => {
  const { world, editor, edit, undo } = edited();
  const chain = [world.spawn()];
  while (chain.length < 20_000) chain.push(world.spawn(ChildOf(chain.at(-1))));
  const fans = chain.map((it, at) => world.spawn(Aim(at % 2 ? { at: it } : { path: [it] })));
  edit((tx) => tx.despawn(chain[0]));
  expect(world.entityCount).toBe(20_000);
  undo();
  const back = chain.map((it) => editor.resolve(it));
  expect(fans.map((it) => world.get(it, Aim.at) ?? world.get(it, Aim.path)[0])).toEqual(back);
  expect([...world.descendants(back[0], ChildOf)]).toEqual(back.slice(1));
});
