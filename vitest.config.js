import { defineConfig } from "vitest/config";

export default defineConfig({
  // Node would pick Solid's build for servers, which never updates.
  resolve: {
    alias: [
      { find: /^solid-js$/, replacement: "solid-js/dist/solid.js" },
      { find: /^solid-js\/web$/, replacement: "solid-js/web/dist/web.js" },
    ],
  },
  test: {
    include: ["__test__/**/*.test.{js,ts}"],
    // These take minutes or need other programs: see `npm run test:install` and `test:e2e`.
    exclude: ["__test__/install/**", "__test__/e2e/**"],
    testTimeout: 60_000,
    // The built package is loaded by Node itself, as it is from a user's node_modules.
    server: {
      deps: {
        external: [/\/(dist|binding)\//],
        inline: [/\/(solid-js|dist\/integrations\/solid)\//],
      },
    },
  },
});
