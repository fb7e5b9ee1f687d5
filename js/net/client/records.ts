// Reads a packet's records into new versions, and changes nothing that can be seen.
// `src/replication/peer/assembly.rs` writes them.
import { INDEXES } from "../../schema/entity.js";
import { Bits, unzigzagWord } from "./bits.js";
import type { Header } from "./connection.js";
import type { Update } from "./history.js";
import { damaged, type Input } from "./input.js";
import type { Layout } from "./layouts.js";
import type { Present } from "./present.js";
import { RecordValues } from "./record-values.js";
import type { CellChanges } from "./tilemaps.js";
import {
  END,
  GENERATION,
  JUMPS,
  LAYOUT,
  NONE,
  PREVIOUS,
  SEQUENCE,
  SINGLETONS,
  SLOT,
  START,
  TICK,
  type Version,
  type Versions,
} from "./versions.js";

const [USUAL, , WHOLE, LEFT, DESPAWNED, RESHAPED] = [0, 1, 2, 3, 4, 5];
const MAX_GENERATION = 2 ** 28 - 1;
/** The order of the code for the slots that a name passes over. */
const GAP_ORDER = 3;
const NO_VERSIONS = new Int32Array(0);

/** What comes before a packet's records. */
export interface Preamble {
  readonly header: Header;
  /** The packet builds on nothing, and whatever it does not name is gone. */
  readonly isFresh: boolean;
  readonly layouts: readonly Layout[];
  readonly cellChanges: CellChanges;
}

class Records {
  readonly emptied: Version[] = [];
  readonly despawned = new Set<number>();
  readonly filled: Int32Array;
  filledCount = 0;
  readonly #versions: Versions;
  readonly #bits: Bits;
  readonly #values: RecordValues;
  readonly #count: number;
  /** The versions of the base packet, and how many of them lie before the next record. */
  readonly #listed: Int32Array;
  #passed = 0;
  /** On the wire, where the blocks of tilemaps lie between the singletons and the entities. */
  #nextSlot = 0;
  /** What the next whole record's is likely to be. */
  #generation = 1;
  /** These are cut to 32 bits. */
  readonly #sequence: number;
  readonly #tick: number;
  readonly #lastTick: number;

  constructor(
    private readonly input: Input,
    private readonly present: Present,
    private readonly preamble: Preamble,
  ) {
    const { sequence, tick, base, order } = preamble.header;
    this.#count = input.varint();
    this.#bits = new Bits(input, input.varint());
    if (this.#count > this.#bits.length) throw damaged("ends too early");
    const hasBase = base !== undefined && !preamble.isFresh;
    const listed = hasBase ? present.history.filledIn(base) : NO_VERSIONS;
    if (listed === undefined) throw damaged("builds on a packet that this replica lacks");
    this.filled = new Int32Array(this.#count);
    this.#listed = listed;
    this.#versions = present.versions;
    this.#values = new RecordValues(present.versions, this.#bits, input, order);
    this.#sequence = sequence | 0;
    this.#tick = tick | 0;
    this.#lastTick = Math.min(tick, present.tick) | 0;
  }

  read(): void {
    const bits = this.#bits;
    for (let left = this.#count; left > 0; left--) {
      if (bits.flag()) this.#readUsual(this.#nextListed());
      else this.#readNamed();
      bits.checkWithin();
    }
    if (!bits.isFinished || this.input.left > 0) throw damaged("goes on after its last record");
    if (this.preamble.isFresh) this.#emptyTheRest();
  }

  #nextListed(): Version {
    if (this.#passed >= this.#listed.length) throw damaged("has a record without a place");
    const version = this.#listed[this.#passed++];
    this.#nextSlot = this.#wireSlotOf(version) + 1;
    return version;
  }

  #wireSlotOf(version: Version): number {
    const slot = this.#versions.cells[version + SLOT];
    return slot === SINGLETONS ? slot : slot + this.preamble.cellChanges.blocks;
  }

  #readNamed(): void {
    const bits = this.#bits;
    const listed = this.#listed;
    const { cellChanges, header } = this.preamble;
    let base = NONE;
    if (bits.flag()) {
      this.#passed += bits.upTo(listed.length, 0, "a place");
      base = this.#nextListed();
    } else {
      this.#nextSlot += bits.upTo(INDEXES + cellChanges.blocks, GAP_ORDER, "a gap") + 1;
      while (
        this.#passed < listed.length &&
        this.#wireSlotOf(listed[this.#passed]) < this.#nextSlot
      )
        this.#passed++;
    }
    const wireSlot = this.#nextSlot - 1;
    const kind = bits.upTo(RESHAPED, 0, "a kind of record");
    const isBlock = wireSlot !== SINGLETONS && wireSlot <= cellChanges.blocks;
    const slot = wireSlot === SINGLETONS ? wireSlot : wireSlot - cellChanges.blocks;
    if (slot > INDEXES || (isBlock && kind !== WHOLE))
      throw damaged("has a record without a place");

    if (isBlock) cellChanges.read(wireSlot - 1, this.input);
    else if (kind === LEFT || kind === DESPAWNED) this.#empty(slot, kind === DESPAWNED);
    else if (kind === WHOLE) this.#readForms(slot, kind, NONE);
    else {
      if (base === NONE) base = this.#baseline(slot, header.stream === undefined);
      if (kind === USUAL) this.#readUsual(base);
      else this.#readForms(slot, kind, base);
    }
  }

  #baseline(slot: number, isNewest: boolean): Version {
    const versions = this.#versions;
    let base = this.preamble.isFresh ? NONE : this.present.at(slot);
    if (!isNewest) {
      const sequence = (this.#sequence - this.#bits.number(1) - 1) | 0;
      while (base !== NONE && versions.cells[base + SEQUENCE] !== sequence)
        base = versions.previousOf(base);
    }
    if (versions.handleOf(base) === 0) throw damaged("changes an entity that this replica lacks");
    return base;
  }

  #readUsual(base: Version): void {
    const versions = this.#versions;
    const layout = versions.layouts[versions.cells[base + LAYOUT]];
    const lag = this.preamble.header.isLagging ? this.#bits.number(0) : -1;
    const version = this.#make(versions.cells[base + SLOT], layout, lag);
    const { cells } = versions;
    this.filled[this.filledCount++] = version;
    cells[version + GENERATION] = cells[base + GENERATION];
    cells[version + JUMPS] = cells[base + JUMPS];
    this.#values.readUsual(version, base, layout.words);
  }

  #readForms(slot: number, kind: number, base: Version): void {
    const bits = this.#bits;
    const versions = this.#versions;
    const { header, layouts } = this.preamble;
    const lag = header.isLagging ? bits.number(0) : -1;
    const generation = kind === WHOLE ? this.#readGeneration() : versions.cells[base + GENERATION];
    const isNamed = kind === WHOLE || kind === RESHAPED;
    const layout = isNamed
      ? layouts[bits.upTo(layouts.length - 1, 0, "a shape")]
      : versions.layoutOf(base);
    if (slot === SINGLETONS ? layout.hasCarried : layout.hasSingletons)
      throw damaged("mixes up singletons and entities");
    const version = this.#make(slot, layout, lag);
    const { cells } = versions;
    this.filled[this.filledCount++] = version;
    cells[version + GENERATION] = generation;
    cells[version + JUMPS] = cells[base + JUMPS] + bits.number(0);
    this.#values.readForms(version, base, layout);
  }

  #readGeneration(): number {
    const generation = this.#generation + unzigzagWord(this.#bits.number(0));
    if (generation < 1 || generation > MAX_GENERATION)
      throw damaged(`has ${generation} as a generation`);
    if (!this.preamble.header.isLagging) this.#generation = generation;
    return generation;
  }

  /**
   * Above 0, `lag` is one more than the ticks for which the previous version has been untrue. At 0
   * that has been so since it came, and below, since the last packet.
   */
  #make(slot: number, layout: Layout, lag: number): Version {
    const version = this.#versions.make(layout);
    const { cells } = this.#versions;
    const previous = this.present.at(slot);
    const tick = this.#tick;
    let start = this.#lastTick;
    if (lag >= 0) {
      const age = Math.max(0, (tick - cells[previous + END]) | 0);
      start = tick - (lag === 0 ? age : Math.min(age, lag - 1));
    }
    cells[version + SLOT] = slot;
    cells[version + PREVIOUS] = previous;
    cells[version + SEQUENCE] = this.#sequence;
    cells[version + TICK] = tick;
    cells[version + START] = start;
    cells[version + END] = tick;
    return version;
  }

  #empty(slot: number, hasDied: boolean): void {
    const versions = this.#versions;
    if (versions.handleOf(this.present.at(slot)) === 0) return;
    const version = this.#make(slot, versions.layouts[0], -1);
    versions.cells[version + GENERATION] = 0;
    this.emptied.push(version);
    if (hasDied) this.despawned.add(slot);
  }

  #emptyTheRest(): void {
    const old = this.present.slots();
    if (old.length === 0) return;
    const made = [...this.filled.subarray(0, this.filledCount), ...this.emptied];
    const named = new Set(made.map((it) => this.#versions.slotOf(it)));
    for (const slot of old) if (!named.has(slot)) this.#empty(slot, false);
  }
}

export function readRecords(input: Input, present: Present, preamble: Preamble): Update {
  const records = new Records(input, present, preamble);
  const { header, isFresh } = preamble;
  const { tick, sequence } = header;
  const { emptied, despawned } = records;
  const filled = () => records.filled.subarray(0, records.filledCount);
  try {
    records.read();
  } catch (thrown) {
    for (const version of [...filled(), ...emptied]) present.versions.free(version);
    throw thrown;
  }
  const isReliable = header.stream === undefined;
  return { tick, sequence, filled: filled(), emptied, despawned, isFresh, isReliable };
}
