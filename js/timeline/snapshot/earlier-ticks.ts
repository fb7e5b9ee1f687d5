// The history in a snapshot: the ticks that lead up to it, each as a patch of the one before.
import { addon } from "../../host/addon.js";
import { damaged, NO_BYTES, newBytes, type Opened, open, written } from "./bytes.js";

/** `each` appends the snapshots, oldest first. */
export function patchesOf(each: (append: (snapshot: Uint8Array) => void) => void): Uint8Array {
  const chain = new addon.SnapshotChain();
  try {
    each((snapshot) => chain.append(snapshot));
    return written((out) => chain.writePatches(out));
  } finally {
    chain.dispose();
  }
}

/** Oldest first. Each is valid until `visit` returns. */
export function eachEarlierTick(
  { bytes, contents }: Opened,
  visit: (opened: Opened) => void,
): void {
  const { past, hasPatches, tick } = contents;
  if (past.length === 0) return;
  const chain = new addon.SnapshotChain();
  let scratch: Uint8Array = NO_BYTES;
  const patched = (patch: Uint8Array) => {
    chain.advance(patch);
    const length = chain.writeLast(scratch);
    if (length > scratch.length) {
      scratch = newBytes(length);
      chain.writeLast(scratch);
    }
    return scratch.subarray(0, length);
  };
  try {
    past.forEach(([start, end], at) => {
      const stored = bytes.subarray(start, end);
      const opened = open(hasPatches ? patched(stored) : stored);
      if (opened.contents.past.length > 0 || opened.contents.tick !== tick - past.length + 1 + at)
        throw damaged("a history that does not lead up to it");
      visit(opened);
    });
  } finally {
    chain.dispose();
  }
}
