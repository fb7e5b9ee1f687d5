import { defineConfig } from "vitest/config";
import outer from "../../../../vitest.config.js";

export default defineConfig({
  test: {
    include: ["__test__/systems/kernel/tools/in-vitest.ts"],
    testTimeout: outer.test.testTimeout,
    server: outer.test.server,
    coverage: { include: ["__test__/systems/kernel/tools/{game,imported}.ts"], reporter: [] },
  },
});
