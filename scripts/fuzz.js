// Fuzzes one decoder: `npm run fuzz -- snapshot 600`. It needs `cargo install cargo-fuzz`.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "./run.js";

const [target = "snapshot", seconds = "60"] = process.argv.slice(2);
const [fixtures, corpus] = [
  join(root, "__test__/timeline/snapshot/fixtures"),
  join(root, "fuzz/corpus", target),
];
mkdirSync(corpus, { recursive: true });
// A target takes a body, and gives it a head and a right checksum.
for (const name of readdirSync(fixtures).filter((it) => it.startsWith(target.replace("_", "-"))))
  writeFileSync(join(corpus, name), readFileSync(join(fixtures, name)).subarray(20, -8));

const limits = [
  `-max_total_time=${seconds}`,
  "-max_len=16384",
  "-timeout=2",
  // A short run can stand for all of a world's entity slots.
  "-malloc_limit_mb=512",
];
// Sanitizers are a nightly feature, which this lets a stable compiler use.
run("cargo", ["fuzz", "run", target, "--", ...limits], {
  env: { ...process.env, RUSTC_BOOTSTRAP: "1" },
});
