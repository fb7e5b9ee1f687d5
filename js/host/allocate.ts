// Typed arrays whose length follows the user's data. A refused one is `OUT_OF_MEMORY`.
import { EcsError } from "../schema/errors/index.js";
import { addon, layout } from "./addon.js";

interface ArrayKind<T> {
  new (length: number): T;
  readonly BYTES_PER_ELEMENT: number;
}

export function allocate<T>(Kind: ArrayKind<T>, length: number): T {
  const bytes = length * Kind.BYTES_PER_ELEMENT;
  let cause: unknown;
  try {
    // Smaller arrays fit in the memory that native growth leaves free.
    if (bytes < layout.largeBytes || addon.canAllocate(bytes)) return new Kind(length);
  } catch (thrown) {
    cause = thrown;
  }
  throw new EcsError("OUT_OF_MEMORY", `the system refused ${bytes} bytes of memory`, { cause });
}

export function copyAs<T extends { set(values: ArrayLike<number>): void }>(
  Kind: ArrayKind<T>,
  values: ArrayLike<number>,
): T {
  const copy = allocate(Kind, values.length);
  copy.set(values);
  return copy;
}
