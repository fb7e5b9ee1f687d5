// Beams, sparks and explosions, made from events, and the trails of what flies.
import { not, or } from "colonnade/schema";
import {
  Aim,
  Blast,
  Body,
  Hit,
  Kill,
  Pilot,
  Position,
  RepairKit,
  Rocket,
  Shot,
  Wrecked,
} from "../shared/definitions.js";
import { GUN, ROCKET, SHIP_RADIUS } from "../shared/rules.js";
import { at, circle, colour, glow, noise, path, ROCKET_HUE, stroke, TURN } from "./shapes.js";

/** In seconds. */
const LIFE = { beam: 0.2, blast: 0.75, pain: 0.33, trail: 0.3 };
/** A longer step than this, in a frame, was no flight. */
const LONGEST_STRIDE = 60;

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

/** How far a beam gets among what is drawn. */
function reachOf(view, shooter, from, [dx, dy]) {
  let reach = GUN.range;
  view
    .query(Position, Body, not(Wrecked, RepairKit, Rocket))
    .each(({ x, y }, { radius }, entity) => {
      const [along, across] = [
        (x - from.x) * dx + (y - from.y) * dy,
        (x - from.x) * dy - (y - from.y) * dx,
      ];
      if (entity !== shooter && along > 0 && Math.abs(across) < radius)
        reach = Math.min(reach, along - Math.sqrt(radius ** 2 - across ** 2));
    });
  return reach;
}

/** It stays on the nose of its ship, wherever that is drawn. */
function drawBeam(pen, ship, { x, y }, hue, age) {
  if (ship === undefined) return;
  const nose = Math.min(SHIP_RADIUS / Math.hypot(x - ship.x, y - ship.y), 1);
  path(pen, [
    [ship.x + (x - ship.x) * nose, ship.y + (y - ship.y) * nose],
    [x, y],
  ]);
  stroke(pen, colour(hue, 0.3 * (1 - age)), 10);
  stroke(pen, colour(hue, 1 - age, 82), 2.5);
  at(pen, { x, y }, () => drawSparks(pen, { count: 4, reach: 18, hue, seed: x }, age));
}

function drawBlast(pen, place, hue, radius, age) {
  at(pen, place, () => {
    drawSparks(pen, { hue, count: radius / 3, reach: 1.3 * radius, seed: place.x }, age);
    circle(pen, radius * Math.sqrt(age));
    stroke(pen, colour(hue, 0.7 * (1 - age)), 6 * (1 - age));
  });
}

export class Effects {
  /** 1 when the player has just been hit, fading to 0. */
  pain = 0;
  #readers;
  #now = 0;
  #effects = [];
  /** For each thing that flies: where it was drawn, and when, the latest first. */
  #trails = new Map();

  constructor(source) {
    this.#readers = [Shot, Blast, Hit, Kill].map((event) => source.reader(event));
  }

  advance(dt, view, own) {
    this.#now += dt;
    this.pain = Math.max(this.pain - dt / LIFE.pain, 0);
    this.#effects = this.#effects.filter(({ start, life }) => this.#now < start + life);
    this.#extendTrails(view);
    const [shots, blasts, hits, kills] = this.#readers;
    const add = (life, draw) => this.#effects.push({ start: this.#now, life, draw });
    // A hidden tab has no frames, and what happened meanwhile is not worth showing.
    const shipOf = (entity) =>
      dt < 1 &&
      entity &&
      view.tryGet(entity, Position) && {
        ...view.get(entity, Position),
        hue: view.get(entity, Pilot.hue),
      };
    shots.each(({ shooter, angle }) => {
      const [ship, direction] = [shipOf(shooter), [Math.cos(angle), Math.sin(angle)]];
      if (!ship) return;
      const reach = reachOf(view, shooter, ship, direction);
      const end = { x: ship.x + direction[0] * reach, y: ship.y + direction[1] * reach };
      add(LIFE.beam, (pen, age, now) =>
        drawBeam(pen, now.tryGet(shooter, Position), end, ship.hue, age),
      );
    });
    blasts.each(
      (place) =>
        dt < 1 &&
        add(LIFE.blast, (pen, age) => drawBlast(pen, place, ROCKET_HUE, ROCKET.blast, age)),
    );
    hits.each(({ victim }) => {
      const ship = shipOf(victim);
      if (victim === own) this.pain = 1;
      if (ship) add(LIFE.beam, (pen, age) => drawBlast(pen, ship, ship.hue, 40, age));
    });
    kills.each(({ victim }) => {
      const trail = dt < 1 && this.#trails.get(victim);
      const place = trail?.points?.[0];
      if (place) add(LIFE.blast, (pen, age) => drawBlast(pen, place, trail.hue, 110, age));
    });
  }

  drawTrails(pen) {
    for (const { hue, points } of this.#trails.values())
      for (const [step, to] of points.slice(1).entries()) {
        const [from, left] = [points[step], 1 - (this.#now - to.at) / LIFE.trail];
        if (Math.hypot(to.x - from.x, to.y - from.y) > LONGEST_STRIDE) break;
        path(pen, [
          [from.x, from.y],
          [to.x, to.y],
        ]);
        stroke(pen, colour(hue, 0.35 * left), 10 * left);
      }
  }

  draw(pen, view) {
    pen.save();
    pen.globalCompositeOperation = "lighter";
    for (const { start, life, draw } of this.#effects) draw(pen, (this.#now - start) / life, view);
    pen.restore();
  }

  dispose() {
    for (const reader of this.#readers) reader.dispose();
  }

  #extendTrails(view) {
    for (const [entity, trail] of this.#trails) {
      trail.points = trail.points.filter((it) => this.#now - it.at < LIFE.trail);
      if (trail.points.length === 0) this.#trails.delete(entity);
    }
    for (const entity of view.query(Position, or(Aim, Rocket), not(Wrecked))) {
      const points = [
        { ...view.get(entity, Position), at: this.#now },
        ...(this.#trails.get(entity)?.points ?? []),
      ];
      this.#trails.set(entity, { hue: view.tryGet(entity, Pilot.hue) ?? ROCKET_HUE, points });
    }
  }
}
