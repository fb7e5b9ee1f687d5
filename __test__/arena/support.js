import { World } from "colonnade";
import { Prediction } from "colonnade/prediction";
import { or } from "colonnade/schema";
import { VirtualNetwork } from "colonnade/testing";
import { Arena } from "../../examples/arena/game/arena.js";
import { autopilot } from "../../examples/arena/load/autopilot.js";
import { Aim, NET, RepairKit, Rock } from "../../examples/arena/shared/definitions.js";
import { PREDICTED } from "../../examples/arena/shared/predicted.js";
import { TICK_RATE } from "../../examples/arena/shared/rules.js";
import { randomness } from "../net/support.js";

export function run({ world, players }, ticks) {
  for (let tick = 0; tick < ticks; tick++) {
    for (const player of players) player.frame();
    world.step();
  }
}

/** Without bots, rocks or kits. */
export function emptyArena() {
  const arena = new Arena({ bots: 0 });
  arena.world.despawnMany(arena.world.query(or(Rock, RepairKit)));
  return arena;
}

/** A client as the page has it or, without systems, as the load run does. */
export function clientOf(send, systems = PREDICTED) {
  const world = new World({ tickRate: TICK_RATE });
  world.addSystems(...systems);
  const net = systems.length > 0 ? NET : { ...NET, predict: [] };
  return [new Prediction(world, net, { send, interpolate: [[Aim.angle, "angle"]] }), world];
}

/** A player on a virtual network. Its `input` is given in each frame, and its `once` in the next. */
export function joinDirectly(arena, name, { latency = 0, systems } = {}) {
  const network = new VirtualNetwork({ latency });
  const player = arena.join(name, {
    bufferedAmount: 0,
    send: network.link((it) => game.apply(it)),
  });
  if (player === null) return null;
  const [game, world] = clientOf(
    network.link((it) => player.peer.receive(it)),
    systems,
  );
  function frame() {
    network.advance(0.5 / TICK_RATE);
    game.update(1 / TICK_RATE, { ...player.input, ...player.once });
    player.once = {};
    network.advance(0.5 / TICK_RATE);
  }
  return Object.assign(player, { game, replica: game.replica, world, frame });
}

/** Players come and go at random, some within one tick. `check` runs every hundred ticks. */
export function churn(arena, ticks, check = () => {}) {
  const random = randomness(7);
  for (let tick = 1; tick <= ticks; tick++) {
    if (arena.players.size < 8 && random.chance(0.05))
      joinDirectly(arena, `Guest ${tick}`, random.chance(0.2) ? {} : { systems: [] });
    for (const player of arena.players) {
      if (tick % 2 === 0) player.input = autopilot(player.game, (player.entity ?? 0) * 0.37);
      if (random.chance(0.01)) player.link.bufferedAmount = random.chance(0.2) ? 1e6 : 0;
      if (!random.chance(player.entity === null ? 0.1 : 0.002)) continue;
      arena.leave(player);
      player.world.dispose();
    }
    run(arena, 1);
    if (tick % 100 === 0) check();
  }
}
