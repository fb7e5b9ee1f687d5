// Buffered changes in the journal's words, which `src/store/buffered.rs` applies in one call.
import { layout } from "../host/addon.js";
import { allocateExchange } from "../host/allocate.js";
import type { Entity } from "../schema/entity.js";
import { type ComponentInfo, Packed, packedOf } from "../schema/info.js";
import type { ChangeQueue } from "./change-queue.js";
import type { Components } from "./components.js";
import type { RecordWriter } from "./journal.js";
import type { Mode } from "./mode.js";

const { headWords, maxSlots, opBits, opRepeat } = layout;
const INDEX_MASK = maxSlots - 1;
const PER_GENERATION = 1 / maxSlots;
const OP_MASK = (1 << opBits) - 1;
/** A longer record joins the queue. */
const ROOM = 256;
/** A larger array is dropped after an iteration that hardly used it. */
const KEPT_WORDS = 1 << 16;
const NONE = new Int32Array(0);

/** The changes of an iteration, for as long as nothing observes them or asks about them. */
export class Records implements RecordWriter {
  /** Whether the next change may go here. Otherwise it joins the queue. */
  isOpen = false;
  words: Int32Array = NONE;
  length = 0;
  count = 0;
  /** The last record's operation and only bundle. */
  #op = -1;
  #bundle: unknown;

  constructor(
    private readonly components: Components,
    private readonly mode: Mode,
  ) {}

  canRepeat(op: number, bundle: unknown): boolean {
    const isLast = bundle === this.#bundle && op === this.#op;
    return isLast && this.length + 2 <= this.words.length && !this.mode.refusesWrites;
  }

  repeat(entity: Entity): void {
    const { words, length } = this;
    words[length] = (entity << opBits) | opRepeat;
    words[length + 1] = entity * PER_GENERATION;
    this.length = length + 2;
    this.count++;
  }

  begin(): number {
    if (!this.isOpen || this.mode.refusesWrites) return -1;
    if (this.length + ROOM > this.words.length) this.#grow();
    return this.length + headWords;
  }

  put(at: number, bundle: unknown): number {
    const end = packedOf(bundle).writeTo(this.words, at, this.components.isPlain);
    return end - this.length > ROOM ? -1 : end;
  }

  end(op: number, entity: Entity, at: number, only: unknown): void {
    const { words, length } = this;
    words[length] = ((at - length) << opBits) | op;
    words[length + 1] = entity & INDEX_MASK;
    words[length + 2] = entity * PER_GENERATION;
    this.length = at;
    this.count++;
    this.#op = only === undefined ? -1 : op;
    this.#bundle = only;
  }

  /** Takes no more changes, and lets the queue have those so far. */
  spill(queue: ChangeQueue): void {
    const { words, length } = this;
    this.close();
    let [op, bundles] = [0, [] as Packed[]];
    for (let at = 0; at < length; ) {
      const head = words[at];
      if ((head & OP_MASK) === opRepeat) {
        queue.push(op, (words[at + 1] * maxSlots + (head >>> opBits)) as Entity, bundles);
        at += 2;
        continue;
      }
      const end = at + (head >>> opBits);
      [op, bundles] = [head & OP_MASK, this.#bundlesIn(words, at + headWords, end)];
      queue.push(op, (words[at + 2] * maxSlots + words[at + 1]) as Entity, bundles);
      at = end;
    }
  }

  /** Forgets all. The words stay as they are until the next iteration. */
  close(): void {
    if (this.words.length > KEPT_WORDS && this.length > 0 && this.length < this.words.length / 8)
      this.words = NONE;
    this.isOpen = false;
    this.length = this.count = 0;
    this.#op = -1;
    this.#bundle = undefined;
  }

  #bundlesIn(all: Int32Array, start: number, end: number): Packed[] {
    const [infos, words] = [[] as ComponentInfo[], [] as number[]];
    let owner: ComponentInfo | undefined;
    for (let at = start; at < end; at++) {
      const field = owner?.fields[all[at] - owner.id - 1];
      if (field !== undefined) at += Math.ceil(field.codec.width / Int32Array.BYTES_PER_ELEMENT);
      else owner = this.components.infoWithId(all[at]);
      if (owner !== undefined && !infos.includes(owner)) infos.push(owner);
    }
    for (let at = start; at < end; at++) words.push(all[at]);
    return start === end ? [] : [new Packed(infos, words)];
  }

  #grow(): void {
    const grown = allocateExchange(Int32Array, 2 * (this.length + ROOM));
    grown.set(this.words);
    this.words = grown;
  }
}
