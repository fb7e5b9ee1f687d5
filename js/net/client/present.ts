// A replica's state, with the versions of its recent ticks.
//
// A replica's versions never change. They lie in one `Int32Array`. A packet is decoded into new
// ones, which are linked in only when all of it has been read. That makes `apply` atomic, lets
// observers compare before with after, and leaves the baselines and the history that interpolation
// needs. A change log lists the slots whose entity or parts have changed: a query patches its list
// from it, and a query of the past patches the present's.
import type { Blender } from "../../model/blend.js";
import { ChangeLog } from "./change-log.js";
import type { Definitions } from "./definitions.js";
import type { Raw } from "./fields.js";
import { PacketHistory, type Update } from "./history.js";
import type { Pairs } from "./layouts.js";
import { Scene } from "./scene.js";
import {
  BLOBS,
  GENERATION,
  LAYOUT,
  NONE,
  PREVIOUS,
  SINGLETONS,
  SLOT,
  type Version,
  Versions,
} from "./versions.js";

const PAGE_BITS = 10;
const PAGE_MASK = 2 ** PAGE_BITS - 1;
const NO_PAGE = new Int32Array(2 ** PAGE_BITS);

function eachReference(versions: Versions, version: Version, visit: (target: number) => void) {
  const inRaw = (raw: Raw): void => {
    if (typeof raw !== "number") for (const element of raw as Raw[]) inRaw(element);
    else if (raw !== 0) visit(raw);
  };
  const blobs = versions.blobsOf(version);
  if (blobs.length === 0) return;
  for (const { form, fields, places, firstBlob } of versions.layoutOf(version).parts) {
    const pairs = form.isRelation ? (blobs[firstBlob] as Pairs) : undefined;
    for (const target of pairs?.keys() ?? []) visit(target);
    fields.forEach((field, at) => {
      if (!field?.type.isReference) return;
      if (pairs === undefined) inRaw(blobs[places[at]] as Raw);
      else for (const row of pairs.values()) inRaw(row[at]);
    });
  }
}

/** Whether it differs from the version before in its entity, its parts or its pairs. */
export function isReshaped(versions: Versions, version: Version): boolean {
  const { cells } = versions;
  const previous = versions.previousOf(version);
  if (cells[previous + GENERATION] !== cells[version + GENERATION]) return true;
  if (cells[previous + LAYOUT] !== cells[version + LAYOUT]) return true;
  const [was, is] = [versions.blobsOf(previous), versions.blobsOf(version)];
  return was !== is && is.some((blob, at) => blob !== was[at] && blob instanceof Map);
}

export class Present extends Scene {
  readonly changeLog = new ChangeLog();
  readonly history: PacketHistory;
  revision = 0;
  entityCount = 0;
  /** The version of each slot. */
  readonly #pages: Int32Array[] = [];
  /** The slots whose pairs or refs name each entity, in view or not. */
  readonly #referrers = new Map<number, Set<number>>();

  constructor(
    readonly definitions: Definitions,
    readonly blender: Blender,
    historyTicks: number,
  ) {
    const versions = new Versions();
    super(versions);
    this.history = new PacketHistory(versions, historyTicks, (version) => {
      if (this.at(versions.slotOf(version)) !== version) return;
      this.#put(versions.slotOf(version), NONE);
      versions.free(version);
    });
  }

  get structure(): number {
    return this.changeLog.end;
  }

  get tick(): number {
    return this.history.newestTick;
  }

  at(slot: number): Version {
    const page = slot >>> PAGE_BITS;
    return page < this.#pages.length ? this.#pages[page][slot & PAGE_MASK] : NONE;
  }

  slots(): number[] {
    const slots: number[] = [];
    this.#pages.forEach((page, number) => {
      for (let at = 0; page !== NO_PAGE && at < page.length; at++)
        if (page[at] !== NONE) slots.push((number << PAGE_BITS) + at);
    });
    return slots;
  }

  referrers(target: number): Iterable<number> {
    return this.#referrers.get(target) ?? [];
  }

  commit(update: Update): void {
    const { filled, emptied } = update;
    const { cells } = this.versions;
    for (let at = 0; at < filled.length; at++) {
      const version = filled[at];
      const previous = cells[version + PREVIOUS];
      this.#put(cells[version + SLOT], version);
      const isAlike =
        cells[previous + GENERATION] === cells[version + GENERATION] &&
        cells[previous + LAYOUT] === cells[version + LAYOUT];
      if (!isAlike || cells[version + BLOBS] !== 0) this.#note(version);
    }
    for (const version of emptied) {
      this.#put(cells[version + SLOT], version);
      this.#note(version);
    }
    this.revision++;
    this.history.add(update, this.structure);
    this.changeLog.trim(this.entityCount);
  }

  #put(slot: number, version: Version): void {
    const pages = this.#pages;
    const page = slot >>> PAGE_BITS;
    while (pages.length <= page) pages.push(NO_PAGE);
    if (pages[page] === NO_PAGE) pages[page] = new Int32Array(NO_PAGE.length);
    pages[page][slot & PAGE_MASK] = version;
  }

  #note(version: Version): void {
    const { changeLog, versions } = this;
    const slot = versions.slotOf(version);
    const previous = versions.previousOf(version);
    const was = versions.handleOf(previous);
    const is = versions.handleOf(version);
    if (isReshaped(versions, version)) changeLog.note(slot);
    if (slot !== SINGLETONS) this.entityCount += Math.sign(is) - Math.sign(was);
    // A pair is there only while its target is in view.
    if (is !== was && this.#referrers.size > 0)
      for (const source of [...this.referrers(is), ...this.referrers(was)]) changeLog.note(source);
    if (versions.blobsOf(version) !== versions.blobsOf(previous))
      this.#relink(slot, previous, version);
  }

  #relink(slot: number, previous: Version, version: Version): void {
    const referrers = this.#referrers;
    eachReference(this.versions, previous, (target) => {
      const slots = referrers.get(target);
      if (slots?.delete(slot) && slots.size === 0) referrers.delete(target);
    });
    eachReference(this.versions, version, (target) => {
      referrers.set(target, (referrers.get(target) ?? new Set<number>()).add(slot));
    });
  }
}
