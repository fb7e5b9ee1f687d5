import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { root } from "../../scripts/run.js";
import { Project, scratchFolder } from "./project.js";

const scratch = scratchFolder();
const read = (folder, name) => JSON.parse(readFileSync(join(folder, name), "utf8"));
const PEERS = Object.keys(read(root, "package.json").peerDependencies);
const ONLY_RESOLVING = ["--package-lock-only", "--ignore-scripts", "--strict-peer-deps"];

test.each([
  ["the latest of each peer", PEERS.map((it) => `${it}@latest`)],
  ["earlier lines", ["@colyseus/core@0.16", "colyseus.js@0.16", "solid-js@1", "react@18"]],
  ["lines that it does not support", ["@colyseus/core@0.17", "@colyseus/sdk@0.17", "react@17"]],
])("it installs beside %s, and brings and moves no other package", async (_, peers) => {
  const project = new Project(scratch);
  const versions = () =>
    Object.entries(read(project.folder, "package-lock.json").packages).map(
      ([path, { version }]) => `${path}@${version}`,
    );
  await project.install([...ONLY_RESOLVING, ...peers]);
  const before = versions();
  await project.install([...ONLY_RESOLVING, inject("tarball")]);
  expect(versions().filter((it) => !it.startsWith("node_modules/colonnade@"))).toEqual(before);
  expect(versions()).toHaveLength(before.length + 1);
});
