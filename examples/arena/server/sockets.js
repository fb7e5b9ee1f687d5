// Seats WebSocket clients in an arena, and shows out those that misbehave.
import { WebSocketServer } from "ws";
import { TICK_RATE } from "../shared/rules.js";

const MAX_MESSAGE_BYTES = 4096;
/** A client sends about one message for each tick. */
const MAX_RATE = 2 * TICK_RATE;
/** A network that has stalled delivers some seconds of inputs at once. */
const MAX_BURST = 15 * TICK_RATE;
const [POLICY_VIOLATION, TRY_AGAIN_LATER] = [1008, 1013];

/** A token bucket: the function says whether one more message may pass. */
function rateLimit() {
  let [tokens, last] = [MAX_BURST, performance.now()];
  return () => {
    const now = performance.now();
    tokens = Math.min(tokens + ((now - last) / 1000) * MAX_RATE, MAX_BURST);
    last = now;
    return --tokens >= 0;
  };
}

/** Another site's page must not play. A client that is no browser names no origin. */
function isOwnPage({ origin, req }) {
  return (
    origin === undefined || (URL.canParse(origin) && new URL(origin).host === req.headers.host)
  );
}

function seat(arena, socket, request) {
  const wishes = new URLSearchParams(request.url.split("?")[1]);
  const player = arena.join(wishes.get("name") ?? "", socket, { reliable: !wishes.has("lossy") });
  const mayPass = rateLimit();
  const count = () => {
    if (mayPass()) return;
    arena.leave(player);
    socket.close(POLICY_VIOLATION, "Too many messages.");
    // Nothing more is read from it, and the heartbeat ends it.
    socket.pause();
  };
  // After an error, such as a message over `maxPayload`, ws closes the socket itself.
  for (const event of ["error", "close"]) socket.on(event, () => arena.leave(player));
  for (const event of ["message", "ping", "pong"]) socket.on(event, count);
  socket.on("message", (bytes) => player?.peer?.receive(bytes));
  if (player === null) socket.close(TRY_AGAIN_LATER, "The arena is full.");
}

/** Returns the way to end every connection. */
export function acceptPlayers(arena, http, heartbeatMs) {
  const options = { path: "/play", maxPayload: MAX_MESSAGE_BYTES, verifyClient: isOwnPage };
  const server = new WebSocketServer({ noServer: true, ...options });
  const answered = new WeakSet();
  http.on("upgrade", (request, stream, head) =>
    server.handleUpgrade(request, stream, head, (socket) => {
      answered.add(socket.on("pong", () => answered.add(socket)));
      seat(arena, socket, request);
    }),
  );
  const heartbeat = setInterval(() => {
    for (const socket of server.clients) {
      if (answered.delete(socket)) socket.ping();
      else socket.terminate();
    }
  }, heartbeatMs);

  return async () => {
    clearInterval(heartbeat);
    for (const socket of server.clients) socket.terminate();
    await new Promise((resolve) => server.close(resolve));
  };
}
