// A client of the room in shooter.js.
import { expect, onTestFinished } from "vitest";
import { Gun, NET, openWorld, Prediction } from "../../prediction/game.js";
import { eventually, newSession } from "./support.js";

/** A session that draws frames until the test ends, and flies in circles. */
export function predicting(client) {
  const session = newSession(client, (send) => new Prediction(openWorld(), NET, { send }));
  let last = performance.now();
  session.frame = (input) => {
    const now = performance.now();
    session.prediction.update((now - last) / 1000, { turn: 1, thrust: 1, ...input });
    last = now;
  };
  const frames = setInterval(session.frame, 16);
  onTestFinished(() => clearInterval(frames));
  return session;
}

/** How often it has fired: as it is drawn, and as the server has said. */
export const pullsOf = ({ prediction, replica, entity }) =>
  [prediction.view, replica].map((reader) => reader.get(entity, Gun.pulls));

/** Fires once, which shows before the server can have heard of it, and is then confirmed. */
export async function fire(session) {
  const { tick } = session.replica;
  await eventually(() => {
    expect(session.replica.tick).toBeGreaterThan(tick + 30);
    expect(session.prediction.stats().lead).toBeGreaterThan(0);
  });
  const [, pulls] = pullsOf(session);
  session.frame({ fire: true });
  for (let frame = 0; frame < 3; frame++) session.prediction.update(1 / 60);
  expect(pullsOf(session)).toEqual([pulls + 1, pulls]);
  await eventually(() => expect(pullsOf(session)).toEqual([pulls + 1, pulls + 1]));
}
