// @vitest-environment happy-dom
import { World } from "colonnade";
import { describe, expect, test } from "vitest";
import { Game, Hit } from "../../net/support.js";
import { Health } from "../../support/fixtures.js";
import { countingWorld, FRAMEWORKS, frame, unmountAll } from "./support.js";

describe.each(FRAMEWORKS)("%s", (_, { call, mount }) => {
  /** What the observer was given, each time. */
  function listen(world, [event, ...subject], options) {
    const heard = [];
    const observer = (...given) => heard.push(...given);
    const rest = options ? [options] : [];
    mount(world, () => void call("On", event, ...subject, observer, ...rest), { strict: true });
    return heard;
  }

  test("observes once while it is mounted, and leaves no observer", () => {
    const { world, active } = countingWorld();
    const e = world.spawn(Health);
    const heard = [
      listen(world, ["add", Health]),
      listen(world, ["exit", world.query(Health)]),
      listen(world, ["change", Health], { entity: e }),
      listen(world, ["change", Health], { entity: null }),
      listen(world, ["despawn", e]),
    ];
    const other = world.spawn(Health);
    for (const it of [e, other]) world.set(it, Health.now, 1);
    world.step();
    world.despawn(e);
    unmountAll();
    world.despawn(other);
    expect(heard).toEqual([[other], [e], [e], [], [e]]);
    expect(active.size).toBe(0);
  });

  test("stays tied to an entity across restores, even if that was dead at first", () => {
    const world = new World();
    const e = world.spawn(Health);
    const saved = world.snapshot();
    world.despawn(e);
    const heard = listen(world, ["despawn", e]);
    let restores = 0;
    mount(world, () => void call("On", "restore", () => restores++));
    for (const times of [1, 2]) {
      for (let i = 0; i < times; i++) world.restore(saved);
      world.despawn(e);
    }
    expect([heard, restores]).toEqual([[e, e], 3]);
  });

  test("hears a replica's reasons, and its events in the next frame", () => {
    const game = new Game({ components: [Health, Hit] });
    const { replica } = game.join();
    const e = game.world.spawn(Health);
    const [exits, hits] = [listen(replica, ["despawn", e]), listen(replica, [Hit])];
    for (const damage of [1, 2]) {
      game.world.emit(Hit, { damage });
      game.tick();
    }
    game.world.despawn(e);
    game.tick();
    expect([exits, hits]).toEqual([[e, "despawned"], []]);
    frame();
    frame();
    expect(hits.map(({ damage }) => damage)).toEqual([1, 2]);
  });

  test("a callback that throws stops no other, and no later frame", () => {
    const world = new World();
    const heard = [];
    mount(world, () => {
      call("On", Hit, () => {
        throw new Error("oops");
      });
      call("On", Hit, ({ damage }) => heard.push(damage));
    });
    for (const damage of [1, 2]) {
      world.emit(Hit, { damage });
      expect(frame).toThrow("oops");
    }
    expect(heard).toEqual([1, 2]);
  });

  test("unmounts quietly after the world is disposed", () => {
    const { world, active } = countingWorld();
    const e = world.spawn(Health);
    listen(world, ["change", Health], { entity: e });
    listen(world, ["enter", world.query(Health)]);
    listen(world, [Hit]);
    world.dispose();
    frame();
    unmountAll();
    expect(active.size).toBe(0);
  });
});
