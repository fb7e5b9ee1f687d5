// Lays out the packages of a release, ready for `npm publish`.
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../run.js";
import { binaryOf, PLATFORMS } from "./platforms.js";

const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
const writeManifest = (folder, manifest) =>
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);

/**
 * `binaries` has the path of each platform's binary. Returns the folders in the order of publishing:
 * the root package comes last, so that nobody can install it before its binaries are there.
 * Each names `repository`, which the registry compares with the one that publishes it.
 */
export function stage(out, binaries, repository) {
  const { scripts: _, devDependencies: __, napi: ___, ...manifest } = manifestIn(root);
  const { version, files } = manifest;
  const folders = Object.entries(binaries).map(([platform, binary]) => {
    if (!existsSync(binary)) throw new Error(`${binary} has not been built`);
    const [source, folder] = [join(root, "npm", platform), join(out, platform)];
    cpSync(source, folder, { recursive: true });
    cpSync(join(root, "LICENSE"), join(folder, "LICENSE"));
    cpSync(binary, join(folder, binaryOf(platform)));
    writeManifest(folder, { ...manifestIn(source), version, repository });
    return folder;
  });

  const folder = join(out, "colonnade");
  const copying = { recursive: true, filter: (path) => !path.endsWith(".node") };
  for (const name of [...files, "README.md", "LICENSE"])
    cpSync(join(root, name), join(folder, name), copying);
  const optional = Object.keys(PLATFORMS).map((platform) => [`colonnade-${platform}`, version]);
  writeManifest(folder, {
    ...manifest,
    repository,
    optionalDependencies: Object.fromEntries(optional),
  });
  return [...folders, folder];
}
