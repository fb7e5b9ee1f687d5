import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import { root } from "./child.js";

export const TUTORIAL = readFileSync(join(root, "docs/guide/tutorial.md"), "utf8").replaceAll(
  "\r",
  "",
);

/** What the page says that `node <script>` prints. */
export function promisedOutput(script) {
  return TUTORIAL.split(`\n$ node ${script}\n`)[1].split("\n```")[0];
}

/** A new folder in `parent`, as it is for a reader who has come to the first `stop` on the page. */
export function followTutorial(parent, stop) {
  expect(TUTORIAL).toContain(stop);
  const folder = mkdtempSync(join(parent, "tutorial-"));
  const modules = join(folder, "node_modules");
  mkdirSync(modules);
  symlinkSync(root, join(modules, "colonnade"), "junction");
  symlinkSync(join(root, "node_modules/ws"), join(modules, "ws"), "junction");
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');

  const [read] = TUTORIAL.split(stop);
  for (const [, name, source] of read.matchAll(/^```\w+ file=(\S+)\n(.*?)^```/gms)) {
    writeFileSync(join(folder, name), source);
  }
  return folder;
}

/** Runs the folder's server on a free port until the test ends, and fails that if it complains. */
export async function startServer(folder) {
  const env = { ...process.env, PORT: "0" };
  const server = spawn(process.execPath, ["server.js"], { cwd: folder, env });
  const closed = once(server, "close");
  let complaints = "";
  server.stderr.on("data", (text) => (complaints += text));
  onTestFinished(async () => {
    server.kill();
    await closed;
    expect(complaints).toBe("");
  });

  const [line] = await Promise.race([once(createInterface(server.stdout), "line"), closed]);
  const port = /\d+$/.exec(line)[0];
  expect(line).toBe(promisedOutput("server.js").replace("8080", port));
  return port;
}
