import {
  ChildOf,
  event,
  not,
  query,
  reader,
  resource,
  singleton,
  spatialIndex,
  system,
  template,
  World,
  write,
} from "colonnade";
import { expect, test } from "vitest";
import { Frozen, Health, Position, refusal, Velocity } from "../support/fixtures.js";

const [Score, Mode, Hit] = [singleton("Score", ["points"]), resource("Mode"), event("Hit")];
const Grid = spatialIndex("Grid", { position: Position, cellSize: 1 });

/** The body reaches the world by closure. */
function running(touch, declared, checks = true) {
  const world = new World({ checks });
  const entity = world.spawn(Position, Health);
  world.setResource(Mode, 1);
  const run = () => touch(world, entity);
  return () => world.runSystem(system({ name: "it", strict: true, run, ...declared }));
}

const reads = { query: [Health] };
const writes = { uses: { Health: write(Health) } };
test.each([
  ["get", (w, e) => w.get(e, Health.now), {}, reads],
  ["has", (w, e) => w.entity(e).has(Frozen), reads, { query: [not(Frozen)] }],
  ["set", (w, e) => w.set(e, Health.now, 1), reads, { query: [write(Health)], uses: { Health } }],
  ["scatter", (w, e) => w.scatter([e], Health.now, [1]), reads, writes],
  ["accessor", (w, e) => w.accessor(e, write(Health)), reads, writes],
  ["add", (w, e) => w.add(e, Frozen), reads, { uses: { Frozen } }],
  ["spawn", (w) => w.spawn(Velocity({ x: 1 })), {}, { uses: { Shot: template(Velocity) } }],
  ["query", (w) => w.query(not(Frozen)), reads, { uses: { all: query(not(Frozen)) } }],
  ["target", (w, e) => w.target(e, ChildOf), {}, { uses: { ChildOf } }],
  ["set", (w) => w.set(Score.points, 1), { uses: { Score } }, { uses: { Score: write(Score) } }],
  ["emit", (w) => w.emit(Hit), { uses: { hits: reader(Hit) } }, { uses: { Hit } }],
  ["setResource", (w) => w.setResource(Mode, Health), {}, { uses: { Mode } }],
  ["spatial", (w) => w.spatial(Grid), { query: [Position] }, { uses: { Grid } }],
])("%s needs its declaration, and only with checks on: %#", (call, touch, tooLittle, enough) => {
  const { cause } = refusal(running(touch, tooLittle), "SYSTEM_FAILED");
  expect(cause.code).toBe("UNDECLARED_ACCESS");
  expect(cause.message).toContain(`system "it" is strict, and ${call}()`);
  expect(running(touch, enough)).not.toThrow();
  expect(running(touch, tooLittle, false)).not.toThrow();
});

test("observers, other systems and the host are not held to it", () => {
  const world = new World({ checks: true });
  const entity = world.spawn(Position, Health({ now: 0 }));
  const heal = () => world.set(entity, Health.now, world.get(entity, Health.now) + 1);
  world.on("add", Frozen, heal);
  const loose = system({ name: "loose", run: heal });
  function each() {
    world.add(entity, Frozen);
    world.runSystem(loose);
    refusal(heal, "UNDECLARED_ACCESS", /declare Health in its query or uses/);
  }
  world.addSystems(system({ name: "it", strict: true, query: [Position], uses: { Frozen }, each }));
  world.step();
  heal();
  expect(world.get(entity, Health.now)).toBe(3);
});

test("with checks off, the world keeps its plain methods", () => {
  const world = new World({ checks: false });
  world.addSystems(system({ name: "it", strict: true, run() {} }));
  expect(world.get).toBe(World.prototype.get);
});
