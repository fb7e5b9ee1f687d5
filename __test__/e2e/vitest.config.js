import { defineConfig } from "vitest/config";

// These need Chromium, Firefox, WebKitGTK and Redis on the PATH.
export default defineConfig({
  test: {
    include: ["__test__/e2e/*.test.js"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    fileParallelism: false,
    server: { deps: { external: [/\/(dist|binding)\//] } },
  },
});
