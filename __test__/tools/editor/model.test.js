import { ChildOf, isEcsError, record, replay, World } from "colonnade";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Frozen, Position, sorted } from "../../support/fixtures.js";
import { checkInvariants } from "../../support/invariants.js";
import { EFFECTS, mirror, react, TRIGGERS } from "./reactions.js";
import {
  Aim,
  Bag,
  CARRIED,
  dataOf,
  edited,
  Id,
  Match,
  Mourns,
  Needs,
  Note,
  Owes,
  Picked,
  RELATIONS,
} from "./scene.js";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 80);
const REFUSALS = ["RELATION_CYCLE", "MISSING_COMPONENT"];
const ABANDONED = new Error("abandoned");

const bundles = [
  ({ n }) => Position({ x: n, y: n % 2 ? -0 : Number.NaN }),
  () => Frozen,
  () => Picked,
  ({ n }) => Bag(n),
  ({ b, c, n }) => Aim({ at: b, path: [c, null, b].slice(n % 3) }),
  ({ b, c, n }) => Note({ text: `é${n}`, mood: "cross", pair: [c, b], raw: Uint8Array.of(n) }),
  ({ b }) => ChildOf(b),
  ({ b }) => Needs(b),
  ({ b, c, n }) => Owes(b, { gold: n, witness: c }),
  ({ b, c }) => Mourns(b, { witness: c }),
];
const bundleOf = (given) => bundles[given.n % bundles.length](given);
const calls = [
  (tx, given) => tx.spawn(Id({ id: given.id }), bundleOf(given)),
  (tx, given) => tx.spawnIn(`space ${given.n % 2}`, Id({ id: given.id }), ChildOf(given.b)),
  (tx, { a }) => tx.despawn(a),
  (tx, { a }) => tx.despawn(a),
  ...Array(4).fill((tx, given) => tx.add(given.a, bundleOf(given))),
  (tx, { a, n }) => tx.remove(a, CARRIED[n % CARRIED.length]),
  (tx, { a, b, n }) => tx.remove(a, RELATIONS[n % RELATIONS.length](b)),
  (tx, { a, b }) => tx.set(a, Aim.at, b),
  (tx, { a, n }) => tx.set(a, Bag, { coins: n }),
  (tx, { b, n }) => tx.set(Match, { round: n, leader: b }),
  (tx, { a, n }) => (n % 2 ? tx.enable(a) : tx.disable(a)),
];

const number = fc.nat(199);
const call = fc.tuple(fc.nat(calls.length - 1), number, number, number, number);
const transaction = fc.record({
  calls: fc.array(call, { minLength: 1, maxLength: 6 }),
  isAbandoned: fc.nat(5).map((it) => it === 5),
});
const action = fc.oneof({ weight: 3, arbitrary: transaction }, fc.constantFrom("undo", "redo"));
const size = "max";

const observer = fc.tuple(
  fc.nat(TRIGGERS.length - 1),
  fc.nat(EFFECTS.length - 1),
  fc.boolean(),
  fc.boolean(),
);

function play(setup, actions, isRecorded, observers = []) {
  const { world, editor } = edited();
  const { undo, redo } = editor;
  const alive = () => sorted(world.query(Id).includeDisabled());
  let ids = 0;
  const run = (tx, list) => {
    for (const [which, a, b, c, n] of list) {
      if (alive().length === 0) tx.spawn(Id({ id: ids++ }));
      const entities = alive();
      if (entities.length === 0) continue;
      const pick = (at) => entities[at % entities.length];
      try {
        calls[which](tx, { a: pick(a), b: pick(b), c: pick(c), n, id: ids++ });
      } catch (thrown) {
        if (!isEcsError(thrown) || !REFUSALS.includes(thrown.code)) throw thrown;
      }
    }
  };
  for (let at = 0; at < 6; at++) world.spawn(Id({ id: ids++ }));
  run({ ...world.commands, despawn() {}, set() {}, add: (...it) => world.add(...it) }, setup);
  const observe = react(world, observers);
  world.step();
  observe();
  const mirrored = observers.length > 0 ? mirror(world) : () => [];
  const recording = isRecorded ? record(world) : undefined;

  // The model: the data after each step, and where the world is among them.
  const states = [dataOf(world)];
  let at = 0;
  const check = () => {
    const [heard, truth] = mirrored();
    expect([dataOf(world), heard]).toEqual([states[at], truth]);
  };
  const turn = (apply, by) => {
    const edit = apply();
    world.step();
    expect(edit.result).toBe(at + by in states);
    if (at + by in states) at += by;
    check();
  };
  for (const it of actions) {
    if (it === "undo") turn(undo, -1);
    else if (it === "redo") turn(redo, 1);
    else {
      const handles = alive();
      editor.transact((tx) => {
        run(tx, it.calls);
        if (it.isAbandoned) throw ABANDONED;
      });
      if (it.isAbandoned) {
        expect(() => world.step()).toThrow("abandoned");
        expect(alive()).toEqual(
          observers.length > 0 ? sorted(handles.map(editor.resolve)) : handles,
        );
      } else world.step();
      if (editor.undoLabels.length > at) states.splice(++at, states.length, dataOf(world));
      check();
    }
  }
  for (let round = 0; round < 2; round++) {
    while (at > 0) turn(undo, -1);
    while (at < states.length - 1) turn(redo, 1);
  }
  checkInvariants(world);
  if (recording !== undefined) {
    const copy = new World();
    copy.register(...world.definitions());
    const observeCopy = react(copy, observers);
    // The observers that are tied to an entity need it alive.
    const stop = copy.on("restore", () => {
      stop();
      observeCopy();
      if (observers.length > 0) mirror(copy);
    });
    replay(copy, recording.stop());
    expect(copy.hash()).toBe(world.hash());
    copy.dispose();
  }
  world.dispose();
}

test("undoing everything gives the starting data, and redoing everything the final", () => {
  const setup = fc.array(call, { maxLength: 40, size });
  const actions = fc.array(action, { maxLength: 16, size });
  fc.assert(fc.property(setup, actions, fc.boolean(), play), { seed: 7, numRuns: RUNS });
});

test("so it does whatever observers do, and those that only listen hear of it all", () => {
  const setup = fc.array(call, { maxLength: 30, size });
  const actions = fc.array(action, { maxLength: 10, size });
  const observers = fc.array(observer, { minLength: 1, maxLength: 6, size });
  const property = fc.property(setup, actions, fc.boolean(), observers, play);
  fc.assert(property, { seed: 7, numRuns: RUNS });
});
