import { expect, test } from "vitest";
import { NAMES, runCapped } from "./capped.js";

// Each scenario asserts for itself, and gives its figures only if it has come through.
test.each(NAMES)(
  "a short soak: %s",
  (name) => {
    expect(runCapped(name, 0.02)).toMatch(/\w/);
  },
  300_000,
);
