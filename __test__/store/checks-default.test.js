import { component, World } from "colonnade";
import { afterEach, expect, test, vi } from "vitest";

const Place = component("Place", ["x"]);

/** Only with checks is a write to a read-only column noticed. */
function hasChecks(options) {
  const world = new World(options);
  world.spawn(Place);
  try {
    world.query(Place).chunks((place) => place.x.fill(1));
  } catch ({ code }) {
    return code === "READ_ONLY";
  }
  return false;
}

afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});

test.each([undefined, "", "development", "staging", "production"])("NODE_ENV=%s", (value) => {
  vi.stubEnv("NODE_ENV", value);
  expect(hasChecks()).toBe(value !== "production");
  expect([hasChecks({ checks: true }), hasChecks({ checks: false })]).toEqual([true, false]);
});

test("checks are on where the environment may not be read, as in Deno", () => {
  const env = {
    get NODE_ENV() {
      throw new Error("Requires env access");
    },
  };
  vi.stubGlobal("process", Object.create(process, { env: { value: env } }));
  expect(hasChecks()).toBe(true);
});
