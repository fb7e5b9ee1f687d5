// Runs a cargo command with the addon's profile and target, so that dependencies compile once.
import { run, rustTarget } from "./run.js";

const [command, ...rest] = process.argv.slice(2);
run("cargo", [command, "--release", "--target", rustTarget(), ...rest]);
