// Typed arrays whose length follows the user's data. A refused one is `OUT_OF_MEMORY`.
import { EcsError } from "../schema/errors/index.js";
import { engine, layout } from "./addon.js";
import type { ArrayKind } from "./engine.js";

type Sized<T> = Pick<ArrayKind<T>, "BYTES_PER_ELEMENT"> & (new (length: number) => T);

function guarded<T, Kind extends Sized<T>>(
  make: (Kind: Kind, length: number) => T,
  Kind: Kind,
  length: number,
): T {
  const bytes = length * Kind.BYTES_PER_ELEMENT;
  let cause: unknown;
  try {
    // Smaller arrays fit in the memory that native growth leaves free.
    if (bytes < layout.largeBytes || engine.canAllocate(bytes)) return make(Kind, length);
  } catch (thrown) {
    cause = thrown;
  }
  throw new EcsError("OUT_OF_MEMORY", `the system refused ${bytes} bytes of memory`, { cause });
}

const ordinary = <T>(Kind: Sized<T>, length: number) => new Kind(length);

export const allocate = <T>(Kind: Sized<T>, length: number): T =>
  guarded(ordinary<T>, Kind, length);

/** For an array that is kept, and given to the core again and again. No user may get it. */
export const allocateExchange = <T>(Kind: ArrayKind<T>, length: number): T =>
  guarded(engine.exchangeArray<T>, Kind, length);

export function copyAs<T extends { set(values: ArrayLike<number>): void }>(
  Kind: Sized<T>,
  values: ArrayLike<number>,
): T {
  const copy = allocate(Kind, values.length);
  copy.set(values);
  return copy;
}
