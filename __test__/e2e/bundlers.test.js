// The packed package in a page, by each way that users bring it there, with no setting for it.
import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { brotliCompressSync } from "node:zlib";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { output, Project, README_OUTPUT, scratchFolder } from "../install/project.js";
import { root } from "../support/child.js";
import { launchBrowser } from "./browser.js";
import { serveFolder } from "./pages.js";

const VITE = join(root, "node_modules/vite/bin/vite.js");
const SUBPATHS = ["/replication", "/editor", "/trace", "/client", "/schema", ""];

// The subpaths come first, so none can rely on the main entry.
const GAME = `import { Replicator } from "colonnade/replication";
  import { editor } from "colonnade/editor";
  import { TraceRecorder } from "colonnade/trace";
  import { Replica } from "colonnade/client";
  import { component, t } from "colonnade/schema";
  import { host, system, World, write } from "colonnade";
  const Position = component("Position", { x: t.f32() });
  const world = new World();
  const kernel = (p, { dt }) => { p.x += 100 * dt; };
  world.addSystems(system({ name: "move", query: [write(Position)], kernel }));
  const [net, replica] = [new Replicator(world, { components: [Position] }), new Replica([Position])];
  net.connect();
  new TraceRecorder();
  world.use(editor());
  world.editor.transact((tx) => tx.spawn(Position));
  world.step();
  net.encode((_, bytes) => replica.apply(bytes));
  export const result = host + " " + replica.get(replica.query(Position).first, Position.x);`;
const RESULT = `wasm ${README_OUTPUT}`;

const scratch = scratchFolder();
let browser;
let project;
const save = (name, text) => writeFileSync(join(project.folder, name), text);
const pageOf = (script, head = "") =>
  `<!doctype html>${head}<script type="module" src="${script}"></script>`;

beforeAll(async () => {
  const args = ["pack", "--ignore-scripts", "--json", "--pack-destination", scratch];
  const [{ filename }] = Object.values(JSON.parse(await output(root, "npm", args)));
  [project, browser] = [new Project(scratch), await launchBrowser()];
  await project.install(["--ignore-scripts", join(scratch, filename)]);
  save("game.js", GAME);
  save("page.js", 'import { result } from "./game.js"; console.log("page", result);');
  save("worker.js", 'import { result } from "./game.js"; postMessage(result);');
  save(
    "main.js",
    `import "./page.js";
    const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }) => console.log("worker", data);`,
  );
  save("index.html", pageOf("/main.js"));
});

afterAll(() => browser.close());

async function expectToSay(url, ...lines) {
  const [page, said] = [await browser.newPage(), new Set()];
  onTestFinished(() => page.close());
  page.on("console", (it) => it.type() === "log" && said.add(it.text()));
  page.on("pageerror", ({ message }) => said.add(message));
  await page.goto(url);
  await expect.poll(() => [...said], { timeout: 60_000 }).toEqual(lines);
}

const BOTH = [`page ${RESULT}`, `worker ${RESULT}`];

test("Vite's server for development", async () => {
  const options = { cwd: project.folder, env: { PATH: process.env.PATH, NO_COLOR: "1" } };
  const vite = spawn(process.execPath, [VITE, "--host", "127.0.0.1"], options);
  onTestFinished(() => vite.kill());
  let url;
  createInterface({ input: vite.stdout }).on("line", (line) => {
    url ??= /http:\S+/.exec(line)?.[0];
  });
  await expect.poll(() => url, { timeout: 30_000 }).toBeDefined();
  await expectToSay(url, ...BOTH);
});

test("Vite's build", async () => {
  await output(project.folder, process.execPath, [VITE, "build"]);
  await expectToSay((await serveFolder(join(project.folder, "dist"))).url, ...BOTH);
});

test.each(["esm", "iife"])("esbuild, as %s", async (format) => {
  const outdir = join(project.folder, format);
  const entryPoints = ["page.js", "worker.js"].map((it) => join(project.folder, it));
  const { warnings } = await build({ entryPoints, outdir, format, bundle: true, minify: true });
  const start = `new Worker("worker.js", { type: "${format === "esm" ? "module" : "classic"}" })
    .onmessage = ({ data }) => console.log("worker", data)`;
  const script = format === "esm" ? pageOf("page.js") : '<script src="page.js"></script>';
  save(`${format}/index.html`, `${script}<script type="module">${start}</script>`);
  expect(warnings).toEqual([]);
  await expectToSay((await serveFolder(outdir)).url, ...BOTH);
});

function importMap() {
  const { exports } = JSON.parse(readFileSync(join(project.installed, "package.json"), "utf8"));
  const place = (it) => `/node_modules/colonnade/${it.browser ?? it.default}`;
  const imports = SUBPATHS.map((it) => [`colonnade${it}`, place(exports[`.${it}`])]);
  return `<script type="importmap">${JSON.stringify({ imports: Object.fromEntries(imports) })}</script>`;
}

test("an import map, with no bundler", async () => {
  save("mapped.html", pageOf("/page.js", importMap()));
  await expectToSay(`${(await serveFolder(project.folder)).url}mapped.html`, `page ${RESULT}`);
});

test.each([
  ["", expect.stringMatching(/allow 'unsafe-eval' under script-src/)],
  ["'wasm-unsafe-eval'", expect.stringMatching(/allow 'unsafe-eval' under script-src/)],
  ["'unsafe-eval'", `page ${RESULT}`],
])(
  "a content security policy that allows (%s) runs it, or is told what to allow",
  async (more, said) => {
    save("strict.html", pageOf("/page.js", importMap()));
    const policy = { "content-security-policy": `script-src 'self' 'unsafe-inline' ${more}` };
    await expectToSay(`${(await serveFolder(project.folder, policy)).url}strict.html`, said);
  },
);

test("the engine stays within the size that the manual states", () => {
  const engine = readFileSync(join(project.installed, "binding/wasm.js"));
  expect(brotliCompressSync(engine).length).toBeLessThanOrEqual(660_000);
});
