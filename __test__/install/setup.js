import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { installDependencies, root } from "../../scripts/run.js";

/** Installs the tools, and packs what has been built. */
export default function setup({ provide }) {
  installDependencies(join(root, "__test__/install/tools"));
  const folder = mkdtempSync(join(tmpdir(), "colonnade-"));
  const args = ["pack", "--ignore-scripts", "--json", "--pack-destination", folder];
  const options = { cwd: root, encoding: "utf8", shell: process.platform === "win32" };
  const [{ filename }] = Object.values(JSON.parse(execFileSync("npm", args, options)));
  provide("tarball", join(folder, filename));
  return () => rmSync(folder, { recursive: true });
}
