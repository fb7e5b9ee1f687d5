import type { Entity } from "../schema/entity.js";
import type { Packed } from "../schema/info.js";
import { layout } from "./addon.js";
import type { Mirror } from "./mirror.js";

const { headWords, maxSlots, opBits, wordEager, wordJournalLength } = layout;
const FIRST_WORDS = 1024;
/** A journal of this size is still in the processor's cache when it is drained. */
const FULL_WORDS = 16 * 1024;

/** Writes structural changes for the store to apply when something is about to observe them. */
export class Journal {
  #words: Int32Array = new Int32Array(0);

  constructor(private readonly mirror: Mirror) {}

  /** If the store may refuse the change, it is applied at once and the refusal is thrown here. */
  write(op: number, entity: Entity, bundles: readonly Packed[]): void {
    const { mirror } = this;
    let length = headWords;
    for (let i = 0; i < bundles.length; i++) length += bundles[i].words.length;
    if (mirror.header[wordJournalLength] + length > this.#words.length) this.#makeRoom(length);
    const { header } = mirror;
    const eager = header[wordEager] !== 0;
    if (eager) mirror.sync();

    const out = this.#words;
    let at = header[wordJournalLength];
    const index = entity & (maxSlots - 1);
    out[at++] = (length << opBits) | op;
    out[at++] = index;
    out[at++] = (entity - index) / maxSlots;
    for (let i = 0; i < bundles.length; i++) {
      const { words } = bundles[i];
      for (let word = 0; word < words.length; word++) out[at++] = words[word];
    }
    header[wordJournalLength] = at;
    mirror.touch();
    if (eager) mirror.sync();
  }

  #makeRoom(length: number): void {
    this.mirror.sync();
    const size = this.#words.length;
    if (size >= FULL_WORDS && size >= length) return;
    const grown = Math.max(FIRST_WORDS, size * 4, length);
    this.#words = new Int32Array(this.mirror.change((native) => native.resizeJournal(grown)));
  }
}
