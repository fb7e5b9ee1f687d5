// The game of the fixtures of format 2: the first, with what that format adds. Change it in a copy.
import { added, reader, system } from "colonnade";
import { Bag, Elite, giveInput, Hit, Ledger, Life, openGame, step } from "./game.js";

const guest = system({
  name: "guest",
  query: [added(Life)],
  uses: { hits: reader(Hit) },
  run({ world, query, hits }) {
    const ledger = world.singleton(Ledger);
    query.each((entity) => (ledger.sum += entity % 97));
    hits.each(() => ledger.sum++);
  },
});

const host = system({
  name: "host",
  run({ world, tick }) {
    if (tick % 4 === 0) world.runSystem(guest);
    if (tick === 3) world.despawnMany(world.spawnMany(5000).reverse());
    world.commands.spawn(Life, Bag(tick), ...(tick % 2 ? [Elite] : []));
  },
});

export function openSecondGame() {
  const game = openGame(0);
  game.world.addSystems(host);
  return game;
}

export function playUntil(world, tick) {
  while (world.tick < tick) {
    giveInput(0, world, world.commands);
    step(world);
  }
}
