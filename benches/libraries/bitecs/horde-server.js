// Sends `horde` through @colyseus/schema, as a room does. Only what some player sees is copied into
// the state, and a view is touched only when an entity crosses its edge.
import { Decoder, Encoder, StateView, schema, t } from "@colyseus/schema";
import * as bit from "bitecs";
import { PLAYERS, VIEW_RADIUS } from "../../workloads/shared/horde-rules.js";

Encoder.BUFFER_SIZE = 1 << 20;

const fields = { x: t.float32(), y: t.float32(), kind: t.uint8(), health: t.int16() };
const Body = schema(fields, "Body");
const State = schema({ bodies: t.map(Body).view() }, "State");
const [eyesX, eyesY] = ["x", "y"].map((axis) => Float64Array.from(PLAYERS, (it) => it[axis]));

export function serve(world, { Position, Monster, Shot }, placed, send) {
  const state = new State();
  const encoder = new Encoder(state);
  const views = PLAYERS.map(() => new StateView());
  const { x: px, y: py } = Position;
  const [bodies, keys] = [[], []].map(() => Array(px.length).fill(undefined));
  const [seenBy, isMonster] = [new Uint8Array(px.length), new Uint8Array(px.length)];
  let serial = 0;

  function forget(entity) {
    if (bodies[entity] !== undefined) state.bodies.delete(keys[entity]);
    bodies[entity] = undefined;
    seenBy[entity] = 0;
  }
  bit.observe(world, bit.onRemove(Position), forget);

  function meet(entity) {
    isMonster[entity] = Number(bit.hasComponent(world, entity, Monster));
    const kind = isMonster[entity] ? Monster.kind[entity] : Shot.weapon[entity];
    bodies[entity] = new Body({ kind });
    keys[entity] = `${serial++}`;
    state.bodies.set(keys[entity], bodies[entity]);
    return bodies[entity];
  }

  function copy(entity) {
    const x = px[entity];
    const y = py[entity];
    let seers = 0;
    for (let at = 0; at < eyesX.length; at++)
      if ((x - eyesX[at]) ** 2 + (y - eyesY[at]) ** 2 <= VIEW_RADIUS ** 2) seers |= 1 << at;
    if (seers === 0) return forget(entity);
    const body = bodies[entity] ?? meet(entity);
    body.x = x;
    body.y = y;
    if (isMonster[entity]) body.health = Monster.health[entity];
    for (let at = 0, crossed = seers ^ seenBy[entity]; crossed !== 0; at++, crossed >>= 1)
      if (crossed & 1) (seers >> at) & 1 ? views[at].add(body) : views[at].remove(body);
    seenBy[entity] = seers;
  }

  const held = new State();
  const decoder = new Decoder(held);
  return {
    encode() {
      for (let at = 0; at < placed.length; at++) copy(placed[at]);
      const cursor = { offset: 0 };
      encoder.encode(cursor);
      const shared = cursor.offset;
      for (let at = 0; at < views.length; at++)
        send(at, encoder.encodeView(views[at], shared, { offset: shared }));
      encoder.discardChanges();
    },
    apply: (bytes) => decoder.decode(bytes),
    held: () => Array.from(held.bodies.values(), ({ x, y, health = 0 }) => ({ x, y, health })),
  };
}
