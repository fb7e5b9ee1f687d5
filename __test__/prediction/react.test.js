// @vitest-environment happy-dom
import { expect, test } from "vitest";
import { FRAMEWORKS, frame, unmountAll } from "../integrations/ui/support.js";
import { Position, Shot, Table } from "./table.js";

test.each(FRAMEWORKS)("%s shows a view, and a predicted shot under one handle", (_, { watch }) => {
  const table = new Table();
  const { view, player, server } = table;
  const [lists, xs] = [watch(view, "Query", Shot), watch(view, "Field", player, Position.x)];
  table.play(1, frame);
  expect(lists.map((it) => [...it])).toEqual([[], table.entered, []]);
  expect([xs[0], xs.at(-1)]).toEqual([undefined, server.get(player, Position.x)]);
  unmountAll();
});
