import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { surface } from "./surface.js";

const path = new URL("surface.txt", import.meta.url);

// Loading the addon checks that it and the TypeScript agree.
test("the package has the version of its addon", () => {
  const require = createRequire(import.meta.url);
  expect(require("../../binding/index.cjs").version()).toBe(require("../../package.json").version);
});

// What has been released stays. To add to it, list the new lines in surface.txt.
test("the public declarations lose nothing, and gain nothing by accident", () => {
  const [listed, present] = [readFileSync(path, "utf8"), surface()].map((it) => it.split(/\r?\n/));
  const lost = listed.filter((line) => !present.includes(line));
  const unlisted = present.filter((line) => !listed.includes(line));
  expect({ lost, unlisted }).toEqual({ lost: [], unlisted: [] });
});
