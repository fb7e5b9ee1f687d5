// One library on one workload, in any runtime.

/** Gives what answers the commands of entrant-process.js. */
export async function prepareEntrant({ prepare }, adapter, { size, options }) {
  const createWorld = (schema, needs) => adapter.createWorld(schema, { ...needs, ...options });
  const { run, reset, bytes, checksum } = await prepare({ createWorld, size, options });

  async function time(repetitions) {
    const start = performance.now();
    for (let i = 0; i < repetitions; i++) {
      // Some libraries finish their queued work in a promise; the others must not pay for one.
      const pending = run();
      if (pending) await pending;
    }
    return (performance.now() - start) * 1e6;
  }

  async function timeBetweenResets(repetitions) {
    let total = 0;
    for (let i = 0; i < repetitions; i++) {
      reset();
      total += await time(1);
    }
    return total;
  }

  return { run: reset ? timeBetweenResets : time, bytes, checksum };
}
