import { expect, test } from "vitest";
import { Position, refusal } from "../support/fixtures.js";
import { fail, loggedWorld } from "./logging.js";

function hookedWorld() {
  const { log, named, ...rest } = loggedWorld();
  const hooked = (name, options) =>
    named(name, {
      onAdded: () => log.push(`+${name}`),
      onRemoved: () => log.push(`-${name}`),
      ...options,
    });
  return { ...rest, log, hooked };
}

test("hooks run on adding, on removing and, newest first, on dispose", () => {
  const { world, hooked, log, taken } = hookedWorld();
  const b = hooked("b");
  const onRemoved = (given) => log.push(given.query(Position).count);
  world.spawn(Position);
  world.addSystems(hooked("a", { onRemoved }), b, hooked("c"));
  refusal(() => world.addSystems(hooked("d"), b), "DUPLICATE_NAME");
  world.removeSystems(b, b);
  expect(taken()).toBe("+a +b +c -b");
  world.dispose();
  world.dispose();
  expect(taken()).toBe("-c 1");
  refusal(() => world.addSystems(b), "WORLD_DISPOSED");
});

test("a system runs only between its hooks", () => {
  const { world, hooked, taken } = hookedWorld();
  const [old, fresh] = [hooked("old"), hooked("fresh")];
  function run({ tick }) {
    if (tick === 1) world.dispose();
    else {
      world.removeSystems(old);
      world.addSystems(fresh);
    }
  }
  world.addSystems(hooked("swap", { run }), old);
  world.step();
  world.step();
  expect(taken()).toBe("+swap +old old -old +fresh fresh -fresh -swap");
});

test("a hook can add systems and dispose, but not step", () => {
  const { world, hooked, taken } = hookedWorld();
  function onAdded() {
    world.addSystems(hooked("inner"));
    refusal(() => world.step(), "NOT_ALLOWED_NOW", /hook/);
    world.dispose();
  }
  world.addSystems(hooked("outer", { onAdded, onRemoved: () => world.dispose() }));
  expect(taken()).toBe("+inner -inner");
  refusal(() => world.step(), "WORLD_DISPOSED");
});

test("when a hook throws, the others finish and the call takes effect", () => {
  const { world, hooked, taken } = hookedWorld();
  const systems = [hooked("a"), hooked("bad", { onAdded: fail, onRemoved: fail }), hooked("b")];
  refusal(
    () => world.addSystems(...systems),
    "SYSTEM_FAILED",
    /^onAdded of system "bad" threw: no luck/,
  );
  world.step();
  refusal(() => world.dispose(), "SYSTEM_FAILED", /^onRemoved of system "bad"/);
  expect(taken()).toBe("+a +b a bad b -b -a");
  refusal(() => world.spawn(Position), "WORLD_DISPOSED");
});
