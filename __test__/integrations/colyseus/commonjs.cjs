// A server as Colyseus's TypeScript template builds it. It joins itself, and prints how that went.
const [, , how] = process.argv;
if (how === "first") require("colonnade/colyseus");
const { Server } = require("@colyseus/core");
const { WebSocketTransport } = require("@colyseus/ws-transport");
const { World } = require("colonnade");
const { Replica } = require("colonnade/client");
const { WorldSession } = require("colonnade/colyseus/client");
const { Client } = require("colyseus.js");

async function main() {
  const { WorldRoom } =
    how === "import" ? await import("colonnade/colyseus") : require("colonnade/colyseus");
  let account;
  class Empty extends WorldRoom {
    replication = { components: [] };
    createWorld = () => new World();

    // A room of another copy of Colyseus would let everyone in without this.
    onAuth(_, { name }) {
      return { name };
    }

    onPlayerJoin({ auth }) {
      account = auth.name;
    }
  }
  const transport = new WebSocketTransport();
  const server = new Server({ transport, greet: false });
  server.define("empty", Empty);
  await server.listen(0, "127.0.0.1");
  const client = new Client(`ws://127.0.0.1:${transport.server.address().port}`);
  const session = new WorldSession(client, new Replica([]));
  await session.enter(client.joinOrCreate("empty", { name: "ann" })).then(
    () => console.log(`${session.status} as ${account}`),
    ({ message }) => console.log(message),
  );
  session.leave();
  await server.gracefullyShutdown();
}

main();
