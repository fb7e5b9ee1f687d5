import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["__test__/**/*.test.{js,ts}"],
    // These take minutes or need other programs: see `npm run test:install` and `test:e2e`.
    exclude: ["__test__/install/**", "__test__/e2e/**"],
    testTimeout: 60_000,
    // The built package is loaded by Node itself, as it is from a user's node_modules.
    server: { deps: { external: [/\/(dist|binding)\//] } },
  },
});
