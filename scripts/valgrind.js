// Runs the Rust tests and a JavaScript scenario under memcheck: `npm run valgrind [-- --quick]`.
import { run } from "./run.js";

const MEMCHECK = [
  "--quiet",
  "--error-exitcode=99",
  "--leak-check=full",
  "--show-leak-kinds=definite",
  "--errors-for-leak-kinds=definite",
  // By default an aligned vector may be loaded if only its first byte is in the block.
  "--partial-loads-ok=no",
  // One turn of an unrolled loop must not reach over the gap into the next block.
  "--redzone-size=256",
  // Threads take turns, and one that spins would keep the others from ever running.
  "--fair-sched=yes",
];
const QUICK_TESTS = [
  "executor::",
  "a_journal_of_garbage",
  "touches_nothing_past_the_end_of_a_column",
];

const isQuick = process.argv.includes("--quick");
const runner = `target.'cfg(all())'.runner = ${JSON.stringify(["valgrind", ...MEMCHECK])}`;
const tests = ["test", "--config", runner, "--", ...(isQuick ? QUICK_TESTS : [])];
run(process.execPath, ["scripts/cargo.js", ...tests]);

// V8's compilers would take most of the time, and are not what is checked.
const node = [process.execPath, "--expose-gc", "--no-opt", "--no-sparkplug"];
const scenario = ["__test__/valgrind/scenario.js", ...(isQuick ? ["--quick"] : [])];
run("valgrind", [...MEMCHECK, "--suppressions=__test__/valgrind/node.supp", ...node, ...scenario]);
console.log("Memcheck found no error.");
