// Runs an entrant in a page of Chromium. No bundler comes between, since loops are made from source.
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { launchBrowser } from "../../__test__/e2e/browser.js";
import { root } from "../../scripts/run.js";

const placeOf = (name) => `/${relative(root, fileURLToPath(import.meta.resolve(name)))}`;
const imports = {
  "@colyseus/schema": placeOf("@colyseus/schema"),
  bitecs: placeOf("bitecs"),
  "bitecs/serialization": placeOf("bitecs/serialization"),
  "/dist/tools/workers/index.js": "/dist/browser/workers.js",
};
const PAGE = `<script type="importmap">${JSON.stringify({ imports })}</script>`;

export async function prepareInPage(job) {
  const browser = await launchBrowser();
  let ending;
  process.on("SIGTERM", () => {
    ending = browser.close().finally(() => process.exit());
  });
  const page = await browser.newPage();
  await page.route("**", (route) => {
    const { pathname } = new URL(route.request().url());
    const index = { contentType: "text/html", body: PAGE };
    return route.fulfill(pathname === "/" ? index : { path: join(root, pathname) });
  });
  await page.goto("http://127.0.0.1/");
  await page.evaluate(async (job) => {
    if (job.library === "colonnade") await import("/dist/browser/engine.js");
    const { prepareEntrant } = await import("/benches/harness/entrant.js");
    const workload = await import(`/benches/workloads/${job.workload.replaceAll("_", "-")}.js`);
    const adapter = await import(`/benches/libraries/${job.library}.js`);
    globalThis.commands = await prepareEntrant(workload.default, adapter, job);
  }, job);
  const ask = (name) => (argument) =>
    page
      .evaluate(([name, argument]) => globalThis.commands[name](argument), [name, argument])
      // An entrant that is too slow is stopped in the middle of a run.
      .catch((error) => ending ?? Promise.reject(error));
  return { run: ask("run"), checksum: ask("checksum") };
}
