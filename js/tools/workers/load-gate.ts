// Node 20 aborts the process if a thread is terminated while `require` links an ES module. So a
// worker loads a body only while its gate is open, and the pool shuts the gates before it ends any.
const [OPEN, LOADING, SHUT] = [0, 1, 2];

/** A module that takes longer has been linked, and hangs in its own code. */
const LOAD_TIMEOUT = 5000;

export function loadBehind<T>(gates: Int32Array, worker: number, load: () => T): T {
  if (Atomics.compareExchange(gates, worker, OPEN, LOADING) === SHUT)
    throw new Error("the world has halted");
  try {
    return load();
  } finally {
    Atomics.compareExchange(gates, worker, LOADING, OPEN);
    Atomics.notify(gates, worker);
  }
}

/** Blocks while a worker that is alive loads, since the process may exit before another turn. */
export function shutGates(gates: Int32Array, isAlive: (worker: number) => boolean): void {
  const deadline = performance.now() + LOAD_TIMEOUT;
  for (let worker = 0; worker < gates.length; worker++) {
    const isLoading = () => Atomics.compareExchange(gates, worker, OPEN, SHUT) === LOADING;
    while (isLoading() && isAlive(worker) && performance.now() < deadline)
      Atomics.wait(gates, worker, LOADING, 10);
  }
}
