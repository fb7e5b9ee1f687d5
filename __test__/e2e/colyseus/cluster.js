import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Client } from "colyseus.js";
import { expect, onTestFinished } from "vitest";
import { eventually, newSession } from "../../integrations/colyseus/support.js";

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

// By default Colyseus takes a process for dead if it gives no answer in two seconds.
const env = { ...process.env, COLYSEUS_PRESENCE_SHORT_TIMEOUT: "10000" };

/** A child that ends with the test. */
async function start(command, args) {
  const child = spawn(command, args, { env, stdio: ["ignore", "pipe", "pipe"] });
  await once(child, "spawn");
  const [exited, lines] = [once(child, "close").then(([code]) => code), []];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (line) => lines.push(line));
  }
  const signal = (name) => {
    child.kill(name);
    return exited;
  };
  onTestFinished(() => signal("SIGKILL"));
  return { lines, signal };
}

async function startServer(settings) {
  const port = await freePort();
  const script = fileURLToPath(new URL("server.js", import.meta.url));
  const { lines, signal } = await start(process.execPath, [
    script,
    JSON.stringify({ ...settings, port }),
  ]);
  const client = new Client(`ws://127.0.0.1:${port}`);
  const notes = (what) =>
    lines
      .filter((line) => line.startsWith('{"what"'))
      .map((line) => JSON.parse(line))
      .filter((note) => note.what === what);
  await eventually(() => expect(notes("listening"), lines.join("\n")).toHaveLength(1));
  return {
    port,
    client,
    lines,
    notes,
    signal,
    release: () => void signal("SIGHUP"),
    details: (what) => notes(what).map(({ details }) => details),
    /** Goes through this process's matchmaker. */
    async enter(method, ...given) {
      const session = newSession(client);
      await session.enter(client[method](...given));
      return session;
    },
  };
}

/** A Redis of its own for one test, and the way to start servers on it. */
export async function startCluster() {
  const redisPort = await freePort();
  const args = ["--port", redisPort, "--bind", "127.0.0.1", "--save", "", "--dir", tmpdir()];
  const redis = await start("redis-server", args.map(String));
  await eventually(() => expect(redis.lines.join("\n")).toContain("Ready to accept"));
  const ask = (...words) =>
    execFileSync("redis-cli", ["-h", "127.0.0.1", "-p", String(redisPort), ...words], {
      encoding: "utf8",
    })
      .split("\n")
      .filter(Boolean);
  return {
    redis,
    add: (settings) => startServer({ ...settings, redisPort }),
    listings: () => ask("hvals", "roomcaches").map((text) => JSON.parse(text)),
    roomCounts: () => ask("hvals", "roomcount").map((text) => Number.parseInt(text, 10)),
    parcels: () => ask("keys", "colonnade:*"),
  };
}

/** What the room knows of this client, once it has handled all that the client has sent. */
export function ask(session) {
  return new Promise((resolve) => {
    session.onMessage("answer", resolve);
    session.send("ask");
  });
}
