import type { Entity } from "../schema/entity.js";
import { packedOf } from "../schema/info.js";
import { layout } from "./addon.js";
import type { Components } from "./components.js";
import type { Mirror } from "./mirror.js";

const { headWords, maxSlots, opBits } = layout;
const INDEX_MASK = maxSlots - 1;
const PER_GENERATION = 1 / maxSlots;
const FIRST_WORDS = 1024;
/** A journal of this size is still in the processor's cache when it is drained. */
const FULL_WORDS = 16 * 1024;

/** Writes structural changes for the store to apply when something is about to observe them. */
export class Journal {
  #words: Int32Array = new Int32Array(0);

  constructor(
    private readonly mirror: Mirror,
    private readonly components: Components,
  ) {}

  /** If the store may refuse the change, it is applied at once and the refusal is thrown here. */
  write(op: number, entity: Entity, bundles: readonly unknown[]): void {
    const { mirror } = this;
    const out = this.#words;
    const start = mirror.journalLength;
    let at = start + headWords;
    for (let i = 0; i < bundles.length; i++) {
      const { components, words } = packedOf(bundles[i]);
      if (at + words.length > out.length || !this.components.areKnown(components)) {
        this.#writeSlowly(op, entity, bundles);
        return;
      }
      for (let word = 0; word < words.length; word++) out[at++] = words[word];
    }
    if (at > out.length || (mirror.eager && start > 0)) {
      this.#writeSlowly(op, entity, bundles);
      return;
    }
    out[start] = ((at - start) << opBits) | op;
    out[start + 1] = entity & INDEX_MASK;
    out[start + 2] = entity * PER_GENERATION;
    mirror.journalLength = at;
    mirror.touch();
    if (mirror.eager) mirror.sync();
  }

  /** Meets new components and empties the journal, then writes. */
  #writeSlowly(op: number, entity: Entity, bundles: readonly unknown[]): void {
    const packed = this.components.resolve(bundles);
    const length = packed.reduce((sum, { words }) => sum + words.length, headWords);
    const size = this.#words.length;
    const isFull = this.mirror.journalLength + length > size;
    this.mirror.sync();
    if (length > size || (isFull && size < FULL_WORDS)) {
      const grown = Math.max(FIRST_WORDS, size * 4, length);
      this.#words = new Int32Array(this.mirror.change((native) => native.resizeJournal(grown)));
    }
    this.write(op, entity, packed);
  }
}
