// A hot reload makes twins: other objects for the same definitions. Any may stand for any other.
import { component, event, system, t, write } from "colonnade";
import { expect, test } from "vitest";
import { Table } from "./table.js";

function load(speed = 1) {
  const twin = { version: 1, migrate: (old) => old };
  const Body = component("Body", { x: t.f32(), turn: t.f32() }, twin);
  const Pad = component("Pad", { x: t.i8(), fire: t.bool() }, twin);
  const Held = component("Held", { by: t.ref(), team: t.u8() }, twin);
  const Bang = event("Bang", { by: t.ref(), x: t.f32(), team: t.u8() }, twin);
  const play = system({
    name: "play",
    query: [Pad, write(Body)],
    uses: { speed, Bang },
    kernel(pad, body, { speed, Bang, entity }) {
      body.x += pad.x * speed * 0.37;
      if (pad.fire) Bang.emit({ by: entity, x: body.x });
    },
  });
  return { Body, Pad, Held, Bang, play };
}

/** Each mention is of another load. */
const netOf = (to) => ({
  components: [load().Body, load().Held, { component: load().Bang, to }],
  owner: load().Held.by,
  quantize: [
    [load().Body.x, 0.5],
    [load().Bang.x, 0.5],
  ],
  input: { component: load().Pad, ranges: [[load().Pad.x, -1, 1]], presses: [load().Pad.fire] },
  predict: [load().Body, load().Held],
});

function tableOf(to = "all") {
  const { Body, Held, play } = load();
  return new Table({
    net: netOf(to),
    clientNet: netOf(to),
    systems: [play],
    bundles: [Body, Held],
  });
}

test.each([
  ["all", "all"],
  ["its owner", { owner: load().Bang.by }],
  ["a team", { sameAs: [load().Bang.team, load().Held.team] }],
])("twins serve in every option and read, with an event to %s", (_, to) => {
  const table = tableOf(to);
  const { view, game, server, player } = table;
  const bangs = [game, view].map((it) => it.reader(load().Bang));
  let changes = 0;
  view.on("change", load().Body, () => changes++);
  table.play(3);
  const { x } = server.get(player, load().Body);
  expect([table.corrections, bangs.map((it) => it.count)]).toEqual([[], [3, 3]]);
  expect([x > 5, changes > 5]).toEqual([true, true]);
  for (const reader of [view, game.replica]) {
    const seen = [reader.get(player, load().Body.x)];
    reader.query(load().Body).each((body) => seen.push(body.x));
    expect(seen).toEqual([x, x]);
  }
});

test("a system that is replaced on one side corrects until the other has it too", () => {
  const table = tableOf().play(1);
  table.client.replaceSystem(load(2).play);
  expect(table.play(1).corrections.length).toBeGreaterThan(0);
  table.server.replaceSystem(load(2).play);
  table.corrections.length = 0;
  const bangs = table.game.reader(load().Bang);
  expect([table.play(2).corrections, bangs.count]).toEqual([[], 2]);
});
