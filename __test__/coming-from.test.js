import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as colonnade from "colonnade";
import * as hooks from "colonnade/react";
import { expect, test } from "vitest";
import { root } from "./support/child.js";

test("every call that the tables of coming-from.md recommend exists", () => {
  const page = readFileSync(join(root, "docs/coming-from.md"), "utf8");
  const ourColumn = [...page.matchAll(/^\|[^|]+\|([^|]+)\|\r?$/gm)].map(([, cell]) => cell).join();
  // Definitions, which stand for the reader's own, are capitalised.
  const calls = ourColumn.match(/(?<![.\w])[a-z][\w.]*(?=\()/g);
  expect(calls).toContain("world.commands.defer");

  const world = new colonnade.World();
  const scope = { ...colonnade, ...hooks, world, query: world.query(colonnade.tag("Any")) };
  const find = (call) => call.split(".").reduce((owner, name) => owner?.[name], scope);
  expect(calls.filter((call) => typeof find(call) !== "function")).toEqual([]);
});
