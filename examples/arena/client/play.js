// One visit to the arena: packets in, inputs out, and a picture for each frame.
import { Replica } from "colonnade/client";
import { Aim, REPLICATED } from "../shared/definitions.js";
import { encodeInput, INPUTS_PER_SECOND } from "../shared/protocol.js";
import { Clock } from "./clock.js";
import { Controls } from "./controls.js";
import { Effects } from "./effects.js";
import { drawScene } from "./scene.js";

/** Returns the replica. `onEnd` is told why the connection has closed. */
export function play(canvas, name, onEnd) {
  const replica = new Replica(REPLICATED, { interpolate: [[Aim.angle, "angle"]] });
  const [clock, controls, effects] = [new Clock(), new Controls(canvas), new Effects(replica)];
  const socket = new WebSocket(
    `${location.origin.replace("http", "ws")}/play?${new URLSearchParams({ name })}`,
  );
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }) => {
    replica.apply(data);
    clock.hear(replica.tick);
    effects.collect();
  };

  // The server judges a shot by the tick that was on the screen.
  let seen = 0;
  const sending = setInterval(() => {
    if (socket.readyState === socket.OPEN) socket.send(encodeInput({ ...controls.take(), seen }));
  }, 1000 / INPUTS_PER_SECOND);

  let request = requestAnimationFrame(function frame() {
    request = requestAnimationFrame(frame);
    const moment = replica.at(clock.tick);
    seen = moment.tick;
    drawScene(canvas, { replica, moment, effects, aim: controls.aim });
  });

  socket.onclose = ({ reason }) => {
    clearInterval(sending);
    cancelAnimationFrame(request);
    controls.release();
    onEnd(reason || "The server cannot be reached.");
  };
  return replica;
}
