// How ships move. The server runs these kernels for all, and each client for its own ship.
import { not, system, write } from "colonnade";
import {
  Aim,
  Body,
  Bounds,
  Input,
  Position,
  Push,
  Rock,
  Solids,
  Velocity,
  Wrecked,
} from "./definitions.js";

const THRUST = 1900;
/** The share of its speed that a ship loses in a second. The top speed is THRUST / DRAG. */
const DRAG = 6;

/** A kernel may not read from others what it writes, so this leaves the moving to `fly`. */
export const collide = system({
  name: "collide",
  query: [Position, Body, write(Push), not(Wrecked)],
  uses: { solids: Solids, position: Position, body: Body, rock: Rock, bounds: Bounds },
  kernel(p, { radius }, push, { entity, solids, position, body, rock, bounds }) {
    const fromCentre = Math.max(Math.hypot(p.x, p.y), 1);
    const outside = Math.max(fromCentre + radius - bounds.radius, 0);
    push.x = (-p.x / fromCentre) * outside;
    push.y = (-p.y / fromCentre) * outside;
    for (const other of solids.within(p.x, p.y, radius, { except: entity })) {
      const dx = p.x - position.at(other).x;
      const dy = p.y - position.at(other).y;
      const apart = Math.max(Math.hypot(dx, dy), 0.001);
      const depth = (radius + body.at(other).radius - apart) * (rock.has(other) ? 1 : 0.5);
      push.x += (dx / apart) * depth;
      push.y += (dy / apart) * depth;
    }
  },
});

export const fly = system({
  name: "fly",
  query: [write(Position), write(Velocity), write(Aim), Input, Push, not(Wrecked)],
  uses: { thrust: THRUST, drag: DRAG },
  kernel(p, v, aim, input, push, { dt, thrust, drag }) {
    // Two keys at once are no faster than one.
    const power = thrust / Math.max(Math.sqrt(input.moveX ** 2 + input.moveY ** 2), 1);
    v.x += (input.moveX * power - v.x * drag) * dt;
    v.y += (input.moveY * power - v.y * drag) * dt;

    // It slides along what it touches.
    const inward = v.x * push.x + v.y * push.y;
    if (inward < 0) {
      const share = inward / (push.x * push.x + push.y * push.y);
      v.x -= share * push.x;
      v.y -= share * push.y;
    }
    p.x += push.x + v.x * dt;
    p.y += push.y + v.y * dt;
    aim.angle = input.aim;
  },
});
