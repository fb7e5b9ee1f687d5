// A table's memory on another thread. `src/bindings/loans.rs` keeps the list.
import { addon } from "./addon.js";

const borrowed = new Set<WeakRef<ArrayBuffer>>();
const collected = new FinalizationRegistry<WeakRef<ArrayBuffer>>((it) => borrowed.delete(it));

/** The memory stays valid for as long as the buffer does, whatever becomes of its world. */
export function borrow(loan: number): ArrayBuffer {
  const buffer = addon.borrowTable(loan);
  const reference = new WeakRef(buffer);
  borrowed.add(reference);
  collected.register(buffer, reference);
  return buffer;
}

/** For a thread that is about to end, whose buffers would otherwise keep their memory for good. */
export function returnAll(): void {
  for (const reference of borrowed) {
    const buffer = reference.deref();
    if (buffer?.byteLength) addon.returnTable(buffer);
  }
}
