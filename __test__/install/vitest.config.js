import { defineConfig } from "vitest/config";

// A git install compiles the crate, on what may be a slow machine.
const TIMEOUT = 20 * 60_000;

export default defineConfig({
  test: {
    globalSetup: "__test__/install/setup.js",
    include: ["__test__/install/*.test.js"],
    testTimeout: TIMEOUT,
    hookTimeout: TIMEOUT,
  },
});
