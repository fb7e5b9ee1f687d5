// Checks the package as npm would pack it: its manifest, and its types under each way of resolving.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { installDependencies, root, run } from "./run.js";

const tools = join(root, "__test__/install/tools");
installDependencies(tools);
const folder = mkdtempSync(join(tmpdir(), "colonnade-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

const shell = process.platform === "win32";
run("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder], { shell });
const tarball = join(folder, readdirSync(folder)[0]);
const lint = (name, ...args) =>
  run(join(tools, "node_modules/.bin", name), [tarball, ...args], { shell });

lint("publint", "--strict");
// Every Node in `engines` can require an ES module, which this rule takes for impossible.
lint("attw", "--ignore-rules", "cjs-resolves-to-esm");
