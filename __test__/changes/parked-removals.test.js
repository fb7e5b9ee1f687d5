// The removals of disabled entities, which wait until each is enabled or dies.
import { component, removed, system, World } from "colonnade";
import { expect, test } from "vitest";
import { randomFrom } from "../timeline/snapshot/game.js";

const Mark = component("Mark", ["serial"]);

test.each([1, 2, 3])("each comes once, with the last value (seed %i)", (seed) => {
  const [random, seen] = [randomFrom(seed), []];
  const each = (mark) => void seen.push(mark.serial);
  const world = new World();
  world.addSystems(system({ name: "read", query: [removed(Mark)], each }));
  const spawn = () => world.spawn();
  const [entities, disabled] = [Array.from({ length: 40 }, spawn), new Set()];
  let waiting = [];
  for (let serial = 0; serial < 3000; serial++) {
    const [at, choice] = [random(entities.length), random(40)];
    const entity = entities[at];
    if (choice < 24) {
      world.disable(entity);
      disabled.add(entity);
      world.add(entity, Mark({ serial }));
      world.remove(entity, Mark);
      waiting = [...waiting.filter((it) => it.entity !== entity), { entity, serial }];
    } else if (choice < 28) {
      world.enable(entity);
      disabled.delete(entity);
    } else if (choice < 30) {
      world.despawn(entity);
      disabled.delete(entity);
      entities[at] = spawn();
    } else if (choice < 39) {
      world.step();
      const due = waiting.filter((it) => !disabled.has(it.entity));
      expect(seen.splice(0).sort((a, b) => a - b)).toEqual(due.map((it) => it.serial));
      waiting = waiting.filter((it) => disabled.has(it.entity));
    } else if (serial % 2 === 0) world.restore(world.snapshot());
  }
});
