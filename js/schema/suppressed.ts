type Suppressing = Error & { suppressed?: Error[] };

/**
 * One call can throw only one error. Gives the first, which lists the next in `suppressed`, followed
 * by those that the next had listed.
 */
export function suppressing(first: Error | undefined, next: Error): Error {
  if (first === undefined || first === next) return next;
  const [host, guest]: Suppressing[] = [first, next];
  host.suppressed ??= [];
  for (const error of [next, ...(guest.suppressed ?? [])]) host.suppressed.push(error);
  delete guest.suppressed;
  return first;
}
