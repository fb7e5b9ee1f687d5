// Serves the arena until it is interrupted.
import { readOptions } from "../shared/options.js";
import { summarize } from "../shared/times.js";
import { Arena } from "./game/arena.js";
import { meter } from "./server/meter.js";
import { serve } from "./server/serve.js";

const { host, port, bots } = readOptions(
  "npm start",
  { host: "127.0.0.1", port: 3000, bots: 10 },
  { port: [0, 65_535], bots: [0, 2000] },
);

const arena = new Arena({ bots, seed: Date.now(), checks: false });
const figures = meter(arena);
const { url } = await serve(arena, { host, port }).catch((error) => {
  if (error.syscall === undefined) throw error;
  console.error(
    error.code === "EADDRINUSE"
      ? `Port ${port} is in use. Choose another: npm start -- --port ${port + 1}`
      : `Cannot listen on ${host}, port ${port} (${error.code}). Choose another --host or --port.`,
  );
  process.exit(1);
});
console.log(
  `The arena is open at ${url}\nOpen it in two windows to meet yourself. Ctrl+C stops it.\n`,
);

// A terminal gets one line that changes; a log gets a new line, less often.
const { isTTY } = process.stdout;
function report() {
  const { times, seconds, bytes } = figures();
  setTimeout(report, isTTY ? 1000 : 10_000);
  if (times.length === 0) return;
  const { median, p99 } = summarize(times);
  const line = [
    `tick ${arena.world.tick}`,
    `median ${median.toFixed(2)} ms`,
    `p99 ${p99.toFixed(2)} ms`,
    `players ${arena.players.size}`,
    `${(bytes / seconds / 1000).toFixed(1)} kB/s`,
  ].join("   ");
  process.stdout.write(isTTY ? `\r${line}\x1b[K` : `${line}\n`);
}
setTimeout(report, 1000);
