// @colyseus/schema, driven as a Colyseus room drives it: one shared encode, and one for each view.
// Positions are float32, velocities stay outside the state, and the buffer never has to grow.
import { Decoder, Encoder, StateView, schema, t } from "@colyseus/schema";
import { TICK_RATE } from "./shared/loops.js";

/** How far a body gets past an edge before it turns. */
const MARGIN = 2;

Encoder.BUFFER_SIZE = 1 << 20;

function serve({ bodies: { x, y, vx, vy }, sights, side }, { bits }, send) {
  const axis = () => (bits ? t.quantized({ min: -MARGIN, max: side + MARGIN, bits }) : t.float32());
  const Body = schema({ x: axis(), y: axis() }, "Body");
  const State = schema({ bodies: t.map(Body).view() }, "State");
  const state = new State();
  const encoder = new Encoder(state);
  const bodies = Array.from(x, (_, at) => new Body({ x: x[at], y: y[at] }));
  for (const [at, body] of bodies.entries()) state.bodies.set(`${at}`, body);
  const views = sights.map((sight) => {
    const view = new StateView();
    for (const at of sight) view.add(bodies[at]);
    return view;
  });

  function encode() {
    const cursor = { offset: 0 };
    encoder.encode(cursor);
    const shared = cursor.offset;
    for (let at = 0; at < views.length; at++) {
      send(at, encoder.encodeView(views[at], shared, { offset: shared }));
    }
    encoder.discardChanges();
  }
  encode();

  const [px, py, dt] = [x.slice(), y.slice(), 1 / TICK_RATE];
  return {
    tick() {
      for (let at = 0; at < bodies.length; at++) {
        px[at] += vx[at] * dt;
        py[at] += vy[at] * dt;
        if (px[at] < 0 || px[at] > side) vx[at] = -vx[at];
        if (py[at] < 0 || py[at] > side) vy[at] = -vy[at];
        bodies[at].x = px[at];
        bodies[at].y = py[at];
      }
      encode();
    },
    positions: () => ({ x: px, y: py }),
    newClient() {
      const copy = new State();
      const decoder = new Decoder(copy);
      return {
        apply: (bytes) => decoder.decode(bytes),
        position: (body) => copy.bodies.get(`${body}`)?.toJSON(),
      };
    },
  };
}

export const createWorld = () => ({ serve });
