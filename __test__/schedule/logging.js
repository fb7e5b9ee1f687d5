import { system, World } from "colonnade";

/** Makes systems that put their names in `log`. */
export const logging = (log) => (name, options) =>
  system({ name, run: () => log.push(name), ...options });

/** A new world, a maker of logging systems, and a way to take what has been logged since. */
export function loggedWorld(options) {
  const log = [];
  return {
    world: new World(options),
    log,
    named: logging(log),
    taken: () => log.splice(0).join(" "),
  };
}

export function fail() {
  throw new Error("no luck");
}
