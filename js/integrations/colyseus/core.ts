// The copy of @colyseus/core that the game's server uses, and the line that it is of.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import * as imported from "@colyseus/core";
import { EcsError } from "../../schema/errors/index.js";
import { line16 } from "./lines/0.16.js";
import { line18 } from "./lines/0.18.js";
import type { Core, Line } from "./lines/line.js";

const LINES = [line16, line18];

function installed(): { core: Core; version: string } | undefined {
  // A bundle has one copy, and no packages beside it.
  if (!import.meta.url?.endsWith("/colyseus/core.js")) return undefined;
  const require = createRequire(import.meta.url);
  // 0.16 has a build for each module system, with a matchmaker each. Ours is that of our caller.
  const isRequired = require.cache[require.resolve("./index.js")]?.loaded === false;
  // Nor does it export its package.json.
  let folder = dirname(require.resolve("@colyseus/core"));
  while (!existsSync(join(folder, "package.json")) && folder !== dirname(folder))
    folder = dirname(folder);
  const { version } = require(join(folder, "package.json"));
  return { core: isRequired ? require("@colyseus/core") : imported, version };
}

function lineOf(core: Core, version: string | undefined): Line {
  const [, name, patch] = /^(\d+\.\d+)\.(\d+)/.exec(version ?? "") ?? [];
  const found = LINES.find((it) =>
    version === undefined
      ? it.landmark in core.Room.prototype
      : it.name === name && Number(patch) >= it.firstPatch,
  );
  if (found !== undefined && Number.parseInt(process.versions.node, 10) >= found.node) return found;
  const wanted = LINES.map((it) => `^${it.name}.${it.firstPatch} on Node ${it.node} or later`);
  const present = `${version ?? "another version"} on Node ${process.versions.node}`;
  const message = `colonnade/colyseus needs @colyseus/core ${wanted.join(", or ")}, and this is ${present}`;
  throw new EcsError("UNSUPPORTED_RUNTIME", message);
}

const found = installed();

/** Always through this, since `logger` and the matchmaker's members are replaced as a server starts. */
export const core: Core = found?.core ?? imported;
export const line: Line = lineOf(core, found?.version);
