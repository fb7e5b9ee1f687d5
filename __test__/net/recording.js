// The sessions whose packets are kept in fixtures/. Nothing here may change within a wire format.
import { ChildOf, component, event, relation, singleton, t, tag, tilemap } from "colonnade";
import { Game } from "./support.js";

const Pose = component("Pose", { x: t.f32(), y: t.f32(), turn: t.f64() });
const Stats = component("Stats", {
  small: t.i8(),
  byte: t.u8(),
  large: t.u32(),
  alive: t.bool(),
  mood: t.enum(["calm", "wild"]),
  name: t.string(8),
  blob: t.bytes(2),
  friends: t.array(t.ref(), 2),
  words: t.tuple(t.string(4), 2),
  wave: t.buffer(t.i16(), 2),
});
const Lit = tag("Lit");
const Debt = relation("Debt", { fields: { gold: t.u16() } });
const Clock = singleton("Clock", { left: t.f32() });
const Boom = event("Boom", { at: t.ref(), size: t.f32() });
export const Floor = tilemap("Floor", t.u16().default(1), { width: 20, height: 10 });
export const DEFINITIONS = [Pose, Stats, Lit, Debt, ChildOf, Floor, Clock, Boom];
export const CARRIED = DEFINITIONS.slice(0, 5);

/** Calls `look` with the client after each packet. */
export function record(reliable, look = () => {}) {
  const game = new Game({ components: DEFINITIONS, quantize: [[Pose.y, 0.5]] });
  const { world, net } = game;
  const client = game.join({ reliable });
  const [a, b, c] = [1, 2, 3].map((x) => world.spawn(Pose({ x, y: -x, turn: x / 3 })));
  const stats = {
    small: -5,
    byte: 200,
    large: 2 ** 32 - 1,
    alive: true,
    mood: "wild",
    name: "Zoë",
  };
  const lists = { blob: Uint8Array.of(7), friends: [b, null], words: ["a", ""], wave: [-300, 2] };
  const crowd = [];
  const steps = [
    () => world.add(a, Stats({ ...stats, ...lists }), Debt(b, { gold: 300 }), Debt(c)),
    () => world.scatter([a, b, c], Pose.x, [1.5, -2, NaN]),
    () => world.add(a, Stats({ small: 100, large: 9, name: "" }), Pose({ y: 70.3 })),
    () => world.add(b, Lit, ChildOf(a), Pose({ y: Infinity })),
    () => world.emit(Boom, { at: b, size: 2 }),
    () => world.set(Clock.left, 0.25),
    () => net.teleport(a),
    ...[1, 2, 3].map((x) => () => world.scatter([a, c], Pose.y, [x * 5, x * x])),
    () => [0, 2, 19].map((x) => world.tilemap(Floor).set(x, x >> 1, 300 + x)),
    () =>
      client.peer.update({ maxBytes: 64 }) ?? crowd.push(...world.spawnMany(12, Pose({ x: 0.1 }))),
    () => world.despawnMany(crowd),
    () => client.peer.update({ maxBytes: Infinity }),
    () => world.remove(a, Debt(b), Pose),
    () => client.peer.hide(b),
    () => world.despawn(c),
    () => world.spawn(Lit),
    () => client.peer.resync(),
  ];
  for (const step of steps) {
    step();
    game.tick();
    look(client);
  }
  return client.packets;
}
