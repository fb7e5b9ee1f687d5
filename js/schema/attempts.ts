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
