// Serves the page, with boids.js and the package as they are, and the hashes of its own flock.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { createFlock } from "./boids.js";

const ROOT = new URL("../../", import.meta.url);
const SERVED = /^\/(dist\/[\w/-]+\.js|binding\/wasm\.js|examples\/boids\/\w+\.(js|html))$/;
const TYPES = { ".html": "text/html", ".js": "text/javascript" };
const TICKS_BETWEEN_HASHES = 60;

export async function servePage(boids, port) {
  const world = createFlock(boids, { checks: false });
  const hashes = [];

  /** It runs only as far as a page has come, and never more than one stretch for a request. */
  function checkpoint(number) {
    if (number === hashes.length) {
      while (world.tick < number * TICKS_BETWEEN_HASHES) world.step();
      hashes.push({ boids, tick: world.tick, hash: world.hash().toString(16).padStart(16, "0") });
    }
    return hashes[number] && JSON.stringify(hashes[number]);
  }

  const server = createServer(async ({ url }, response) => {
    const path = url === "/" ? "/examples/boids/index.html" : url;
    const [, number] = /^\/checkpoints\/(\d+)$/.exec(path) ?? [];
    const body = SERVED.test(path)
      ? await readFile(new URL(`.${path}`, ROOT)).catch(() => undefined)
      : checkpoint(Number(number));
    const type = TYPES[extname(path)] ?? "application/json";
    response.writeHead(body ? 200 : 404, { "content-type": type }).end(body);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { server, url: `http://127.0.0.1:${server.address().port}/` };
}
