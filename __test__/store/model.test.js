import { World } from "colonnade";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkInvariants } from "../support/invariants.js";
import { Model } from "../support/model.js";
import {
  adapt,
  adaptModel,
  COMPONENTS,
  filter,
  operation,
  Player,
  queryOf,
} from "../support/operations.js";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 250);
const EVERYTHING = ["or", COMPONENTS[0], ["not", COMPONENTS[0]]];

function expectSameState(world, model, handles, filters) {
  checkInvariants(world);
  expect(world.entityCount).toBe(model.data.size);
  expect(handles.map((it) => world.isAlive(it))).toEqual(handles.map((it) => model.data.has(it)));
  for (const part of [EVERYTHING, ...filters]) {
    const [query, selected] = [queryOf(world, part), model.select(part)];
    expect([query.count, query.first, [...query]]).toEqual([
      selected.length,
      selected[0] ?? null,
      selected,
    ]);
    expect(handles.map((it) => query.has(it))).toEqual(handles.map((it) => selected.includes(it)));
  }
  const everyValue = (read) =>
    [...model.data.keys()].map((e) => COMPONENTS.map((it) => read(e, it)));
  expect(everyValue((entity, it) => world.tryGet(entity, it))).toEqual(
    everyValue((entity, it) => model.data.get(entity).get(it)),
  );
}

const MODES = {
  "with the journal lazy": { options: { checks: false } },
  "drained after every call": { drains: true, inspects: true },
  "with a limit in reach": { options: { maxBytes: 200_000, maxEntities: 40 }, inspects: true },
};

test.each(Object.keys(MODES))("random calls match the model, %s", (mode) => {
  const { options, drains, inspects } = MODES[mode];
  const operations = fc.array(operation, { maxLength: 70, size: "max" });
  const property = fc.property(operations, fc.array(filter, { maxLength: 2 }), (calls, filters) => {
    const [world, model] = [new World(options), new Model(options?.maxEntities)];
    const real = new Player(adapt(world), drains ? () => world.stats() : undefined);
    const naive = new Player(adaptModel(model));
    for (const call of calls) {
      real.play(call);
      naive.play(call);
      expect(real.log.splice(0)).toEqual(naive.log.splice(0));
      if (inspects) expectSameState(world, model, naive.handles, filters);
    }
    expectSameState(world, model, naive.handles, filters);
    world.dispose();
  });
  fc.assert(property, { seed: 20261225, numRuns: inspects ? Math.ceil(RUNS / 3) : RUNS });
});
