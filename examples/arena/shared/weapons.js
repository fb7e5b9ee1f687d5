// What a trigger does at once, on the server and on the shooter's client. Only the server judges hits.
import { not, system, template, write } from "colonnade";
import {
  Blast,
  Body,
  Gun,
  Input,
  Position,
  Rocket,
  Rocks,
  Shot,
  Velocity,
  Wrecked,
} from "./definitions.js";
import { GUN, ROCKET, SHIP_RADIUS } from "./rules.js";

const Missile = template(Position, Velocity, Rocket, Body({ radius: ROCKET.radius }));

export const fire = system({
  name: "fire",
  query: [Input, Position, write(Gun), not(Wrecked)],
  uses: { Shot, Missile, GUN, ROCKET, nose: SHIP_RADIUS },
  kernel(input, p, gun, { entity, tick, Shot, Missile, GUN, ROCKET, nose }) {
    if ((input.isFiring || input.clicks) && tick >= gun.readyAt) {
      gun.readyAt = tick + GUN.reload;
      Shot.emit({ shooter: entity, angle: input.aim });
    }
    if (!input.launches || tick < gun.rocketAt) return;
    gun.rocketAt = tick + ROCKET.reload;
    const x = Math.cos(input.aim);
    const y = Math.sin(input.aim);
    Missile.spawn({
      Position: { x: p.x + x * nose, y: p.y + y * nose },
      Velocity: { x: x * ROCKET.speed, y: y * ROCKET.speed },
      Rocket: { by: entity, until: tick + ROCKET.life },
    });
  },
});

export const flyRockets = system({
  name: "flyRockets",
  query: [Rocket, write(Position), Velocity, Body],
  uses: { Blast, rocks: Rocks },
  kernel(rocket, p, v, { radius }, { entity, tick, dt, despawn, Blast, rocks }) {
    p.x += v.x * dt;
    p.y += v.y * dt;
    if (tick < rocket.until && rocks.count(p.x, p.y, radius) === 0) return;
    Blast.emit({ rocket: entity, by: rocket.by, x: p.x, y: p.y });
    despawn(entity);
  },
});
