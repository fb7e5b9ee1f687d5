import { natively } from "../native/addon.js";
import { holders } from "../native/bulk.js";
import type { Storage } from "../native/storage.js";
import type { ComponentInfo } from "../schema/info.js";
import { damaged, joined } from "./bytes.js";
import { conform } from "./conform.js";
import { definitionNamed } from "./definitions.js";
import type { Names } from "./names.js";
import { loadObjects, loadUnseen } from "./object-text.js";
import { type Opened, open } from "./open.js";
import { keyOf, readerKey } from "./readers.js";
import type { Saver, Simulation } from "./saver.js";

/** Puts a snapshot of its own definitions into a store, and leaves objects to the caller. */
export function restoreStore({ comparison, mirror }: Storage, bytes: Uint8Array): void {
  // The store forgets these with the rest, but only if the restore succeeds.
  comparison.handOver();
  mirror.change((native) => native.restore(bytes));
  mirror.restores++;
}

/** The earlier ticks in a snapshot, each as this world would have written it. */
function pastOf(storage: Storage, whole: Opened, fit: (opened: Opened) => Opened): Uint8Array[] {
  const { past, tick } = whole.contents;
  return past.map(([start, end], at) => {
    const opened = open(whole.bytes.subarray(start, end));
    if (opened.contents.past.length > 0 || opened.contents.tick !== tick - past.length + 1 + at)
      throw damaged("a history that does not lead up to it");
    const fitted = fit(opened);
    natively(() => storage.mirror.native.tryRestore(fitted.bytes));
    return joined([fitted.bytes]);
  });
}

/** Replaces a world's state, or throws and changes nothing. Returns the snapshot's history. */
export function restore(
  { storage, schedule, random }: Simulation,
  saver: Saver,
  given: Uint8Array,
  names: Names,
): Uint8Array[] {
  const whole = open(given);
  const readers = new Map(saver.nameReaders().map((reader) => [keyOf(reader), reader]));
  const readerKeys = new Set(readers.keys());
  const fit = (opened: Opened) => conform(storage, opened, names, readerKeys);
  const { bytes, contents } = fit(whole);
  const past = pastOf(storage, whole, fit);

  const infos = contents.definitions.map(
    ({ name }) => definitionNamed(storage, name) as ComponentInfo,
  );
  const instances = new Map(
    infos.map((info, at) => [info, loadObjects(info, contents.definitions[at].objects)]),
  );
  const unseen = contents.readers.flatMap(({ system, definition, interest, ordinal, ...saved }) => {
    const info = infos[definition];
    const own = readers.get(readerKey(system, info.name, interest, ordinal))?.unseen;
    return own ? { own, loaded: loadUnseen(info, saved.objects, saved.losers) } : [];
  });

  restoreStore(storage, bytes);
  for (const { info, objects } of storage.components.withObjects) {
    const loaded = instances.get(info) ?? [];
    objects?.replaceAll(loaded.length > 0 ? holders(storage, info) : [], loaded);
  }
  for (const { own, loaded } of unseen) for (const entry of loaded) own.set(...entry);
  schedule.tick = contents.tick;
  schedule.roster.restoreStartup(new Map(contents.startup), contents.tick, names.isRollback);
  random.seed = contents.seed;
  random.resume(contents.tick, contents.draws);
  return past;
}
