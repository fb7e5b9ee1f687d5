// The server and the client of `predict`. Each message waits some turns, which stands for latency.
import { Prediction } from "../../../dist/net/prediction/index.js";
import { Replicator } from "../../../dist/net/replication/index.js";
import { component, system, t, template, World, write } from "../../../index.js";
import { TICK_RATE } from "../shared/loops.js";

const [TURNS_UP, TURNS_DOWN] = [3, 5];

export function predict(world, { Position, Velocity }, { entities, peers }) {
  const Input = component("Input", { turn: t.f32(), fire: t.bool() });
  const Shot = component("Shot", { by: t.ref(), left: t.u8().default(40) });
  const systems = [
    system({
      name: "steer",
      query: [Input, Position, write(Velocity)],
      uses: { Bullet: template(Position, Velocity, Shot) },
      kernel(input, p, v, { Bullet, entity }) {
        v.x = 50 * Math.cos(input.turn);
        v.y = 50 * Math.sin(input.turn);
        if (input.fire)
          Bullet.spawn({
            Position: { x: p.x, y: p.y },
            Velocity: { x: v.y, y: v.x },
            Shot: { by: entity },
          });
      },
    }),
    system({
      name: "move",
      query: [write(Position), write(Velocity)],
      kernel(p, v, { dt }) {
        p.x += v.x * dt;
        p.y += v.y * dt;
        if (Math.abs(p.x) > 500) v.x = -v.x;
        if (Math.abs(p.y) > 500) v.y = -v.y;
      },
    }),
    system({
      name: "fade",
      query: [write(Shot)],
      kernel(shot, { despawn, entity }) {
        if (--shot.left === 0) despawn(entity);
      },
    }),
  ];
  const NET = {
    components: [Position, Velocity, Shot],
    owner: Shot.by,
    quantize: [Position.x, Position.y].map((field) => [field, 0.01]),
    input: { component: Input, presses: [Input.fire] },
    predict: [Position, Velocity, Shot],
  };
  const own = new World({ tickRate: TICK_RATE, checks: false });
  for (const it of [world, own]) it.addSystems(...systems);
  for (let at = 0; at < entities; at++)
    world.spawn(Position, Velocity({ x: 99 * Math.cos(at), y: 99 * Math.sin(at) }));
  const net = new Replicator(world, NET);
  // The other peers get the same messages as the first, and no packets.
  const [first, ...others] = Array.from({ length: peers }, () =>
    net.connect({ entity: world.spawn(Position, Velocity) }),
  );
  for (const peer of others) peer.paused = true;
  const [ups, downs] = [[], []];
  const game = new Prediction(own, NET, { send: (bytes) => ups.at(-1).push(bytes) });

  return {
    serve() {
      world.step();
      net.encode((_, bytes) => downs.push(bytes));
    },
    apply() {
      if (downs.length > TURNS_DOWN) game.apply(downs.shift());
    },
    update() {
      ups.push([]);
      game.update(1 / TICK_RATE, { turn: own.tick >> 4, fire: own.tick % 10 === 0 });
    },
    receive() {
      for (const bytes of ups.length > TURNS_UP ? ups.shift() : []) {
        first.receive(bytes);
        for (const peer of others) peer.receive(bytes);
      }
    },
    expectLead(ticks) {
      const { lead, corrections } = game.stats();
      if (Math.abs(Math.ceil(lead) - ticks) > 1 || corrections > 0)
        throw new Error(`it is ${lead} ticks ahead, with ${corrections} corrections`);
    },
    checksum: () => world.entityCount,
  };
}
