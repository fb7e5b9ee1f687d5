// What both sides of `horde` have in common: its numbers, its map, the flow field and the spawner.
import { noise } from "./data.js";

export const SIDE = 128;

export const RULES = {
  /** How far a monster can see the hero, and how near it lets another come. */
  sight: 24,
  spacing: 1,
  /** A push is a whole number of these, so that the order of neighbours cannot change the sum. */
  pushUnit: 1 / 64,
  magnet: 6,
  kinds: [
    { speed: 3, health: 30, gold: 1 },
    { speed: 5, health: 12, gold: 2 },
    { speed: 2, health: 90, gold: 9 },
  ],
  weapons: [
    { damage: 8, reach: 0.6 },
    { damage: 3, reach: 1.5 },
  ],
};

/** They stand around the hero's path. */
export const PLAYERS = Array.from({ length: 8 }, (_, at) => ({
  x: Math.round(SIDE / 2 + 24 * Math.cos((at * Math.PI) / 4)),
  y: Math.round(SIDE / 2 + 24 * Math.sin((at * Math.PI) / 4)),
}));
export const VIEW_RADIUS = 18;

export const FLOW_TICKS = 30;
const SHOTS_IN_A_TICK = 8;
const SHOT_SPEED = 20;

export const heroAt = (tick) => ({
  x: Math.fround(SIDE / 2 + 12 * Math.cos(tick / 200)),
  y: Math.fround(SIDE / 2 + 12 * Math.sin(tick / 200)),
});

/** A border, and pillars of 2 × 2 on a twelfth of the ground. */
export function buildWalls(walls) {
  for (let at = 0; at < walls.length; at++) {
    const [x, y] = [at % SIDE, Math.floor(at / SIDE)];
    const isBorder = Math.min(x, y) === 0 || Math.max(x, y) === SIDE - 1;
    const isHeros = Math.abs(Math.hypot(x - SIDE / 2, y - SIDE / 2) - 12) < 3;
    walls[at] = Number(isBorder || (!isHeros && noise((y >> 1) * SIDE + (x >> 1)) < 1 / 12));
  }
}

/** By a cell's value in the flow field: its way to the hero. */
export const WAYS = { x: [0, 1, -1, 0, 0], y: [0, 0, 0, 1, -1] };
const queue = new Int32Array(SIDE * SIDE);

export function findFlow(flow, walls, hero) {
  flow.fill(0);
  queue[0] = Math.floor(hero.y) * SIDE + Math.floor(hero.x);
  for (let next = 0, end = 1; next < end; next++) {
    for (let way = 1; way <= 4; way++) {
      const from = queue[next] - WAYS.x[way] - WAYS.y[way] * SIDE;
      if (walls[from] !== 0 || flow[from] !== 0 || from === queue[0]) continue;
      flow[from] = way;
      queue[end++] = from;
    }
  }
}

/** Gives the function that, in each tick, makes up the number of monsters and fires the hero's guns. */
export function spawner(size, walls, { monster, shot }) {
  let draws = 0;
  const draw = () => noise(draws++ % 1e9);
  return (hero, monsters) => {
    for (let missing = size - monsters; missing > 0; ) {
      const [x, y] = [draw() * SIDE, draw() * SIDE];
      if (walls[Math.floor(y) * SIDE + Math.floor(x)] !== 0) continue;
      const kind = Math.floor(draw() * RULES.kinds.length);
      monster(x, y, kind, RULES.kinds[kind].health);
      missing--;
    }
    for (let fired = 0; fired < SHOTS_IN_A_TICK; fired++) {
      const angle = draw() * 2 * Math.PI;
      shot(hero.x, hero.y, Math.cos(angle) * SHOT_SPEED, Math.sin(angle) * SHOT_SPEED, fired % 2);
    }
  };
}

/** It does not depend on the order of the lists. */
export const tally = (xs, ys, numbers) =>
  [...xs, ...ys].reduce((sum, it) => sum + Math.round(it * 4096), 0) +
  numbers.reduce((sum, it) => sum * 31 + it, 0);
