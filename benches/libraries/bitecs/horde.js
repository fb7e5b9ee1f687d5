// The game of `horde`. A counting sort copies the monsters into the order of a flat grid, which
// knows the map's bounds, so three cells side by side are one run of memory.
import * as bit from "bitecs";
import {
  buildWalls,
  FLOW_TICKS,
  findFlow,
  heroAt,
  RULES,
  SIDE,
  spawner,
  tally,
  WAYS,
} from "../../workloads/shared/horde-rules.js";
import { TICK_RATE } from "../shared/loops.js";
import { serve } from "./horde-server.js";

const dt = 1 / TICK_RATE;
const { sight, spacing, pushUnit, magnet, kinds, weapons } = RULES;
const [wayX, wayY] = [Int8Array.from(WAYS.x), Int8Array.from(WAYS.y)];
const speeds = Float64Array.from(kinds, ({ speed }) => speed);
/** Cells are as large as the map's. With two empty ones on each side, no search needs clamping. */
const WIDTH = SIDE + 4;

export function horde(world, size, capacity) {
  const [px, py, vx, vy] = Array.from({ length: 4 }, () => new Float32Array(capacity));
  const [kind, weapon, gold] = Array.from({ length: 3 }, () => new Uint8Array(capacity));
  const [health, ticks] = [new Int16Array(capacity), new Uint16Array(capacity)];
  const [Position, Velocity] = [
    { x: px, y: py },
    { x: vx, y: vy },
  ];
  const [Monster, Shot, Loot] = [{ kind, health }, { weapon }, { gold, ticks }];
  const [placed, moving, monsters, shots, coins] = [Position, Velocity, Monster, Shot, Loot].map(
    (it) => bit.query(world, [it]),
  );
  const [walls, flow] = [new Uint8Array(SIDE * SIDE), new Uint8Array(SIDE * SIDE)];
  const starts = new Int32Array(WIDTH * WIDTH + 1);
  const [cells, ids] = [new Int32Array(size), new Int32Array(size)];
  const [xs, ys] = [new Float32Array(size), new Float32Array(size)];
  let [tick, earned, kills] = [0, 0, 0];
  buildWalls(walls);
  const isOpen = (x, y) => walls[(y | 0) * SIDE + (x | 0)] === 0;

  function place(x, y, component) {
    const entity = bit.addEntity(world);
    bit.addComponent(world, entity, Position);
    bit.addComponent(world, entity, component);
    px[entity] = x;
    py[entity] = y;
    return entity;
  }

  const replenish = spawner(size, walls, {
    monster(x, y, itsKind, itsHealth) {
      const entity = place(x, y, Monster);
      bit.addComponent(world, entity, Velocity);
      kind[entity] = itsKind;
      health[entity] = itsHealth;
    },
    shot(x, y, speedX, speedY, itsWeapon) {
      const entity = place(x, y, Shot);
      bit.addComponent(world, entity, Velocity);
      vx[entity] = speedX;
      vy[entity] = speedY;
      weapon[entity] = itsWeapon;
    },
  });

  function chase(heroX, heroY) {
    for (let i = 0; i < monsters.length; i++) {
      const entity = monsters[i];
      const fromX = px[entity];
      const fromY = py[entity];
      const dx = heroX - fromX;
      const dy = heroY - fromY;
      const distance = Math.sqrt(dx * dx + dy * dy);
      let x = dx / distance;
      let y = dy / distance;
      let sees = distance > 0 && distance < sight;
      for (let along = 1; sees && along < distance; along++)
        sees = isOpen(fromX + x * along, fromY + y * along);
      if (!sees) {
        const way = flow[(fromY | 0) * SIDE + (fromX | 0)];
        x = wayX[way];
        y = wayY[way];
      }
      const speed = speeds[kind[entity]];
      vx[entity] = x * speed;
      vy[entity] = y * speed;
    }
  }

  function sort() {
    starts.fill(0);
    for (let i = 0; i < monsters.length; i++) {
      cells[i] = ((py[monsters[i]] | 0) + 2) * WIDTH + (px[monsters[i]] | 0) + 2;
      starts[cells[i]]++;
    }
    for (let cell = 1; cell < starts.length; cell++) starts[cell] += starts[cell - 1];
    for (let i = 0; i < monsters.length; i++) {
      const at = --starts[cells[i]];
      const entity = monsters[i];
      ids[at] = entity;
      xs[at] = px[entity];
      ys[at] = py[entity];
    }
  }

  function separate() {
    for (let at = 0; at < monsters.length; at++) {
      const fromX = xs[at];
      const fromY = ys[at];
      let x = 0;
      let y = 0;
      let row = ((fromY | 0) + 1) * WIDTH + (fromX | 0) + 2;
      for (let rows = 0; rows < 3; rows++, row += WIDTH) {
        for (let other = starts[row - 1], end = starts[row + 2]; other < end; other++) {
          const dx = fromX - xs[other];
          const dy = fromY - ys[other];
          const squared = dx * dx + dy * dy;
          if (squared > spacing * spacing || other === at) continue;
          const strength = 600 * (spacing / (Math.sqrt(squared) + 0.01) - 0.9);
          x += Math.floor(dx * strength);
          y += Math.floor(dy * strength);
        }
      }
      vx[ids[at]] += x * pushUnit;
      vy[ids[at]] += y * pushUnit;
    }
  }

  function strike() {
    for (let i = 0; i < shots.length; i++) {
      const entity = shots[i];
      const { damage, reach } = weapons[weapon[entity]];
      const x = px[entity];
      const y = py[entity];
      const [left, right] = [(x - reach + 2) | 0, (x + reach + 2) | 0];
      let isSpent = !isOpen(x + vx[entity] * dt, y + vy[entity] * dt);
      for (let row = (y - reach + 2) | 0; row <= y + reach + 2; row++) {
        const end = starts[row * WIDTH + right + 1];
        for (let other = starts[row * WIDTH + left]; other < end; other++) {
          if ((x - xs[other]) ** 2 + (y - ys[other]) ** 2 > reach * reach) continue;
          health[ids[other]] -= damage;
          isSpent = true;
        }
      }
      if (isSpent) bit.removeEntity(world, entity);
    }
    bit.commitRemovals(world);
  }

  function move() {
    for (let i = 0; i < moving.length; i++) {
      const entity = moving[i];
      const x = Math.fround(px[entity] + vx[entity] * dt);
      const y = Math.fround(py[entity] + vy[entity] * dt);
      if (isOpen(x, py[entity])) px[entity] = x;
      if (isOpen(px[entity], y)) py[entity] = y;
    }
  }

  function die() {
    for (let i = 0; i < monsters.length; i++) {
      const entity = monsters[i];
      if (health[entity] > 0) continue;
      const coin = place(px[entity], py[entity], Loot);
      gold[coin] = kinds[kind[entity]].gold;
      ticks[coin] = 300;
      kills++;
      dying.push(entity);
    }
    while (dying.length > 0) bit.removeEntity(world, dying.pop());
    bit.commitRemovals(world);
  }
  const dying = [];

  function collect(heroX, heroY) {
    for (let i = 0; i < coins.length; i++) {
      const entity = coins[i];
      const dx = heroX - px[entity];
      const dy = heroY - py[entity];
      const squared = dx * dx + dy * dy;
      if (squared < magnet * magnet) {
        px[entity] += dx / 32;
        py[entity] += dy / 32;
      }
      if (squared < 1) earned += gold[entity];
      if (squared < 1 || --ticks[entity] === 0) bit.removeEntity(world, entity);
    }
    bit.commitRemovals(world);
  }

  return {
    step() {
      const hero = heroAt(tick);
      replenish(hero, monsters.length);
      if (tick++ % FLOW_TICKS === 0) findFlow(flow, walls, hero);
      chase(hero.x, hero.y);
      sort();
      separate();
      strike();
      move();
      die();
      collect(hero.x, hero.y);
    },
    serve: (send) => serve(world, { Position, Monster, Shot }, placed, send),
    checksum: () =>
      tally(...[px, py].map((axis) => Array.from(placed, (it) => axis[it])), [earned, kills]),
  };
}
