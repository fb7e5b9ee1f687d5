import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["__test__/**/*.test.{js,ts}"],
    // These take minutes, and have a script of their own: `npm run test:install`.
    exclude: ["__test__/install/**"],
    testTimeout: 60_000,
    // The built package is loaded by Node itself, as it is from a user's node_modules.
    server: { deps: { external: [/\/(dist|binding)\//] } },
  },
});
