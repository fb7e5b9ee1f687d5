import { parseArgs } from "node:util";
import { workloads } from "../workloads/index.js";
import { LIBRARIES } from "./entrants.js";

const RUNTIMES = ["node", "deno", "chromium"];
/** These measure threads or the memory of a process, or need a server's libraries. */
const NOT_IN_A_PAGE = [
  "horde",
  "replicate",
  "memory",
  "rooms",
  "rust_limit",
  "threads",
  "workers",
  "allocation",
];
const names = workloads.map((workload) => workload.name);

const USAGE = `Usage: npm run bench -- [workload...] [options]

  --quick            small sizes and two short rounds: checks that everything runs and agrees
  --only lib,lib     of ${LIBRARIES.join(", ")}
  --runtime name     ${RUNTIMES.join(", ")}
  --json file        also write every sample to a file

Workloads: ${names.join(", ")}`;

/** Reads the command line; prints the usage and exits if it is wrong. */
export function parseOptions(args) {
  try {
    return parse(args);
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    process.exit(2);
  }
}

function parse(args) {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      quick: { type: "boolean", default: false },
      only: { type: "string", default: LIBRARIES.join(",") },
      runtime: { type: "string", default: "node" },
      json: { type: "string" },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const libraries = values.only.split(",");
  const chosen = positionals.length > 0 ? positionals : names;
  expectAmong("workload", chosen, names);
  expectAmong("library", libraries, LIBRARIES);
  expectAmong("runtime", [values.runtime], RUNTIMES);
  const selected = workloads
    .filter(({ name }) => chosen.includes(name))
    .flatMap((workload) => (values.runtime === "chromium" ? inPage(workload) : workload))
    .map((workload) => ({
      ...workload,
      entrants: workload.entrants.filter(({ library }) => libraries.includes(library)),
    }))
    .filter(({ entrants }) => entrants.length > 0);
  if (selected.length === 0)
    throw new Error("None of these libraries takes part in these workloads.");
  return { ...values, libraries, workloads: selected };
}

/** There an entrant has one thread, and only the target that it names for a page. */
function inPage(workload) {
  const entrants = workload.entrants
    .filter(({ library }) => ["colonnade", "bitecs", "javascript"].includes(library))
    .filter(({ options, measures }) => !(options?.threads > 1) && measures !== "bytes")
    .map((it) => ({
      ...it,
      target: it.targetInPage ?? (it.target && { ...it.target, limit: undefined }),
    }));
  return NOT_IN_A_PAGE.includes(workload.name) ? [] : { ...workload, entrants };
}

function expectAmong(kind, given, known) {
  const unknown = given.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`There is no ${kind} named "${unknown}".`);
}
