// A swarm of agents that patrol an arena and fire projectiles, which slow down and expire.
import { component, system, t, template, World, write } from "colonnade";

const Position = component("Position", { x: t.f32(), y: t.f32() });
const Velocity = component("Velocity", { x: t.f32(), y: t.f32() });
const Waypoint = component("Waypoint", { x: t.f32(), y: t.f32() });
const Lifetime = component("Lifetime", { seconds: t.f32().default(1.5) });

export const components = [Position, Velocity, Waypoint, Lifetime];

const Agent = template(Position, Velocity, Waypoint);
const Projectile = template(Position, Velocity, Lifetime);

const ARENA_RADIUS = 1000;
const TICKS_TO_RELOAD = 1000;
const MUZZLE_BOOST = 4;

// Math.sqrt is exact everywhere. Math.hypot is not, and could differ from V8's in its last bit.
const length = (x, y) => Math.sqrt(x * x + y * y);

/**
 * The systems that do arithmetic. With `body` "kernel" their functions are compiled to SIMD machine
 * code and run on every core; with "each", V8 calls the very same functions once for each entity.
 * A kernel sees only its parameters, so its constants and helpers arrive through `uses`.
 */
function motion(body) {
  const patrol = system({
    name: "patrol",
    query: [write(Waypoint), Position],
    uses: { reach: 20 },
    [body]: (waypoint, position, { reach }) => {
      const { x, y } = waypoint;
      if (Math.abs(x - position.x) < reach && Math.abs(y - position.y) < reach) {
        // The next one is a quarter turn around the arena.
        waypoint.x = -y;
        waypoint.y = x;
      }
    },
  });

  const steer = system({
    name: "steer",
    query: [write(Velocity), Position, Waypoint],
    uses: { length, acceleration: 400, maxSpeed: 120 },
    [body]: (velocity, position, waypoint, { dt, length, acceleration, maxSpeed }) => {
      const dx = waypoint.x - position.x;
      const dy = waypoint.y - position.y;
      const pull = (acceleration * dt) / (length(dx, dy) + 1);
      const vx = velocity.x + dx * pull;
      const vy = velocity.y + dy * pull;
      const speed = length(vx, vy);
      const brake = speed > maxSpeed ? maxSpeed / speed : 1;
      velocity.x = vx * brake;
      velocity.y = vy * brake;
    },
  });

  const coast = system({
    name: "coast",
    query: [write(Velocity), write(Lifetime)],
    uses: { drag: 0.8 },
    [body]: (velocity, lifetime, { dt, drag }) => {
      velocity.x -= velocity.x * drag * dt;
      velocity.y -= velocity.y * drag * dt;
      lifetime.seconds -= dt;
    },
  });

  const move = system({
    name: "move",
    query: [write(Position), Velocity],
    [body]: (position, velocity, { dt }) => {
      position.x += velocity.x * dt;
      position.y += velocity.y * dt;
    },
  });

  return [patrol, steer, coast, move];
}

/** Agents take turns to fire along their heading. A `run` body is called once a tick. */
function fire(agents) {
  return system({
    name: "fire",
    run({ world, tick }) {
      for (let i = tick % TICKS_TO_RELOAD; i < agents.length; i += TICKS_TO_RELOAD) {
        const heading = world.get(agents[i], Velocity);
        world.spawn(
          Projectile,
          Position(world.get(agents[i], Position)),
          Velocity({ x: heading.x * MUZZLE_BOOST, y: heading.y * MUZZLE_BOOST }),
        );
      }
    },
  });
}

/** A `chunks` body gets whole columns, as typed arrays. Its despawns wait until it has finished. */
const expire = system({
  name: "expire",
  query: [Lifetime],
  chunks({ seconds }, count, { world, entities }) {
    for (let i = 0; i < count; i++) {
      if (seconds[i] <= 0) world.despawn(entities[i]);
    }
  },
});

/** Agents start like the seeds of a sunflower, each bound for a point across the arena. */
function spawnAgent(world, index, count) {
  const radius = ARENA_RADIUS * Math.sqrt((index + 0.5) / count);
  const angle = index * Math.PI * (3 - Math.sqrt(5));
  const x = radius * Math.cos(angle);
  const y = radius * Math.sin(angle);
  return world.spawn(Agent, Position({ x, y }), Waypoint({ x: -y, y: x }));
}

export function createSwarm(agentCount, body, options) {
  const world = new World({ ...options, tickRate: 60 });
  const agents = Array.from({ length: agentCount }, (_, i) => spawnAgent(world, i, agentCount));
  world.addSystems(...motion(body), fire(agents), expire);
  return world;
}
