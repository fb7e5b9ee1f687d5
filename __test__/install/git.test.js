import { constants, cpSync, existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { root, rustTarget } from "../../scripts/run.js";
import { output, Project, README_EXAMPLE, README_OUTPUT, scratchFolder } from "./project.js";

const scratch = scratchFolder();

/** A repository of the working tree as it would be committed, so without anything built. */
async function commitWorkingTree() {
  const repository = join(scratch, "repository");
  const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  for (const file of (await output(root, "git", listing)).split("\0")) {
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(repository, file));
  }
  const settings = ["user.name=Test", "user.email=test@example.com", "commit.gpgsign=false"];
  const git = (...args) =>
    output(repository, "git", [...settings.flatMap((s) => ["-c", s]), ...args]);
  await git("init");
  await git("add", ".");
  await git("commit", "--message", "Working tree");
  return repository;
}

/**
 * Spares compiling the dependencies again. It is a copy because cargo takes the clone and this
 * repository for one crate: in a shared folder, each would replace the other's build.
 */
function copyBuildCache() {
  const cache = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");
  const copy = join(scratch, "target");
  const options = { recursive: true, preserveTimestamps: true, mode: constants.COPYFILE_FICLONE };
  for (const part of ["release", rustTarget()])
    cpSync(join(cache, part), join(copy, part), options);
  return copy;
}

test("a git URL builds as it installs, and runs the README's example", async () => {
  const repository = await commitWorkingTree();
  expect(["dist", "binding"].filter((built) => existsSync(join(repository, built)))).toEqual([]);

  const project = new Project(scratch);
  await output(project.folder, "npm", ["config", "set", "allow-git=root", "--location=project"]);
  await project.install([`git+${pathToFileURL(repository)}`], {
    CARGO_TARGET_DIR: copyBuildCache(),
  });

  expect(project.files()).toContain("dist/schema/index.js");
  expect(project.files()).toContainEqual(expect.stringMatching(/^binding\/.*\.node$/));
  expect(await project.run("example.mjs", README_EXAMPLE)).toBe(README_OUTPUT);
});
