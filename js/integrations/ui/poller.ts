// React and Solid poll. Their shared core reads each mounted value once a frame and compares it
// with the last. Observers would make every tick pay for a comparison, and would miss a restore, a
// new sort order and a ref whose target has died. Only `useOn` and object components use them. What
// writes or observes holds a claim on its handle, which a restore voids unless the entity is
// provably the same.
const FRAME_MS = 16;

interface Display {
  requestAnimationFrame(run: () => void): number;
  cancelAnimationFrame(request: number): void;
}

/** Returns the way to cancel. A `World` mostly lives where there is no display. */
function requestFrame(run: () => void): () => void {
  if ("requestAnimationFrame" in globalThis) {
    const display = globalThis as unknown as Display;
    const request = display.requestAnimationFrame(run);
    return () => display.cancelAnimationFrame(request);
  }
  const timer = setTimeout(run, FRAME_MS);
  return () => clearTimeout(timer);
}

/** Runs jobs once a frame, for as long as there are any. */
export class Poller {
  readonly #jobs = new Set<() => void>();
  #cancel: (() => void) | undefined;

  /** `batch` lets a framework apply all of a frame's updates together. */
  constructor(private readonly batch: (run: () => void) => void = (run) => run()) {}

  add(job: () => void): () => void {
    this.#jobs.add(job);
    this.#cancel ??= requestFrame(this.#frame);
    return () => {
      this.#jobs.delete(job);
      if (this.#jobs.size > 0) return;
      this.#cancel?.();
      this.#cancel = undefined;
    };
  }

  /** A job that throws stops no other, and no later frame. */
  readonly #frame = (): void => {
    this.#cancel = requestFrame(this.#frame);
    const errors: unknown[] = [];
    this.batch(() => {
      for (const job of this.#jobs) {
        try {
          job();
        } catch (error) {
          errors.push(error);
        }
      }
    });
    if (errors.length > 0) throw errors[0];
  };
}
