import { createRequire } from "node:module";
import { join } from "node:path";
import { defineConfig } from "vitest/config";

/** These take minutes or need other programs: see `npm run test:install` and `test:e2e`. */
const ELSEWHERE = ["install/**", "e2e/**"];
const WITH_THREADS = ["tools/workers/**", "host/executor.test.js", "store/worker-exit.test.js"];
const WITHOUT_ENGINE = ["types/**", "primitives/**", "links.test.js", "surface/{layers,surface}.*"];

/** Their servers are native, and their clients WebAssembly. */
const ON_BOTH = ["prediction/**"];

const on = (host, without) => ({
  extends: true,
  test: {
    name: host,
    env: { COLONNADE_HOST: host },
    include: ["__test__/**/*.test.{js,ts}"],
    exclude: [...ELSEWHERE, ...without].map((it) => `__test__/${it}`),
  },
});

const require = createRequire(import.meta.url);
const beside = (name, file) => join(require.resolve(name), "..", file);

/** Node would pick Solid's builds for servers, which never update. `test:install` brings Solid 2. */
const [solid, solidWeb] = require("solid-js/package.json").version.startsWith("1.")
  ? [beside("solid-js", "solid.js"), beside("solid-js/web", "web.js")]
  : [beside("solid-js", "solid.dev.js"), beside("@solidjs/web", "web.dev.js")];

export default defineConfig({
  resolve: {
    alias: [
      { find: /^solid-js$/, replacement: solid },
      { find: /^solid-js\/web$/, replacement: solidWeb },
    ],
  },
  test: {
    projects: [
      on("native", ["wasm/**"]),
      on("wasm", [...WITH_THREADS, ...WITHOUT_ENGINE, ...ON_BOTH]),
    ],
    testTimeout: 60_000,
    // The built package is loaded by Node itself, as it is from a user's node_modules.
    server: {
      deps: {
        external: [/\/(dist|binding)\//],
        inline: [/\/(solid-js|@solidjs|dist\/integrations\/solid)\//],
      },
    },
  },
});
