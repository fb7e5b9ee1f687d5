import { ChildOf, component, system, t, World } from "colonnade";
import { editor } from "colonnade/editor";
import { expect, test } from "vitest";
import { Frozen, Position } from "../../support/fixtures.js";
import { Match, Owes } from "../editor/scene.js";
import { inspected } from "./client.js";

const FIRST = 2 ** 24;

test.each([
  [t.f32(), "0.1", Math.fround(0.1), ["", "1,5", "1e40", "-3.5e38"]],
  [t.f32(), "3.4028235e+38", Math.fround(3.4028235e38), []],
  [t.f32(), "NaN", Number.NaN, []],
  [t.f64(), "-0", -0, []],
  [t.f64(), "-Infinity", -Infinity, ["1e999"]],
  [t.i8(), "-128", -128, ["128", "1.5"]],
  [t.u32(), "4294967295", 2 ** 32 - 1, ["-1"]],
  [t.bool(), "true", true, ["yes"]],
  [t.enum({ Low: 0, High: 5 }), "5", 5, ["1"]],
  [t.string(8), " 海\n", " 海\n", ["much too long"]],
  [t.bytes(2), "00ff", Uint8Array.of(0, 255), ["0", "zz", "000000"]],
  [t.ref(), `${FIRST}`, FIRST, ["7", `${FIRST + 1}`]],
  [t.tuple(t.ref(), 2), `[null, ${FIRST}]`, [null, FIRST], ["[null]"]],
  [t.array(t.string(8), 3), '["a, \\"b]", ""]', ['a, "b]', ""], ['["a]']],
  [t.buffer(t.f32(), 2), "[1.5, Infinity]", Float32Array.of(1.5, Infinity), ["[1, x]", "[1e40]"]],
])("a value is typed as it is shown: %#", async (type, text, value, wrongTexts) => {
  const Box = component("Box", { value: type });
  const world = new World();
  const entity = world.spawn(Box);
  const { act, state } = await inspected(world);
  const set = (text) => act({ action: "set", entity, name: "Box", field: "value", text });
  expect(await set(text)).toEqual({});
  for (const wrong of wrongTexts)
    expect((await set(wrong)).code, wrong).toMatch(/INVALID_VALUE|DEAD_ENTITY/);
  expect(world.get(entity, Box.value)).toEqual(value);
  expect((await state({ entity })).detail.parts[0].fields[0].text).toBe(text);
});

test("every edit goes through the world's own editor, and can be undone", async () => {
  const world = new World().use(editor());
  world.register(Position, Frozen, Owes, ChildOf, Match);
  const target = world.spawn();
  const { act, state, found } = await inspected(world);
  world.start();
  const entity = (await act({ action: "spawn" })).result;
  for (const request of [
    { action: "add", name: "Frozen" },
    { action: "add", name: "Position" },
    { action: "add", name: "Owes", target },
    { action: "set", name: "Owes", target, field: "gold", text: "9" },
    { action: "set", name: "Match", field: "round", text: "4" },
    { action: "remove", name: "Frozen" },
    { action: "disable" },
    { action: "despawn" },
    { action: "undo" },
  ]) {
    expect((await act({ entity, ...request })).error).toBeUndefined();
  }
  const back = (await state({ entity })).detail.entity;
  expect(await found("Position !Frozen is:disabled")).toEqual([back]);
  expect([world.get(back, Owes(target)).gold, world.get(Match.round)]).toEqual([9, 4]);
  expect(world.editor.redoLabels).toEqual(["despawn"]);

  // A refusal is the page's to hear: out of the loop, it would be uncaught.
  const cycle = await act({ action: "add", entity: back, name: "ChildOf", target: back });
  expect([cycle.code, world.isRunning]).toEqual(["RELATION_CYCLE", true]);
});

test("it pauses, steps and resumes a loop, with the program's onError", async () => {
  const world = new World();
  const errors = [];
  const onError = ({ code }) => errors.push(code);
  const { act, state, inspector } = await inspected(world);
  world.start({ onError });
  expect((await act({ action: "step" })).code).toBe("NOT_ALLOWED_NOW");
  await act({ action: "pause" });
  await act({ action: "pause" });
  const { tick } = world;
  await act({ action: "spawn" });
  await act({ action: "step" });
  expect(await state()).toMatchObject({ status: "paused", tick: tick + 1, entities: 1 });

  const broken = system({ name: "broken", run: () => JSON.parse("{") });
  world.addSystems(broken);
  expect([(await act({ action: "step" })).code, ...errors]).toEqual([
    "SYSTEM_FAILED",
    "SYSTEM_FAILED",
  ]);
  world.removeSystems(broken);
  await act({ action: "resume" });
  expect((await state()).status).toBe("running");

  await act({ action: "pause" });
  await inspector.close();
  expect([inspector.isPaused, world.stop()]).toEqual([false, { onError }]);
});

test("a program with its own loop is asked to pause, and is never started", async () => {
  const world = new World();
  const { act, state, inspector } = await inspected(world);
  expect((await state()).status).toBe("manual");
  await act({ action: "pause" });
  await act({ action: "step" });
  expect([inspector.isPaused, (await state()).status]).toEqual([true, "paused"]);
  world.step();
  expect((await state()).status).toBe("unheeded");
  await act({ action: "resume" });
  expect([inspector.isPaused, world.isRunning]).toEqual([false, false]);
});
