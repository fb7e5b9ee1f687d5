import { once } from "node:events";
import { connect, createServer } from "node:net";
import { Client } from "colyseus.js";
import { onTestFinished } from "vitest";

/** The way between a client and a server of this machine, for a test to spoil. */
export async function startRelay(port, bytesPerSecond = Infinity) {
  const pairs = [];
  const relay = {
    bytesDown: 0,
    /** While it is, nothing passes, and neither side hears of the other's end. */
    isDead: false,
    /** The client's sockets are reset, and the server's stay open. */
    cutClients() {
      for (const pair of pairs) {
        pair.isDead = true;
        pair.near.resetAndDestroy();
      }
    },
  };
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    const pair = { near, far };
    pairs.push(pair);
    const passes = () => {
      pair.isDead ||= relay.isDead;
      return !pair.isDead;
    };
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on("error", () => {});
      from.on("close", () => passes() && to.end());
      from.on("data", (bytes) => passes() && to.write(bytes));
    }
    far.on("data", ({ length }) => {
      relay.bytesDown += length;
      if (bytesPerSecond === Infinity) return;
      far.pause();
      setTimeout(() => far.resume(), (1000 * length) / bytesPerSecond);
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of pairs.flatMap(({ near, far }) => [near, far])) socket.destroy();
  });
  return Object.assign(relay, { client: new Client(`ws://127.0.0.1:${server.address().port}`) });
}
