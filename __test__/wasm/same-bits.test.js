import { host } from "colonnade";
import { expect, test, vi } from "vitest";
import { runModule, runOnDeno } from "../support/child.js";
import { consume, produce } from "./same-bits.js";

test.each([
  ["native", "Node", runModule],
  ["wasm", "Deno", runOnDeno],
])("hashes, snapshots and logs are those of %s on %s, and go both ways", (other, _, run) => {
  const own = produce();
  vi.stubEnv("COLONNADE_HOST", other);
  const theirs = JSON.parse(
    run(`import { report } from "${new URL("same-bits.js", import.meta.url)}";
      console.log(JSON.stringify(report(${JSON.stringify(own)})));`),
  );
  vi.unstubAllEnvs();
  expect([host, theirs.host]).toEqual(["wasm", other]);
  expect(theirs.produced).toEqual(own);
  expect(consume(theirs.produced)).toEqual(theirs.consumed);
  expect(own.oddNumbers[0]).toEqual(own.oddNumbers[1]);
});
