import { Executor, World } from "colonnade";
import { attachWorkers } from "colonnade/workers";
import { expect, test, vi } from "vitest";
import { runModule } from "../support/child.js";
import { Position, refusal } from "../support/fixtures.js";

test("what needs threads, or a table's own buffer, says so", async () => {
  const world = new World();
  world.spawn(Position);
  expect(new Executor().threads).toBe(1);
  refusal(() => new Executor({ threads: 2 }), "UNSUPPORTED_RUNTIME", /one thread/);
  refusal(() => world.store.buffer(0), "UNSUPPORTED_RUNTIME", /use chunks/);
  await expect(attachWorkers(world)).rejects.toMatchObject({ code: "UNSUPPORTED_RUNTIME" });
});

test("a port of another thread never leads to a world of this one", () => {
  const worker = `import("colonnade").then(({ connectCommands, World }) => {
    new World().commands.port();
    try {
      connectCommands(require("node:worker_threads").workerData);
    } catch ({ code }) {
      console.log(code);
    }
  })`;
  const printed = runModule(`import { Worker } from "node:worker_threads";
    import { World } from "colonnade";
    const workerData = new World().commands.port();
    new Worker(${JSON.stringify(worker)}, { eval: true, execArgv: [], workerData });`);
  expect(printed).toBe("UNSUPPORTED_RUNTIME");
});

test("a host that there is not is refused by name", () => {
  vi.stubEnv("COLONNADE_HOST", "WASM");
  expect(() => runModule('import "colonnade";')).toThrow(/must be "native" or "wasm"/);
  vi.unstubAllEnvs();
});
