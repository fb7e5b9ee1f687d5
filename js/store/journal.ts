import { layout } from "../host/addon.js";
import { arrayIn } from "../host/memory.js";
import type { Entity } from "../schema/entity.js";
import { type Packed, packedOf } from "../schema/info.js";
import type { Components } from "./components.js";
import type { Mirror } from "./mirror.js";
import type { Mode } from "./mode.js";

const { headWords, maxSlots, opBits, opRepeat } = layout;
const INDEX_MASK = maxSlots - 1;
const PER_GENERATION = 1 / maxSlots;
const FIRST_WORDS = 1024;
/** A journal of this size is still in the processor's cache when it is drained. */
const FULL_WORDS = 16 * 1024;

/** What `canRepeat` is asked about for a change without bundles. */
export const NO_BUNDLE = {};

/** Writes structural changes for the store to apply when something is about to observe them. */
export class Journal {
  #words: Int32Array = new Int32Array(0);
  /** The last record's operation and only bundle, if `tryWrite` wrote it, and where it ends. */
  #op = -1;
  #bundle: unknown;
  #end = -1;

  constructor(
    private readonly mirror: Mirror,
    private readonly components: Components,
    private readonly mode: Mode,
  ) {}

  /** Whether the last record is this change to another entity, with room after it for `repeat`. */
  canRepeat(op: number, bundle: unknown): boolean {
    const end = this.#end;
    const isLast = bundle === this.#bundle && op === this.#op && end === this.mirror.journalLength;
    return isLast && end + 2 <= this.#words.length;
  }

  repeat(entity: Entity): void {
    const end = this.#end;
    this.#words[end] = (entity << opBits) | opRepeat;
    this.#words[end + 1] = entity * PER_GENERATION;
    this.#end = this.mirror.journalLength = end + 2;
  }

  /** As `tryWrite`, in two words where it can. */
  tryAppend(op: number, entity: Entity, bundles: readonly Packed[]): boolean {
    const bundle = bundles.length === 0 ? NO_BUNDLE : bundles[0];
    if (bundles.length > 1 || !this.canRepeat(op, bundle))
      return this.tryWrite(op, entity, bundles);
    this.repeat(entity);
    return true;
  }

  /** The common case in one pass. It does nothing, and returns false, if there is more to do. */
  tryWrite(op: number, entity: Entity, bundles: readonly unknown[]): boolean {
    const out = this.#words;
    let at = this.mirror.journalLength + headWords;
    for (let i = 0; i < bundles.length; i++) {
      const { components, words } = packedOf(bundles[i]);
      if (at + words.length > out.length || !this.components.arePlain(components)) return false;
      for (let word = 0; word < words.length; word++) out[at++] = words[word];
    }
    if (at > out.length || this.mirror.eager || this.mode.refusesWrites) return false;
    this.#close(op, entity, at);
    if (bundles.length > 1) return true;
    this.#op = op;
    this.#bundle = bundles.length === 0 ? NO_BUNDLE : bundles[0];
    this.#end = at;
    return true;
  }

  /** If the store may refuse the change, it is applied at once and the refusal is thrown here. */
  write(op: number, entity: Entity, bundles: readonly Packed[]): void {
    const { mirror } = this;
    let length = headWords;
    for (let i = 0; i < bundles.length; i++) length += bundles[i].words.length;
    if (mirror.journalLength + length > this.#words.length) this.#ensureCapacity(length);
    if (mirror.eager) mirror.sync();
    const out = this.#words;
    let at = mirror.journalLength + headWords;
    for (let i = 0; i < bundles.length; i++) {
      const { words } = bundles[i];
      for (let word = 0; word < words.length; word++) out[at++] = words[word];
    }
    this.#close(op, entity, at);
    if (mirror.eager) mirror.sync();
  }

  #close(op: number, entity: Entity, end: number): void {
    const { mirror } = this;
    const out = this.#words;
    const start = mirror.journalLength;
    out[start] = ((end - start) << opBits) | op;
    out[start + 1] = entity & INDEX_MASK;
    out[start + 2] = entity * PER_GENERATION;
    this.#end = -1;
    mirror.journalLength = end;
    mirror.touch();
  }

  #ensureCapacity(length: number): void {
    const size = this.#words.length;
    this.mirror.sync();
    if (length <= size && size >= FULL_WORDS) return;
    const grown = Math.max(FIRST_WORDS, size * 4, length);
    const region = this.mirror.change(() => this.mirror.memory.journal(grown));
    this.#words = arrayIn(region, Int32Array);
  }
}
