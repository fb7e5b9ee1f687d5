import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import {
  accumulate,
  added,
  changed,
  component,
  event,
  history,
  objectComponent,
  record,
  relation,
  removed,
  replay,
  resource,
  singleton,
  spatialIndex,
  system,
  t,
  tag,
  tilemap,
  World,
  write,
} from "colonnade";
import { createServer, createServerModuleRunner } from "vite";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Game } from "../net/support.js";
import { root } from "../support/child.js";
import { refusal } from "../support/fixtures.js";

/** A module of definitions, as it is each time that it loads. */
function load(withFunctions, scale = 1) {
  const more = withFunctions ? { version: 1, migrate: (old) => old } : {};
  const methods = withFunctions
    ? {
        methods: {
          scaled() {
            return this.x * scale;
          },
        },
      }
    : {};
  const Place = component("Place", { x: t.f32(), y: t.f32() }, { ...more, ...methods });
  return {
    Place,
    Hot: tag("Hot", more),
    Owes: relation("Owes", { fields: { gold: t.u8() }, ...more }),
    Round: singleton("Round", ["number"], more),
    Hit: event("Hit", ["power"], more),
    Walls: tilemap("Walls", t.u8(), { width: 2, height: 2, ...more }),
    Config: resource("Config"),
    Mesh: objectComponent("Mesh", () => ({ scale }), { transient: true }),
    Grid: spatialIndex("Grid", { position: Place, cellSize: 4 }),
  };
}

describe.each([false, true])(
  "definitions that are made again, with functions: %s",
  (withFunctions) => {
    test("serve as the first in a world and in a replica", () => {
      const [old, next] = [load(withFunctions), load(withFunctions)];
      const game = new Game({
        components: [old.Place, old.Hot, old.Owes, old.Round, old.Hit, old.Walls],
      });
      const [{ world }, { replica }] = [game, game.join()];
      const entity = world.spawn(old.Place({ x: 1 }), old.Mesh());
      world.setResource(old.Config, 5);
      world.register(old.Grid);
      game.send();
      const watchers = [world, replica].flatMap((reader) =>
        [old, next].map((own) => {
          const heard = [];
          reader.on("add", own.Hot, () => heard.push("add"));
          reader.on("add", own.Owes(entity), () => heard.push("pair"));
          reader.on("enter", reader.query(own.Hot), () => heard.push("enter"));
          for (const it of [own.Place, own.Round, own.Walls])
            reader.on("change", it, () => heard.push(`${it}`));
          return { reader, own, heard, hits: reader.reader(own.Hit) };
        }),
      );
      world.add(entity, next.Hot, next.Owes(entity, { gold: 3 }));
      world.set(entity, next.Place.x, 2);
      world.set(next.Round.number, 4);
      world.tilemap(next.Walls).set(1, 1, 9);
      world.emit(next.Hit);
      world.step();
      game.send();
      for (const { reader, own, heard, hits } of watchers) {
        expect(heard.sort()).toEqual(["Place", "Round", "Walls", "add", "enter", "pair"]);
        expect([
          reader.get(entity, own.Place.x),
          reader.get(entity, own.Owes(entity)).gold,
          reader.get(own.Round.number),
          reader.tilemap(own.Walls).get(1, 1),
          hits.count,
        ]).toEqual([2, 3, 4, 9, 1]);
        expect([...reader.query(own.Place, own.Hot).sortBy(own.Place.x)]).toEqual([entity]);
      }
      expect([
        world.resource(next.Config),
        world.spatial(next.Grid).nearest(2, 0, 1),
        world.get(entity, next.Mesh),
      ]).toEqual([5, entity, { scale: 1 }]);
    });

    test("serve in queued changes, kernels, strict systems and recordings", () => {
      const [old, next] = [load(withFunctions), load(withFunctions)];
      const worldOf = ({ Place, Hot }) => {
        const world = new World();
        world.register(Place, Hot);
        const each = ({ entity }) => {
          world.add(entity, old.Place({ y: 1 }));
          world.set(entity, next.Place.y, 2);
        };
        world.addSystems(
          system({ name: "place", query: [Hot], uses: { P: write(Place) }, strict: true, each }),
          system({
            name: "move",
            query: [write(next.Place)],
            kernel(p) {
              p.x += p.y;
            },
          }),
        );
        return world;
      };
      const [live, again] = [worldOf(old), worldOf(next)];
      const recording = record(live);
      const ticket = live.commands.spawn(next.Hot);
      live.step();
      replay(again, recording.stop());
      expect(again.get(ticket.entity, old.Place)).toEqual({ x: 2, y: 2 });
    });
  },
);

test("methods are those of the definition that is named, and each world keeps its own factory", () => {
  const [old, next, world, other] = [load(true, 1), load(true, 10), new World(), new World()];
  const entity = world.spawn(old.Place({ x: 2 }), old.Mesh());
  const seen = [old, next].flatMap(({ Place }) => {
    const found = [world.accessor(entity, Place).scaled()];
    world.query(Place).each((it) => found.push(it.scaled()));
    return found;
  });
  expect(seen).toEqual([2, 2, 20, 20]);
  expect([world, other].map((it) => it.get(it.spawn(next.Mesh()), old.Mesh).scale)).toEqual([
    1, 10,
  ]);
});

test.each([
  [{ x: t.f64() }],
  [{ x: t.f32().default(1) }],
  [{ x: t.f32(), y: t.f32() }],
  [{ x: t.f32() }, { storage: "sparse" }],
  [{ x: t.f32() }, { version: 1 }],
])("another shape %# is refused", (...shape) => {
  const world = new World();
  world.register(component("Place", { x: t.f32() }));
  refusal(() => world.spawn(component("Place", ...shape)), "DUPLICATE_NAME", /make a new world/);
});

describe("replaceSystem", () => {
  const { Place, Hit, Round, Mesh } = load(false);
  const noting = (log, name, text, options) =>
    system({ name, run: () => void log.push(text), ...options });

  test("keeps the place in the order, also where others name the old system", () => {
    const [world, log] = [new World(), []];
    const b = noting(log, "b", "b1");
    world.addSystems(
      noting(log, "c", "c", { after: b }),
      noting(log, "a", "a1"),
      b,
      noting(log, "d", "d"),
    );
    for (const text of ["b2", "b3", "a2"]) world.replaceSystem(noting(log, text[0], text));
    world.step();
    world.removeSystems(b);
    world.step();
    expect(log).toEqual(["a2", "b3", "c", "d", "c", "a2", "d"]);
  });

  test("runs both hooks, and no startup system twice", () => {
    const [world, log] = [new World({ tickRate: 30 }), []];
    const setUp = (n) =>
      noting(log, "setUp", `run ${n}`, {
        phase: "startup",
        onAdded: () => void log.push(`added ${n}`),
        onRemoved: () => void log.push(`removed ${n}`),
      });
    world.addSystems(setUp(1));
    for (const n of [2, 3]) {
      world.replaceSystem(setUp(n));
      world.step();
    }
    expect(log).toEqual(["added 1", "removed 1", "added 2", "run 2", "removed 2", "added 3"]);
    expect(world.tickRate).toBe(30);
  });

  test("a refusal leaves the old system running", () => {
    const [world, log] = [new World(), []];
    world.addSystems(noting(log, "a", "a"), noting(log, "b", "b", { after: "a" }));
    refusal(() => world.replaceSystem(noting(log, "z")), "UNKNOWN_SYSTEM", /addSystems/);
    refusal(() => world.replaceSystem(noting(log, "a", "", { after: "b" })), "SCHEDULE_CYCLE");
    refusal(() => world.replaceSystem(noting(log, "a", "", { phase: "nope" })), "UNKNOWN_PHASE");
    refusal(
      () => world.replaceSystem(system({ name: "a", query: [Place], kernel: () => log.pop() })),
      "KERNEL_COMPILE",
    );
    world.runSystem(
      system({
        name: "inner",
        run: () => void refusal(() => world.replaceSystem(noting(log, "a")), "NOT_ALLOWED_NOW"),
      }),
    );
    world.step();
    expect(log).toEqual(["a", "b"]);
  });

  test.each(["kernel", "each"])(
    "a %s goes on among its changes and events, as if it had not been replaced",
    (kind) => {
      const uses = { sum: accumulate(Round.number) };
      const systems = () => [
        system({
          name: "changes",
          query: [changed(Place), Place],
          uses,
          [kind]: (p, { sum }) => sum(p.x),
        }),
        system({ name: "losses", query: [removed(Place)], uses, [kind]: (p, { sum }) => sum(p.x) }),
        system({ name: "hits", events: Hit, uses, [kind]: (hit, { sum }) => sum(hit.power) }),
        system({
          name: "meshes",
          query: [removed(Mesh)],
          uses,
          each: (mesh, { sum }) => sum(mesh.scale),
        }),
      ];
      const [replaced, kept] = [true, false].map((replaces) => {
        const world = new World();
        const [moved, parked, lost] = world.spawnMany(4, Place({ x: 10 }), Mesh());
        world.addSystems(...systems());
        const past = history(world, { ticks: 4 });
        world.disable(parked);
        world.step();
        world.set(moved, Place.x, 200);
        world.despawn(lost);
        world.emit(Hit, { power: 3000 });
        for (const it of replaces ? systems() : []) world.replaceSystem(it);
        world.enable(parked);
        world.step();
        const after = [world.get(Round.number), world.hash()];
        past.rollback(1);
        world.enable(parked);
        world.step();
        return [...after, world.hash()];
      });
      expect([replaced[0], replaced]).toEqual([30 + 200 + 10 + 10 + 3000 + 1, kept]);
    },
  );

  test("a term that the old system lacked starts as in a new reader", () => {
    const [world, seen] = [new World(), []];
    const watching = (term) =>
      system({ name: "watch", query: [term(Place)], each: ({ entity }) => void seen.push(entity) });
    const entity = world.spawn(Place);
    world.addSystems(watching(changed));
    world.step();
    world.replaceSystem(watching(added));
    world.step();
    world.step();
    expect(seen).toEqual([entity, entity]);
  });
});

const rules = (speed) => `
  import { component, system, write } from "colonnade";
  export const Place = component("Place", ["x"]);
  export const move = system({ name: "move", query: [write(Place)], kernel(p) { p.x += ${speed}; } });`;
const MAIN = `
  import { World } from "colonnade";
  import { move, Place } from "./rules.js";
  export const [world, reloads] = [new World(), []];
  const entity = world.spawn(Place);
  world.addSystems(move);
  export const x = () => world.get(entity, Place.x);
  import.meta.hot.accept("./rules.js", (next) => {
    world.replaceSystem(next.move);
    reloads.push(next);
  });`;

test("under a Vite server, a saved file changes a running world's kernel", async () => {
  const folder = mkdtempSync(join(realpathSync(tmpdir()), "hot-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "rules.js"), rules(1));
  writeFileSync(join(folder, "main.js"), MAIN);
  const server = await createServer({
    root: folder,
    configFile: false,
    logLevel: "silent",
    server: { middlewareMode: true, ws: false },
    plugins: [
      {
        name: "built",
        enforce: "pre",
        resolveId: (id) =>
          id === "colonnade"
            ? { id: pathToFileURL(join(root, "index.js")).href, external: true }
            : null,
      },
    ],
  });
  onTestFinished(() => server.close());
  const runner = createServerModuleRunner(server.environments.ssr, {
    hmr: { logger: false },
    sourcemapInterceptor: false,
  });
  onTestFinished(() => runner.close());
  const { world, reloads, x } = await runner.import("/main.js");
  world.step();
  await vi.waitFor(() => expect(server.watcher.getWatched()[folder]).toContain("rules.js"), 30_000);
  writeFileSync(join(folder, "rules.js"), rules(100));
  await vi.waitFor(() => expect(reloads).not.toEqual([]), 30_000);
  world.step();
  expect([x(), world.query(reloads[0].Place).count, world.stats().systems]).toEqual([101, 1, 1]);
});
