export const LATE = Symbol("late");

/** The work goes on if it is late, and a later rejection is ignored. */
export async function within<T>(seconds: number, work: T): Promise<Awaited<T> | typeof LATE> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<typeof LATE>((resolve) => {
    timer = setTimeout(resolve, Math.max(0, seconds * 1000), LATE);
  });
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}

export const sleep = (seconds: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** Returns a function that gives the seconds that are left. */
export function countdown(seconds: number): () => number {
  const end = performance.now() + seconds * 1000;
  return () => (end - performance.now()) / 1000;
}

export async function until(seconds: number, isDone: () => boolean): Promise<void> {
  for (const left = countdown(seconds); !isDone() && left() > 0; ) await sleep(0.005);
}
