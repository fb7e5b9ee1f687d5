import { parseArgs } from "node:util";

const USAGE = "Usage: npm start -- [--agents 100000] [--ticks 600]";

// Leaves room for the projectiles among a world's 16 million entities.
const MOST = 10_000_000;

function wholeNumber(name, text) {
  const value = Number(text);
  if (Number.isInteger(value) && value >= 1 && value <= MOST) return value;
  throw new Error(`--${name} takes a whole number from 1 to ${MOST}, not "${text}".`);
}

/** Reads the command line; prints the usage and exits if it is wrong. */
export function readOptions() {
  try {
    const { values } = parseArgs({
      options: {
        agents: { type: "string", default: "100000" },
        ticks: { type: "string", default: "600" },
      },
    });
    return {
      agents: wholeNumber("agents", values.agents),
      ticks: wholeNumber("ticks", values.ticks),
    };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}
