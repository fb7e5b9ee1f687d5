// Measures Colonnade beside its peers, and prints the results as Markdown.
import { writeFileSync } from "node:fs";
import { installDependencies } from "../scripts/run.js";
import { runContest } from "./harness/contest.js";
import { describeEnvironment } from "./harness/environment.js";
import { benches } from "./harness/launch.js";
import { parseOptions } from "./harness/options.js";
import { formatEnvironment, formatSummary, formatWorkload } from "./harness/report.js";
import { score } from "./harness/score.js";

const options = parseOptions(process.argv.slice(2));
installDependencies(benches);

const environment = describeEnvironment(options);
console.log(formatEnvironment(environment));

const results = {};
for (const workload of options.workloads) {
  const { entrants } = workload;
  const measured = [];
  for (const group of new Set(entrants.map((entrant) => entrant.group))) {
    const rivals = entrants.filter((entrant) => entrant.group === group);
    measured.push(...(await runContest(workload, rivals, options)));
  }
  results[workload.name] = score(measured, { judge: !options.quick });
  console.log(formatWorkload(workload, results[workload.name]));
}

const rows = Object.values(results).flat();
console.log(formatSummary(results));
if (options.json) writeFileSync(options.json, JSON.stringify({ environment, results }, null, 2));
// A missed target is a finding; a crash or a wrong checksum is a failure.
if (rows.some((row) => row.failure)) process.exitCode = 1;
