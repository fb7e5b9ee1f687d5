import { once } from "node:events";
import { createServer } from "node:http";
import { buildPage } from "./page.js";
import { acceptPlayers } from "./sockets.js";

/** Runs an arena in real time, and serves its page and its sockets on one port. */
export async function serve(arena, { host = "127.0.0.1", port = 0, heartbeatMs = 15_000 } = {}) {
  const http = createServer(await buildPage());
  await once(http.listen(port, host), "listening");
  const dismissPlayers = acceptPlayers(arena, http, heartbeatMs);
  arena.world.start({ onError: console.error });

  const bound = http.address();
  const address = bound.family === "IPv6" ? `[${bound.address}]` : bound.address;
  return {
    url: `http://${address}:${bound.port}`,
    async close() {
      arena.world.stop();
      http.close().closeAllConnections();
      await dismissPlayers();
    },
  };
}
