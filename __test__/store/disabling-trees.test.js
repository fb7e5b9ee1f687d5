import { ChildOf, history, includeDisabled, record, replay, system, World } from "colonnade";
import { editor } from "colonnade/editor";
import { expect, test } from "vitest";
import { Game } from "../net/support.js";
import { Frozen, Position, refusal } from "../support/fixtures.js";

const descendants = true;

function family(world) {
  const root = world.spawn(Position);
  const child = world.spawn(Position, Frozen, ChildOf(root));
  const all = [root, child, world.space("deck").spawn(Position, ChildOf(child))];
  return { root, child, all, disabled: () => all.map((it) => world.isDisabled(it)) };
}

test("a tree is disabled and enabled as one change, and observers hear of each entity once", () => {
  const world = new World();
  const { root, child, all, disabled } = family(world);
  const heard = [];
  world.on("disable", Position, (it) => heard.push([it, world.query(Position).count]));
  world.disable(child);
  world.disable(root, { descendants });
  expect(heard).toEqual([
    [child, 2],
    [root, 0],
    [all[2], 0],
  ]);
  world.enable(child, { descendants });
  expect(disabled()).toEqual([true, false, false]);
  world.disable(child, { descendants: false });
  expect(disabled()).toEqual([true, true, false]);
});

test("in a system it takes the children that were queued before it", () => {
  const world = new World();
  const { disabled } = family(world);
  let late;
  const each = ({ entity, disable }) => {
    late = world.spawn(ChildOf(entity));
    disable(entity, { descendants });
    expect(disabled()).toEqual([false, false, false]);
  };
  world.runSystem(system({ name: "hide", query: [Frozen], each }));
  expect([disabled(), world.isDisabled(late)]).toEqual([[false, true, true], true]);
});

test.each(["kernel", "each"])("a system's %s can decide for each entity", (kind) => {
  const world = new World();
  const families = [family(world), family(world)];
  world.set(families[0].child, Position.x, 1);
  const hide = (p, { entity, disable }) => disable(entity, { descendants: p.x > 0 });
  const show = ({ entity, enable }) => enable(entity, { descendants: true });
  world.runSystem(system({ name: "hide", query: [Position, Frozen], [kind]: hide }));
  expect(families.map((it) => it.disabled())).toEqual([
    [false, true, true],
    [false, true, false],
  ]);
  world.runSystem(system({ name: "show", query: [Frozen, includeDisabled()], [kind]: show }));
  expect(world.query(Position).count).toBe(6);
});

test("as a command it is recorded, replicated and rolled back", () => {
  const game = new Game({ components: [Position] });
  const [{ world }, { replica }, again] = [game, game.join(), new World()];
  const { root, child, disabled } = family(world);
  const [past, recording] = [history(world, { ticks: 4 }), record(world)];
  refusal(() => world.disable(root, { descendants }), "UNRECORDED_WRITE");
  world.commands.disable(root, { descendants });
  world.step();
  const { tick } = world;
  world.commands.enable(child, { descendants });
  world.commands.enable(root);
  world.step();
  game.send();
  again.register(Position, Frozen);
  replay(again, recording.stop());
  expect([again.hash(), replica.entityCount]).toEqual([world.hash(), 3]);
  past.rollback(tick);
  game.send();
  expect([disabled(), replica.entityCount]).toEqual([[true, true, true], 0]);
});

test("an undo gives each entity its own state back", () => {
  const world = new World().use(editor());
  const { root, child, disabled } = family(world);
  world.disable(child);
  world.editor.transact((edit) => edit.disable(root, { descendants }));
  world.commands.flush();
  expect(disabled()).toEqual([true, true, true]);
  world.editor.undo();
  world.commands.flush();
  expect(disabled()).toEqual([false, true, false]);
});

test("wrong options are refused, also in a kernel", () => {
  const world = new World();
  const { root } = family(world);
  for (const options of [true, { descendents: true }, { descendants: 1 }, Position])
    for (const owner of [world, world.commands])
      refusal(() => owner.disable(root, options), "INVALID_ARGUMENT");
  const kernel = ({ entity, disable }) => disable(entity, { descendants: 1 });
  refusal(
    () => world.addSystems(system({ name: "hide", query: [Frozen], kernel })),
    "KERNEL_COMPILE",
  );
});
