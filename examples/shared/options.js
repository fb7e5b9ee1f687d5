import { parseArgs } from "node:util";

// Leaves room for whatever else an example spawns among a world's 16 million entities.
const MOST = 10_000_000;

function wholeNumber(name, text, [least, most] = [1, MOST]) {
  const value = text.trim() === "" ? NaN : Number(text);
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new Error(`--${name} takes a whole number from ${least} to ${most}, not "${text}".`);
}

function word(name, text) {
  if (text.trim() !== "") return text;
  throw new Error(`--${name} cannot be empty.`);
}

/**
 * Reads whole numbers from the command line, or text where the default is text.
 * Prints the usage and exits if it is wrong.
 */
export function readOptions(command, defaults, ranges = {}) {
  const names = Object.keys(defaults);
  const eachName = (make) => Object.fromEntries(names.map((name) => [name, make(name)]));
  try {
    const options = eachName((name) => ({ type: "string", default: String(defaults[name]) }));
    const { values } = parseArgs({ options });
    const parser = (name) => (typeof defaults[name] === "string" ? word : wholeNumber);
    return eachName((name) => parser(name)(name, values[name], ranges[name]));
  } catch (error) {
    const usage = names.map((name) => `[--${name} ${defaults[name]}]`).join(" ");
    console.error(`${error.message}\nUsage: ${command} -- ${usage}`);
    process.exit(2);
  }
}
