// The two kernels of `neighbours`.
import { spatialIndex, system, write } from "../../../index.js";

export function flocking({ Position, Velocity, Steering }, { side, sight, personalSpace }) {
  const grid = spatialIndex("Boids", { position: Position, cellSize: sight });
  const move = system({
    name: "move",
    query: [write(Position), Velocity],
    uses: { side },
    kernel(p, v, { dt, side }) {
      const x = p.x + v.x * dt;
      const y = p.y + v.y * dt;
      p.x = x < side ? x : x - side;
      p.y = y < side ? y : y - side;
    },
  });
  const steer = system({
    name: "steer",
    query: [Position, Velocity, write(Steering)],
    uses: { grid, position: Position, velocity: Velocity, sight, personalSpace },
    kernel(p, v, steering, { entity, grid, position, velocity, sight, personalSpace }) {
      let seen = 0;
      let pullX = 0;
      let pullY = 0;
      let pushX = 0;
      let pushY = 0;
      for (const other of grid.within(p.x, p.y, sight, { except: entity })) {
        const there = position.at(other);
        const heading = velocity.at(other);
        const dx = there.x - p.x;
        const dy = there.y - p.y;
        seen++;
        pullX += dx + heading.x;
        pullY += dy + heading.y;
        if (dx * dx + dy * dy < personalSpace * personalSpace) {
          pushX -= dx;
          pushY -= dy;
        }
      }
      steering.x = seen > 0 ? pullX / seen - v.x + pushX : 0;
      steering.y = seen > 0 ? pullY / seen - v.y + pushY : 0;
    },
  });
  return [move, steer];
}
