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

/** Takes the changes that need nothing but a record. Until `end`, nothing has happened. */
export interface RecordWriter {
  /** Whether the last record is this change to another entity, with room after it for `repeat`. */
  canRepeat(op: number, bundle: unknown): boolean;
  repeat(entity: Entity): void;
  /** These two give where the next bundle goes, or -1 if there is more to do. */
  begin(): number;
  put(at: number, bundle: unknown): number;
  /** `only` is the record's bundle, or `NO_BUNDLE`, unless it has several. */
  end(op: number, entity: Entity, at: number, only: unknown): void;
}

/** Writes structural changes for the store to apply when something is about to observe them. */
export class Journal implements RecordWriter {
  #words: Int32Array = new Int32Array(0);
  /** The last record's operation and only bundle, if `end` closed it, and where it ends. */
  #op = -1;
  #bundle: unknown;
  #end = -1;

  constructor(
    private readonly mirror: Mirror,
    private readonly components: Components,
    private readonly mode: Mode,
  ) {}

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

  /** For bundles that take no more than a record. It does nothing, and returns false, if there is more to do. */
  tryAppend(op: number, entity: Entity, bundles: readonly Packed[]): boolean {
    const only = bundles.length === 0 ? NO_BUNDLE : bundles.length === 1 ? bundles[0] : undefined;
    if (only !== undefined && this.canRepeat(op, only)) {
      this.repeat(entity);
      return true;
    }
    let at = this.begin();
    for (let i = 0; i < bundles.length && at >= 0; i++) at = this.put(at, bundles[i]);
    if (at >= 0) this.end(op, entity, at, only);
    return at >= 0;
  }

  begin(): number {
    const { mirror } = this;
    const at = mirror.journalLength + headWords;
    return at > this.#words.length || mirror.eager || this.mode.refusesWrites ? -1 : at;
  }

  put(at: number, bundle: unknown): number {
    return packedOf(bundle).writeTo(this.#words, at, this.components.isPlain);
  }

  end(op: number, entity: Entity, at: number, only: unknown): void {
    const { mirror } = this;
    const out = this.#words;
    const start = mirror.journalLength;
    out[start] = ((at - start) << opBits) | op;
    out[start + 1] = entity & INDEX_MASK;
    out[start + 2] = entity * PER_GENERATION;
    this.#op = only === undefined ? -1 : op;
    this.#bundle = only;
    this.#end = mirror.journalLength = at;
    if (!mirror.pending) mirror.touch();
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
    this.end(op, entity, at, undefined);
    if (mirror.eager) mirror.sync();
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
