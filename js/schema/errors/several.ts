import type { EcsError } from "./error.js";
/** Calls `action` for each item, whatever it throws for others, and then throws the first error. */
export function tryEach<T>(items: Iterable<T>, action: (item: T) => void): void {
  const errors = [];
  for (const item of items) {
    try {
      action(item);
    } catch (thrown) {
      errors.push(thrown);
    }
  }
  if (errors.length > 0) throw errors[0];
}

/** One error for each entity or command would fill memory and logs. */
const MAX_SUPPRESSED = 1000;

/**
 * One call can throw only one error. Gives the first, which lists the next in `suppressed`, followed
 * by those that the next had listed.
 */
export function suppressing(first: Error | undefined, next: Error): Error {
  if (first === undefined || first === next) return next;
  const [host, guest] = [first, next] as EcsError[];
  host.suppressed ??= [];
  const capacity = MAX_SUPPRESSED - host.suppressed.length;
  host.suppressed.push(...[next, ...(guest.suppressed ?? [])].slice(0, capacity));
  delete guest.suppressed;
  return first;
}
