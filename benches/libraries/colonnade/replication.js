// The server and the clients of `replicate`.
import { Replica } from "../../../dist/net/client/index.js";
import { Replicator } from "../../../dist/net/replication/index.js";
import { spatialIndex, system, write } from "../../../index.js";

export function serve(world, { Position, Velocity }, scene, options, send) {
  const { bodies, sights, side, radius } = scene;
  const { step, reliable, maxBytes, historyTicks } = options;
  const entities = world.spawnMany(bodies.x.length, Position, Velocity);
  const fields = { x: Position.x, y: Position.y, vx: Velocity.x, vy: Velocity.y };
  for (const [name, field] of Object.entries(fields)) world.scatter(entities, field, bodies[name]);
  world.addSystems(
    system({
      name: "bounce",
      query: [write(Position), write(Velocity)],
      uses: { side },
      kernel(p, v, { dt, side }) {
        p.x += v.x * dt;
        p.y += v.y * dt;
        if (p.x < 0 || p.x > side) v.x = -v.x;
        if (p.y < 0 || p.y > side) v.y = -v.y;
      },
    }),
  );
  const net = new Replicator(world, {
    components: [Position],
    quantize: step ? [Position.x, Position.y].map((field) => [field, step]) : [],
    interest: spatialIndex("Bodies", { position: Position, cellSize: radius / 4 }),
  });
  const peers = sights.map((_, at) =>
    net.connect({ entity: entities[at], radius, reliable, maxBytes }),
  );
  const numbers = new Map(peers.map((peer, at) => [peer, at]));
  const encode = () => net.encode((peer, bytes) => send(numbers.get(peer), bytes));
  encode();

  return {
    tick(acks) {
      if (reliable === false) for (const [at, peer] of peers.entries()) peer.ack(acks[at]);
      world.step();
      encode();
    },
    positions: () => ({
      x: world.gather(entities, Position.x),
      y: world.gather(entities, Position.y),
    }),
    newClient() {
      const replica = new Replica([Position], { historyTicks });
      return {
        apply: (bytes) => replica.apply(bytes) && reliable === false && replica.ack(),
        position: (body) => replica.tryGet(entities[body], Position),
      };
    },
  };
}
