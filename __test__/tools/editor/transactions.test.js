import { ChildOf, objectComponent, system, template, World, write } from "colonnade";
import { editor as editorPlugin } from "colonnade/editor";
import { expect, test } from "vitest";
import { Frozen, Health, Position, refusal } from "../../support/fixtures.js";
import { Aim, dataOf, edited, Id, Match, Note, Owes } from "./scene.js";

const causeOf = (action) => refusal(action, "COMMAND_FAILED").cause;

test("an edit waits at its place among the commands, before any system", async () => {
  const { world, editor } = edited();
  const seen = [];
  world.addSystems(system({ name: "look", query: [Position], each: ({ x }) => seen.push(x) }));
  const entity = world.spawn(Position);
  world.commands.set(entity, Position.x, 2);
  const edit = editor.transact((tx) => {
    tx.set(entity, Position.x, world.get(entity, Position.x) * 10);
    return world.get(entity, Position.x);
  });
  world.commands.defer(() => seen.push(edit.status));
  expect([edit.status, edit.result, editor.canUndo]).toEqual(["pending", undefined, false]);
  world.step();
  expect([seen, edit.result, await edit.done]).toEqual([["applied", 20], 20, 20]);
});

test.each([
  ["DEAD_ENTITY", (tx, { dead }) => tx.add(dead, Frozen)],
  ["DEAD_ENTITY", (tx, { dead }) => tx.set(dead, Position.x, 1)],
  ["DEAD_ENTITY", (tx, { dead }) => tx.spawn(ChildOf(dead))],
  ["DEAD_ENTITY", (tx, { dead, child }) => tx.add(child, Owes(dead))],
  ["MISSING_COMPONENT", (tx, { child }) => tx.set(child, Health.now, 1)],
  ["INVALID_VALUE", (tx, { child }) => tx.set(child, Position.x, "far")],
  ["INVALID_ARGUMENT", (tx) => tx.despawn(null)],
  ["RELATION_CYCLE", (tx, { parent, child }) => tx.add(parent, ChildOf(child))],
  ["ENTITY_LIMIT", (tx) => tx.spawn()],
  ["NOT_ALLOWED_NOW", (_, { editor }) => editor.undo()],
])("a transaction that meets %s leaves data and handles as they were (%#)", (code, fail) => {
  const { world, editor, edit } = edited({}, { maxEntities: code === "ENTITY_LIMIT" ? 3 : 9 });
  const dead = world.spawn();
  world.despawn(dead);
  const parent = world.spawn(Id({ id: 1 }), Frozen);
  const child = world.spawn(Id({ id: 2 }), Position, ChildOf(parent));
  const before = dataOf(world);
  const body = (tx) => {
    tx.despawn(parent);
    tx.remove(parent, Frozen);
    tx.set(Match.leader, tx.spawn(template(Position, Health)));
    tx.disable(child);
    fail(tx, { dead, parent, child, editor });
  };
  expect(causeOf(() => edit(body)).code).toBe(code);
  expect(dataOf(world)).toEqual(before);
  expect([world.target(child, ChildOf), editor.canUndo]).toEqual([parent, false]);
});

test("whoever awaits an edit hears of its refusal, and the step does not", async () => {
  const { world, editor } = edited();
  const Broken = objectComponent("Broken", () => JSON.parse("{"));
  const edit = editor.transact((tx) => tx.spawn(Position, Broken()));
  const { done } = edit;
  world.step();
  await expect(done).rejects.toBeInstanceOf(SyntaxError);
  expect([edit.status, world.entityCount]).toEqual(["refused", 0]);

  const late = editor.undo().done;
  world.dispose();
  await expect(late).rejects.toMatchObject({ code: "WORLD_DISPOSED" });
  refusal(() => editor.undo(), "WORLD_DISPOSED");
});

test("a transaction cannot outlive its function", async () => {
  const { world, edit } = edited();
  const kept = edit((tx) => tx);
  refusal(() => kept.spawn(), "NOT_ALLOWED_NOW", /has ended/);
  const slow = async (tx) => tx.spawn(await tx.spawn());
  expect(causeOf(() => edit(slow)).message).toMatch(/async/);
  await new Promise(setImmediate);
  expect(world.entityCount).toBe(0);
});

test("calls in a walk wait for its end, and are part of the step", () => {
  const { world, edit, undo } = edited();
  const entities = world.spawnMany(3, Position);
  edit((tx) =>
    world.query(Position).each((_, entity) => {
      tx.add(entity, Health);
      tx.set(entity, Health.now, 5);
      refusal(() => tx.spawn(), "NOT_ALLOWED_NOW", /for…of/);
    }),
  );
  expect([...world.gather(entities, Health.now)]).toEqual([5, 5, 5]);
  undo();
  expect([world.query(Health).count, world.entityCount]).toEqual([0, 3]);
});

test("an observer that throws is reported, and the edit stands as one step", () => {
  const { world, editor, edit, undo } = edited();
  const stop = world.on("add", Position, () => JSON.parse("{"));
  const body = (tx) => tx.add(tx.spawn(Position), Frozen);
  refusal(() => edit(body), "OBSERVER_FAILED");
  expect([world.query(Position, Frozen).count, editor.canUndo]).toEqual([1, true]);
  stop();
  undo();
  expect(world.entityCount).toBe(0);
});

test("what an observer does to an edited entity is undone too, and its own edit waits", () => {
  const { world, editor, edit, undo } = edited();
  const entity = world.spawn();
  let later;
  world.on("add", Position, () => {
    world.add(entity, Frozen);
    later = editor.transact(() => {});
  });
  edit((tx) => tx.add(entity, Position));
  expect([world.has(entity, Frozen), later.status]).toEqual([true, "pending"]);
  undo();
  expect([world.components(entity), later.status]).toEqual([[], "applied"]);
});

test("a field handle reads, writes, tells of changes and follows its entity", () => {
  const { world, editor, edit, undo } = edited();
  const entity = world.spawn(Position({ x: 1 }));
  const x = editor.field(entity, Position.x);
  const heard = [];
  const stop = x.onChange((value) => heard.push(value));
  x.set(2);
  expect(x.value).toBe(1);
  world.commands.flush();
  edit((tx) => tx.despawn(entity));
  undo();
  world.step();
  world.addSystems(system({ name: "slide", query: [write(Position)], kernel: (p) => p.x++ }));
  world.step();
  stop();
  x.set(7);
  world.step();
  expect([heard, x.value]).toEqual([[2, undefined, 2, 3], 8]);

  const round = editor.field(Match.round);
  round.set(3, { label: "Round" });
  world.commands.flush();
  expect([round.value, editor.undoLabels[0]]).toEqual([3, "Round"]);
});

test("wrong arguments are refused at once", () => {
  const { world, editor } = edited();
  refusal(() => editorPlugin({ maxSteps: 0 }), "INVALID_ARGUMENT", /maxSteps/);
  refusal(() => editorPlugin({ steps: 1 }), "INVALID_ARGUMENT", /no option/);
  refusal(() => editor.transact("Move", () => {}), "INVALID_ARGUMENT", /function/);
  refusal(() => editor.transact(() => {}, { label: 1 }), "INVALID_ARGUMENT", /label/);
  refusal(() => editor.field(world.spawn(), Position), "INVALID_ARGUMENT", /field/);
  refusal(() => editor.field(Position.x), "INVALID_ARGUMENT", /entity first.*Position.x/);
  refusal(() => editor.field("16777216", Position.x), "INVALID_ARGUMENT", /entity.*"16777216"/);
  refusal(() => world.use(editorPlugin()), "DUPLICATE_NAME");
  const full = new World({ maxCommands: 1 }).use(editorPlugin()).editor;
  full.undo();
  refusal(() => full.undo(), "QUEUE_FULL");
});

test("an edit that waits does not reach whoever gets its handle after a restore", async () => {
  const { world, editor } = edited();
  const bytes = world.snapshot();
  const old = world.spawn(Position);
  const edit = editor.field(old, Position.x).set(4);
  world.restore(bytes);
  expect(world.spawn(Position)).toBe(old);
  const later = editor.field(old, Position.y).set(5);
  world.step();
  expect([world.get(old, Position), later.status]).toEqual([{ x: 0, y: 5 }, "applied"]);
  await expect(edit.done).rejects.toThrow(/restored before this edit's turn/);
});

test("an edit that a tick gave is not left pending by a restore", () => {
  const { world, editor } = edited();
  const [bytes, edits] = [world.snapshot(), []];
  world.addSystems(system({ name: "undo", run: () => void edits.push(editor.undo()) }));
  world.step();
  world.restore(bytes);
  expect(edits[0].status).toBe("refused");
});

test("the step's error names the edit that was refused", () => {
  const { world, edit } = edited();
  const move = () => edit((tx) => tx.set(tx.spawn(), Position.x, 1), { label: "Move" });
  const { cause } = refusal(move, "COMMAND_FAILED", /^the edit "Move" was refused/);
  expect([cause.code, world.commands.failed]).toEqual(["MISSING_COMPONENT", 1]);
});

test("a listener that throws refuses nothing", () => {
  const { world, editor } = edited();
  const x = editor.field(world.spawn(Position), Position.x);
  x.onChange(() => JSON.parse("{"));
  const edit = x.set(1);
  refusal(() => world.step(), "OBSERVER_FAILED", /a listener of Position.x threw/);
  expect([edit.status, x.value, world.commands.failed]).toEqual(["applied", 1, 0]);
});

test("a field handle checks and copies a value when it is given", () => {
  const { world, editor } = edited();
  const entity = world.spawn(Aim, Note);
  refusal(() => editor.field(entity, Position.x).set("3"), "INVALID_VALUE", /Position.x/);
  const [path, raw] = [[entity], Buffer.of(1)];
  editor.field(entity, Aim.path).set(path);
  editor.field(entity, Note.raw).set(raw);
  path.push(null);
  raw[0] = 2;
  world.step();
  expect([world.get(entity, Aim.path), ...world.get(entity, Note.raw)]).toEqual([[entity], 1]);
});

test("the editor's calls work apart from it, and its limits can be lifted", () => {
  const { world, editor } = edited({ maxSteps: Infinity, maxChanges: Infinity });
  const { transact, undo } = editor;
  for (let step = 0; step < 150; step++) transact((tx) => tx.spawn());
  undo();
  world.step();
  expect([world.entityCount, editor.undoLabels.length]).toEqual([149, 149]);
});

test("a field handle finds its entity after a restore, and never takes another for it", async () => {
  const { world, editor } = edited();
  const empty = world.snapshot();
  const entity = world.spawn(Position({ x: 1 }));
  const [read, unread] = [0, 1].map(() => editor.field(entity, Position.x));
  const before = world.snapshot();
  editor.transact((tx) => tx.despawn(entity));
  editor.undo();
  read.set(2);
  world.step();
  const between = world.snapshot();
  editor.transact((tx) => tx.despawn(editor.resolve(entity)));
  editor.undo();
  world.step();
  world.restore(between);
  expect([read.value, unread.value]).toEqual([2, 2]);
  world.restore(before);
  expect([read.value, unread.value]).toEqual([1, 1]);
  world.restore(empty);
  expect(world.spawn(Position({ x: 50 }))).toBe(entity);
  const { done } = read.set(9);
  world.step();
  await expect(done).rejects.toMatchObject({ code: "DEAD_ENTITY" });
  expect([read.value, world.get(entity, Position.x)]).toEqual([undefined, 50]);
});

test("a field handle takes no stranger from another game, or from an earlier observer", () => {
  const other = new World();
  other.spawn(Position({ x: 50 }));
  for (const bytesOf of [() => other.snapshot(), (world) => world.snapshot()]) {
    const world = new World();
    const [bytes, seen] = [bytesOf(world), []];
    world.on("restore", () => {
      seen.push(x.value);
      world.editor.transact((tx) => tx.spawn(Frozen));
      if (world.entityCount === 0) world.spawn(Position({ x: 50 }));
    });
    const entity = world.use(editorPlugin()).spawn(Position({ x: 1 }));
    const x = world.editor.field(entity, Position.x);
    world.restore(bytes);
    world.step();
    expect([world.get(entity, Position.x), x.value, seen]).toEqual([50, undefined, [undefined]]);
    expect(world.query(Frozen).count).toBe(1);
  }
});
