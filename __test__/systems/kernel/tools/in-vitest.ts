// Run by a vitest of its own, with coverage on.
import { writeFileSync } from "node:fs";
import { test } from "vitest";
import { play, source } from "./game.js";

test("plays", ({ expect }) => {
  const report = { kernel: play("kernel"), each: play("each"), source: source() };
  writeFileSync(process.env.REPORT as string, JSON.stringify(report));
  expect(report.kernel).toBe(report.each);
});
