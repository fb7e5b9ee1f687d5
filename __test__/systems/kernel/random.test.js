import { Executor, not, or, sortBy } from "colonnade";
import { describe, expect, test } from "vitest";
import { isNative } from "../../support/hosts.js";
import { WIDEST } from "./back-ends.js";
import { randomKernel, uses } from "./generator.js";
import { Dice, expectSameAsV8 } from "./harness.js";
import { Burn, expectSameWorld, Marked, Owes, Unit } from "./scene.js";
import { randomSceneKernel } from "./scene-generator.js";

/** For a longer search: `KERNEL_CASES=20000 KERNEL_SEED=7 npx vitest run kernel/random`. */
const CASES = Number(process.env.KERNEL_CASES ?? 120);
const FIRST_SEED = Number(process.env.KERNEL_SEED ?? 0) * 1_000_000;
const NO_TIME_LIMIT = 0;

/** Around one vector of either width, an interleaved pair and an unrolled four. */
const LENGTHS = [
  0, 1, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 20, 23, 24, 31, 32, 33, 40, 47, 63, 64, 100,
];

function search({ precision, executor, cases, lengths }) {
  let vectorized = 0;
  let widest = 0;
  let faulted = 0;
  for (let seed = FIRST_SEED; seed < FIRST_SEED + cases; seed++) {
    const dice = new Dice(seed);
    const rows = [dice.pick(lengths), dice.pick(lengths)];
    const { kernel, oracle } = randomKernel(seed, precision);
    const run = expectSameAsV8(kernel, { oracle, precision, executor, rows, seed, uses });
    if (run.explanation.vectorized) vectorized++;
    if (run.explanation.lanes === WIDEST) widest++;
    if (run.faulted) faulted++;
  }
  expect(vectorized / cases).toBeGreaterThan(0.9);
  return { faulted, widest };
}

describe.each(["exact", "f32"])("random kernels in %s precision equal V8", (precision) => {
  test("on one thread", { timeout: NO_TIME_LIMIT }, () => {
    const executor = new Executor({ threads: 1 });
    const { faulted, widest } = search({ precision, executor, cases: CASES, lengths: LENGTHS });
    expect(widest / CASES).toBeGreaterThan(0.5);
    expect(faulted).toBeGreaterThan(0);
  });

  if (isNative)
    test("on four threads", { timeout: NO_TIME_LIMIT }, () => {
      const executor = new Executor({ threads: 4 });
      search({ precision, executor, cases: Math.ceil(CASES / 50), lengths: [20_001, 33_333] });
      expect(executor.stats().parallelBatches).toBeGreaterThan(0);
    });
});

describe("random kernels that reach beyond their row leave the world that `each` does", () => {
  function searchScenes(cases, optionsFor) {
    const runs = Array.from({ length: cases }, (_, at) => {
      const seed = FIRST_SEED + at;
      const { kernel, oracle } = randomSceneKernel(seed);
      const { faulted, log, explanation } = expectSameWorld(kernel, {
        oracle,
        seed,
        ...optionsFor(at),
      });
      const { vectorized, lanes } = explanation;
      return { faulted, logged: log.length > 0, vectorized, widest: lanes === WIDEST };
    });
    const share = (key) => runs.filter((run) => run[key]).length / cases;
    expect(share("vectorized")).toBeGreaterThan(0.8);
    expect(share("widest")).toBeGreaterThan(0.5);
    expect(share("logged")).toBeGreaterThan(0.3);
    return share("faulted");
  }

  test("on one thread", { timeout: NO_TIME_LIMIT }, () => {
    const executor = new Executor({ threads: 1 });
    const faulted = searchScenes(Math.ceil(CASES / 2), (at) => ({
      executor,
      count: LENGTHS[at % LENGTHS.length] + 10,
    }));
    expect(faulted).toBeGreaterThan(0);
    expect(faulted).toBeLessThan(0.7);
  });

  test("on rows that the query picks and sorts", { timeout: NO_TIME_LIMIT }, () => {
    const terms = [not(Burn), sortBy(Unit.small, "desc")];
    searchScenes(Math.ceil(CASES / 10), () => ({ terms }));
  });

  test("on whole tables, of which sparse terms select some rows", {
    timeout: NO_TIME_LIMIT,
  }, () => {
    const choices = [[not(Burn)], [or(Marked, Burn)], [not(Owes), or(not(Burn), Marked)]];
    searchScenes(Math.ceil(CASES / 6), (at) => ({ terms: choices[at % 3] }));
  });

  if (isNative)
    test("on four threads", { timeout: NO_TIME_LIMIT }, () => {
      const executor = new Executor({ threads: 4 });
      searchScenes(Math.ceil(CASES / 25), () => ({ executor, count: 3001 }));
      expect(executor.stats().parallelBatches).toBeGreaterThan(0);
    });
});
