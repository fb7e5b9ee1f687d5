// Pages that report to the server which serves them, so that a browser needs no driver.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { launchBrowser } from "./browser.js";

const TYPES = { ".html": "text/html", ".js": "text/javascript" };

/** Serves a folder with no header but the type and `headers`. `report` is the first thing that is posted. */
export async function serveFolder(folder, headers = {}) {
  let hear;
  const report = new Promise((resolve) => {
    hear = resolve;
  });
  const server = createServer(async (request, response) => {
    if (request.method === "POST") hear(await json(request));
    const { pathname } = new URL(request.url, "http://page");
    const file = join(folder, pathname === "/" ? "index.html" : pathname);
    if (!existsSync(file)) return response.writeHead(404).end();
    const type = TYPES[extname(file)] ?? "application/octet-stream";
    response.writeHead(200, { "content-type": type, ...headers }).end(readFileSync(file));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/`, report };
}

/** Its home is a new folder. */
async function start(program, argumentsFor) {
  const home = mkdtempSync(join(tmpdir(), "colonnade-browser-"));
  const env = { ...process.env, HOME: home };
  const child = spawn(program, argumentsFor(home), { env, detached: true, stdio: "ignore" });
  await once(child, "spawn");
  onTestFinished(() => {
    process.kill(-child.pid);
    rmSync(home, { recursive: true, force: true, maxRetries: 10 });
  });
}

function miniBrowser() {
  const paths = readdirSync("/usr/lib").map((it) => `/usr/lib/${it}/webkit2gtk-4.1/MiniBrowser`);
  const found = paths.find(existsSync);
  if (found === undefined) throw new Error("Install webkit2gtk-driver and xvfb");
  return found;
}

export const OPENERS = {
  async Chromium(url) {
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    await (await browser.newPage()).goto(url);
  },
  Firefox: (url) =>
    start("firefox-esr", (home) => {
      // It then calls nobody by itself.
      writeFileSync(join(home, "user.js"), 'user_pref("network.dns.disabled", true);');
      return ["--headless", "--profile", home, url];
    }),
  WebKit: (url) => start("xvfb-run", () => ["-a", miniBrowser(), url]),
};
