// Holds the product to the numbers in docs/reference/limits.md, where they are cheap to reach.
import { readFileSync } from "node:fs";
import {
  and,
  component,
  Executor,
  history,
  objectComponent,
  or,
  system,
  t,
  tag,
  World,
  write,
} from "colonnade";
import { Replica } from "colonnade/client";
import { SparseSet } from "colonnade/primitives";
import { Replicator } from "colonnade/replication";
import { TraceRecorder } from "colonnade/trace";
import { expect, test } from "vitest";
import { Frozen, Position, refusal } from "./support/fixtures.js";
import { isNative } from "./support/hosts.js";

const page = readFileSync(new URL("../docs/reference/limits.md", import.meta.url), "utf8");
const rows = page.split("\n").map((line) => line.split("|").map((cell) => cell.trim()));
const UNITS = { KiB: 2 ** 10, MiB: 2 ** 20 };

const names = (count) => Array.from({ length: count }, (_, at) => `n${at}`);
const nested = (depth, innermost, wrap) => names(depth).reduce((it) => wrap(it), innermost);

function compile(source, uses) {
  const kernel = new Function(`return ${source}`)();
  new World().addSystems(system({ name: "large", query: [write(Position)], uses, kernel }));
}

function settle(rounds) {
  const world = new World();
  world.on("add", Frozen, () => world.entityCount <= rounds && world.spawn(Frozen));
  world.spawn(Frozen);
}

function deferInChain(length) {
  const world = new World();
  world.spawn(Position);
  // The first call is not deferred.
  let left = length + 1;
  const next = () => left-- > 0 && world.query(Position).each(() => world.defer(next));
  next();
}

function saveNested(depth) {
  const save = () => nested(depth, 0, (it) => [it]);
  const world = new World();
  world.spawn(objectComponent("Deep", () => ({}), { save, load: () => ({}) }));
  world.snapshot();
}

function replicateTeams(count) {
  const Teams = component("Teams", names(count));
  const components = names(count).map((it) => ({ component: tag(it), to: { sameAs: Teams[it] } }));
  new Replicator(new World(), { components });
}

/** By the start of its row: what reaches a limit, and the code if the row says "the same". */
const REACHES = {
  "characters of a name": [(n) => tag("n".repeat(n))],
  "fields of a definition": [(n) => component("Wide", names(n))],
  "bytes of a string": [(n) => t.string(n)],
  "bytes of one field": [(n) => t.buffer(t.f32(), Math.ceil(n / 4))],
  "members of an enum": [(n) => t.enum(names(n))],
  "`version`": [(version) => tag("Late", { version })],
  "terms of a query": [(n) => or(...Array(n - 1).fill(Frozen))],
  "nesting of terms": [(n) => new World().query(nested(n - 1, Frozen, and))],
  "rounds of observers": [settle],
  "deferred callbacks": [deferInChain, "NOT_SETTLED"],
  ...(isNative && { "threads of an executor": [(threads) => new Executor({ threads })] }),
  "source of a kernel": [(n) => compile(`(p) => {${" ".repeat(n - 9)}}`)],
  "nesting of calls": [
    (n) => {
      const helpers = names(n).map((it, at) => `const ${it} = () => ${at ? `n${at - 1}()` : 1};`);
      compile(`(p) => { ${helpers.join("")} p.x = n${n - 1}(); }`);
    },
  ],
  "values in one literal": [(n) => compile(`(p) => { p.x = [${Array(n).fill(1)}][0]; }`)],
  "nesting of what `save`": [saveNested],
  "ticks of a history": [(ticks) => history(new World(), { ticks })],
  "different fields in `sameAs`": [replicateTeams],
  "`historyTicks`": [(historyTicks) => new Replica([], { historyTicks })],
  "`capacity` of a `TraceRecorder`": [(capacity) => new TraceRecorder({ capacity })],
  "a key of": [(key) => new SparseSet([key])],
};

test.each(Object.keys(REACHES))("%s: the stated limit is allowed, and one more is not", (start) => {
  const found = rows.filter((cells) => cells[1]?.startsWith(start));
  expect(found.length).toBe(1);
  const [[, , stated, outcome]] = found;
  const [, digits, unit] = /^([\d,]+)(?: (\w+))?$/.exec(stated);
  const limit = Number(digits.replaceAll(",", "")) * (UNITS[unit] ?? 1);
  const [reach, code = /`([A-Z_]+)`/.exec(outcome)[1]] = REACHES[start];
  reach(limit);
  refusal(() => reach(limit + 1), code);
});
