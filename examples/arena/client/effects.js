// Beams, sparks and explosions, made from the server's events.
import { Gun, Kill, Pilot, Position, Shot } from "../shared/definitions.js";
import { SHIP_RADIUS, TICKS_PER_PACKET } from "../shared/rules.js";
import { at, circle, colour, glow, noise, path, stroke, TURN } from "./shapes.js";

const [BEAM_TICKS, BLAST_TICKS, FLASH_TICKS] = [12, 45, 20];
/** Longer than any effect lasts, with the delay of the picture. */
const KEPT_TICKS = 90;

/** `age` goes from 0 to 1. */
function drawSparks(pen, { hue, count, reach, seed }, age) {
  const flown = reach * (1 - (1 - age) ** 3);
  glow(pen, reach, hue, 0.6 * (1 - age) ** 2);
  for (let spark = 0; spark < count; spark++) {
    const [angle, speed] = [TURN * noise(seed + spark), 0.3 + 0.7 * noise(seed - spark - 1)];
    const point = (share) =>
      [Math.cos(angle), Math.sin(angle)].map((it) => it * flown * speed * share);
    path(pen, [point(0.7), point(1)]);
    stroke(pen, colour(hue, 1 - age, 75), 2.5);
  }
}

/** It stays on the nose of its ship, wherever that is drawn. */
function drawBeam(pen, moment, { shooter, victim, x, y }, hue, age) {
  const ship = moment.tryGet(shooter, Position);
  if (ship === undefined) return;
  const nose = Math.min(SHIP_RADIUS / Math.hypot(x - ship.x, y - ship.y), 1);
  path(pen, [
    [ship.x + (x - ship.x) * nose, ship.y + (y - ship.y) * nose],
    [x, y],
  ]);
  stroke(pen, colour(hue, 0.3 * (1 - age)), 10);
  stroke(pen, colour(hue, 1 - age, 82), 2.5);
  const size = victim === null ? { count: 4, reach: 18 } : { count: 12, reach: 50 };
  at(pen, { x, y }, () => drawSparks(pen, { ...size, hue, seed: x }, age));
}

function drawBlast(pen, place, hue, age) {
  at(pen, place, () => {
    drawSparks(pen, { hue, count: 36, reach: 140, seed: place.x }, age);
    circle(pen, 110 * Math.sqrt(age));
    stroke(pen, colour(hue, 0.7 * (1 - age)), 6 * (1 - age));
  });
}

export class Effects {
  #replica;
  #shots;
  #kills;
  #effects = [];
  #hurtAt = -Infinity;

  constructor(replica) {
    this.#replica = replica;
    this.#shots = replica.reader(Shot);
    this.#kills = replica.reader(Kill);
  }

  /** After each packet. An effect then waits until the picture has reached its tick. */
  collect() {
    const replica = this.#replica;
    const start = replica.tick - TICKS_PER_PACKET / 2;
    const add = (ticks, draw) => this.#effects.push({ start, ticks, draw });
    this.#effects = this.#effects.filter((it) => Math.abs(start - it.start) < KEPT_TICKS);
    this.#shots.each((shot) => {
      if (shot.victim !== null && replica.has(shot.victim, Gun)) this.#hurtAt = start;
      if (shot.shooter === null) return;
      const hue = replica.get(shot.shooter, Pilot.hue);
      add(BEAM_TICKS, (pen, moment, age) => drawBeam(pen, moment, shot, hue, age));
    });
    this.#kills.each(({ victim }) => {
      const place = victim && replica.tryGet(victim, Position);
      if (!place) return;
      const hue = replica.get(victim, Pilot.hue);
      add(BLAST_TICKS, (pen, _, age) => drawBlast(pen, place, hue, age));
    });
  }

  draw(pen, moment) {
    pen.save();
    pen.globalCompositeOperation = "lighter";
    for (const { start, ticks, draw } of this.#effects) {
      const age = (moment.tick - start) / ticks;
      if (age >= 0 && age < 1) draw(pen, moment, age);
    }
    pen.restore();
  }

  /** 1 when the player has just been hit, fading to 0. */
  pain(tick) {
    return tick < this.#hurtAt ? 0 : Math.max(1 - (tick - this.#hurtAt) / FLASH_TICKS, 0);
  }
}
