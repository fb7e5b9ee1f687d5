import { parseArgs } from "node:util";

// Leaves room for whatever else an example spawns among a world's 16 million entities.
const MOST = 10_000_000;

function wholeNumber(name, text) {
  const value = Number(text);
  if (Number.isInteger(value) && value >= 1 && value <= MOST) return value;
  throw new Error(`--${name} takes a whole number from 1 to ${MOST}, not "${text}".`);
}

/** Reads whole numbers from the command line; prints the usage and exits if it is wrong. */
export function readOptions(command, defaults) {
  const names = Object.keys(defaults);
  const eachName = (make) => Object.fromEntries(names.map((name) => [name, make(name)]));
  try {
    const options = eachName((name) => ({ type: "string", default: String(defaults[name]) }));
    const { values } = parseArgs({ options });
    return eachName((name) => wholeNumber(name, values[name]));
  } catch (error) {
    const usage = names.map((name) => `[--${name} ${defaults[name]}]`).join(" ");
    console.error(`${error.message}\nUsage: ${command} -- ${usage}`);
    process.exit(2);
  }
}
