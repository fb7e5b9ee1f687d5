// A table's memory on another thread. `src/bindings/loans.rs` keeps the list.
import { addon, natively } from "./addon.js";
import { mirrorOf, type Store } from "./store.js";

/** A number that stands for the table's present memory in the whole process. */
export const lend = (store: Store, table: number): number =>
  natively(() => mirrorOf(store).native.lendTable(table));

const borrowed = new Set<WeakRef<ArrayBuffer>>();
const collected = new FinalizationRegistry<WeakRef<ArrayBuffer>>((it) => borrowed.delete(it));

/** The memory stays valid for as long as the buffer does, whatever becomes of its world. */
export function borrow(loan: number): ArrayBuffer {
  const buffer = natively(() => addon.borrowTable(loan));
  const reference = new WeakRef(buffer);
  borrowed.add(reference);
  collected.register(buffer, reference);
  return buffer;
}

/** For a thread that is about to end, whose buffers would otherwise keep their memory for good. */
export function returnAll(): void {
  for (const reference of borrowed) {
    const buffer = reference.deref();
    if (buffer?.byteLength) natively(() => addon.returnTable(buffer));
  }
}
