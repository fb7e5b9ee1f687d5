// A flock among rocks. Every system is a kernel, so a tick runs no JavaScript for any boid.
import { component, spatialIndex, system, t, tag, World, write } from "colonnade";

export const Position = component("Position", { x: t.f32(), y: t.f32() });
export const Velocity = component("Velocity", { x: t.f32(), y: t.f32() });
export const Body = component("Body", { radius: t.f32().default(1) });
export const Rock = tag("Rock");

// A kernel may not read from its neighbours what it writes itself. So the systems that look around
// leave their findings in these two, and `fly` acts on them.
const Steering = component("Steering", { x: t.f32(), y: t.f32() });
export const Contact = component("Contact", { x: t.f32(), y: t.f32(), count: t.u16() });

const SIGHT = 16;
const AREA_PER_BOID = 160;
const BOIDS_PER_ROCK = 250;
const SLOWEST = 20;
const FASTEST = 50;

const Flock = spatialIndex("Flock", { position: Position, cellSize: SIGHT, filter: [Velocity] });
const Rocks = spatialIndex("Rocks", {
  position: Position,
  radius: Body.radius,
  cellSize: 64,
  filter: [Rock],
});
const Solids = spatialIndex("Solids", { position: Position, radius: Body.radius, cellSize: 4 });

const length = (x, y) => Math.sqrt(x * x + y * y);

/** Toward the neighbours, along with them, and away from those that are too close. */
const flock = system({
  name: "flock",
  query: [Position, Velocity, write(Steering)],
  uses: { boids: Flock, position: Position, velocity: Velocity, sight: SIGHT },
  kernel(p, v, steering, { entity, boids, position, velocity, sight }) {
    const COHESION = 0.6;
    const ALIGNMENT = 2.5;
    const SEPARATION = 900;
    let seen = 0;
    let x = 0;
    let y = 0;
    for (const other of boids.within(p.x, p.y, sight, { except: entity })) {
      const there = position.at(other);
      const heading = velocity.at(other);
      const dx = there.x - p.x;
      const dy = there.y - p.y;
      const pull = COHESION - SEPARATION / (dx * dx + dy * dy + 1);
      x += dx * pull + (heading.x - v.x) * ALIGNMENT;
      y += dy * pull + (heading.y - v.y) * ALIGNMENT;
      seen++;
    }
    steering.x = x / Math.max(seen, 1);
    steering.y = y / Math.max(seen, 1);
  },
});

/** Turns aside from a rock that lies ahead, the harder the nearer it is. */
const dodge = system({
  name: "dodge",
  query: [Position, Velocity, write(Steering)],
  uses: { rocks: Rocks, position: Position, sight: 2 * SIGHT },
  kernel(p, v, steering, { rocks, position, sight }) {
    const ahead = rocks.raycast(p.x, p.y, v.x, v.y, sight);
    if (ahead === null) return;
    const rock = position.at(ahead.entity);
    const isOnTheLeft = v.x * (rock.y - p.y) > v.y * (rock.x - p.x);
    const turn = (isOnTheLeft ? -8 : 8) * (1 - ahead.distance / sight);
    steering.x -= v.y * turn;
    steering.y += v.x * turn;
  },
});

/** Finds the way out of whatever a boid overlaps. Two boids each give way by half. */
const collide = system({
  name: "collide",
  query: [Position, Body, write(Contact)],
  uses: { solids: Solids, position: Position, body: Body, rock: Rock, length },
  kernel(p, own, contact, { entity, solids, position, body, rock, length }) {
    contact.x = 0;
    contact.y = 0;
    contact.count = 0;
    for (const other of solids.within(p.x, p.y, own.radius, { except: entity })) {
      const there = position.at(other);
      const dx = p.x - there.x;
      const dy = p.y - there.y;
      const apart = Math.max(length(dx, dy), 0.001);
      const depth = own.radius + body.at(other).radius - apart;
      const share = rock.has(other) ? 1 : 0.5;
      contact.x += (dx / apart) * depth * share;
      contact.y += (dy / apart) * depth * share;
      contact.count++;
    }
  },
});

/** Steers, bounces, keeps a flying speed, and moves within a square whose edges join. */
const fly = (side) =>
  system({
    name: "fly",
    query: [write(Position), write(Velocity), Steering, Contact],
    uses: { side, slowest: SLOWEST, fastest: FASTEST, length },
    kernel(p, v, steering, contact, { dt, side, slowest, fastest, length }) {
      let x = v.x + steering.x * dt;
      let y = v.y + steering.y * dt;
      const inward = x * contact.x + y * contact.y;
      if (inward < 0) {
        const bounce = (2 * inward) / (contact.x * contact.x + contact.y * contact.y);
        x -= bounce * contact.x;
        y -= bounce * contact.y;
      }
      const speed = Math.max(length(x, y), 0.001);
      const scale = Math.min(Math.max(speed, slowest), fastest) / speed;
      v.x = x * scale;
      v.y = y * scale;

      const wrap = (place) => place - Math.floor(place / side) * side;
      p.x = wrap(p.x + contact.x + v.x * dt);
      p.y = wrap(p.y + contact.y + v.y * dt);
    },
  });

export const sideFor = (count) => Math.sqrt(count * AREA_PER_BOID);

export function createFlock(count, options) {
  const world = new World(options);
  const side = sideFor(count);
  const between = (least, most) => least + world.random() * (most - least);
  const anywhere = () => Position({ x: between(0, side), y: between(0, side) });

  for (let rocks = 0; rocks < Math.floor(count / BOIDS_PER_ROCK); rocks++) {
    world.spawn(Rock, anywhere(), Body({ radius: between(6, 24) }));
  }
  for (let boids = 0; boids < count; boids++) {
    const velocity = Velocity({ x: between(-SLOWEST, SLOWEST), y: between(-SLOWEST, SLOWEST) });
    world.spawn(anywhere(), velocity, Body, Steering, Contact);
  }
  world.addSystems(flock, dodge, collide, fly(side));
  return world;
}

/** How many neighbours a boid has, how alike they fly (0 by chance, 1 in step), and who touches. */
export function survey(world) {
  const boids = world.spatial(Flock);
  const velocity = world.cursor(Velocity);
  const query = world.query(Position, Velocity, Contact);
  let neighbours = 0;
  let agreement = 0;
  let touching = 0;
  query.each((p, { x, y }, contact, entity) => {
    for (const other of boids.within(p.x, p.y, SIGHT, { except: entity })) {
      const v = velocity.at(other);
      agreement += (x * v.x + y * v.y) / (length(x, y) * length(v.x, v.y));
      neighbours++;
    }
    if (contact.count > 0) touching++;
  });
  const alignment = agreement / Math.max(neighbours, 1);
  return { neighbours: neighbours / query.count, alignment, touching };
}
