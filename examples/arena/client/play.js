// One visit to the arena: packets in, inputs out, and a picture for each frame.
import { World } from "colonnade";
import { Prediction } from "colonnade/prediction";
import { Aim, NET } from "../shared/definitions.js";
import { PREDICTED } from "../shared/predicted.js";
import { TICK_RATE } from "../shared/rules.js";
import { Connection } from "./connection.js";
import { Controls } from "./controls.js";
import { Effects } from "./effects.js";
import { drawScene } from "./scene.js";

export function play(canvas, name, { onTrouble, onRefused }) {
  const world = new World({ tickRate: TICK_RATE });
  world.addSystems(...PREDICTED);
  const game = new Prediction(world, NET, {
    send: (bytes) => connection.send(bytes),
    interpolate: [[Aim.angle, "angle"]],
  });
  const controls = new Controls(canvas);
  const connection = new Connection(name, {
    onPacket: (bytes) => game.apply(bytes),
    onTrouble,
    onRefused(reason) {
      cancelAnimationFrame(request);
      controls.release();
      world.dispose();
      onRefused(reason);
    },
  });

  let [isPredicting, effects] = [true, new Effects(game.view)];
  let lastFrame;
  let request = requestAnimationFrame(function frame(now) {
    request = requestAnimationFrame(frame);
    const dt = (now - (lastFrame ?? now)) / 1000;
    lastFrame = now;
    connection.deliver();
    game.update(dt, controls.take());
    const { replica, entity } = game;
    const view = isPredicting ? game.view : replica.at(replica.tick - game.stats().delay);
    effects.advance(dt, view, entity);
    drawScene(canvas, view, entity, effects);
  });

  /** Without prediction, the player's ship is drawn in the past like the others. */
  function setPredicting(wanted) {
    effects.dispose();
    [isPredicting, effects] = [wanted, new Effects(wanted ? game.view : game.replica)];
  }
  return { game, controls, connection, setPredicting };
}
