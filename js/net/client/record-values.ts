// Reads the values of one record into a new version. `src/replication/peer/records.rs` writes them.
import { type Bits, unzigzagWord } from "./bits.js";
import { type Raw, type Row, readHandle } from "./fields.js";
import { damaged, type Input } from "./input.js";
import type { Form, Layout, Pairs, Part } from "./layouts.js";
import { BLOBS, NONE, SPAN, TICK, type Version, type Versions, WORDS } from "./versions.js";

/** A slope is not followed for more than this many times the ticks that it was measured over. */
const MAX_REACH = 4;
const MAX_TICKS = 0xffff;

/** What a difference that was measured over `span` ticks is likely to be over `gap`. */
function carried(difference: number, gap: number, span: number): number {
  if (gap === span) return difference;
  const isNear = gap > 0 && gap <= MAX_TICKS && span <= MAX_TICKS && gap <= MAX_REACH * span;
  return isNear ? ((difference * gap) / span) | 0 : 0;
}

function readPairs(input: Input, form: Form): Pairs {
  const pairs = new Map<number, Row>();
  for (let target = readHandle(input); target !== 0; target = readHandle(input))
    pairs.set(target, form.readRow(input));
  const { info } = form;
  if (info?.traits.exclusive && pairs.size > 1) throw damaged(`gives ${info.name} two targets`);
  return pairs;
}

export class RecordValues {
  constructor(
    private readonly versions: Versions,
    private readonly bits: Bits,
    /** At the blobs. */
    private readonly input: Input,
    /** That of the code for errors. */
    private readonly order: number,
  ) {}

  /** Only the words that changed last time can have changed. */
  readUsual(version: Version, base: Version, words: number): void {
    const { versions, bits, order } = this;
    const { cells } = versions;
    const gap = (cells[version + TICK] - cells[base + TICK]) | 0;
    const span = cells[base + SPAN];
    cells[version + SPAN] = gap;
    for (let at = WORDS; at < WORDS + words; at++) {
      let difference = cells[base + at + words];
      if (difference !== 0)
        difference = (carried(difference, gap, span) + unzigzagWord(bits.number(order))) | 0;
      cells[version + at] = cells[base + at] + difference;
      cells[version + at + words] = difference;
    }
    if (cells[base + BLOBS] !== 0) versions.setBlobs(version, versions.blobsOf(base));
  }

  /** Each form as its changes if the baseline has it, and otherwise whole. */
  readForms(version: Version, base: Version, layout: Layout): void {
    const { versions } = this;
    const { cells } = versions;
    const old = versions.layoutOf(base);
    const blobs: (Raw | Pairs)[] | undefined = layout.blobs > 0 ? [] : undefined;
    cells[version + SPAN] = base === NONE ? 0 : cells[version + TICK] - cells[base + TICK];
    let next = 0;
    for (let at = 0; at < layout.parts.length; at++) {
      const part = layout.parts[at];
      while (next < old.parts.length && old.parts[next].form.number < part.form.number) next++;
      const was = next < old.parts.length && old.parts[next].form === part.form;
      if (was) this.#readChanges(version, part, base, old.parts[next]);
      else this.#readWhole(version, part, layout.words);
      if (blobs !== undefined)
        this.#readBlobs(part.form, blobs, base, was ? old.parts[next] : undefined);
    }
    if (blobs === undefined) return;
    const kept = versions.blobsOf(base);
    const isSame = old === layout && blobs.every((blob, at) => blob === kept[at]);
    versions.setBlobs(version, isSame ? kept : blobs);
  }

  #readWhole(version: Version, { form: { areBits }, firstWord }: Part, words: number): void {
    const { bits } = this;
    const { cells } = this.versions;
    for (let at = 0; at < areBits.length; at++) {
      const cell = version + WORDS + firstWord + at;
      if (areBits[at]) cells[cell] = bits.flag() ? bits.take(32) : 0;
      else cells[cell] = unzigzagWord(bits.sized());
      cells[cell + words] = 0;
    }
  }

  #readChanges(version: Version, part: Part, base: Version, old: Part): void {
    const { versions, bits, order } = this;
    const { cells } = versions;
    const { length } = part.form.areBits;
    const hasChanged = length > 0 && bits.flag();
    const words = versions.layoutOf(version).words;
    const oldWords = versions.layoutOf(base).words;
    for (let at = 0; at < length; at++) {
      const from = base + WORDS + old.firstWord + at;
      const to = version + WORDS + part.firstWord + at;
      const difference = hasChanged
        ? carried(cells[from + oldWords], cells[version + SPAN], cells[base + SPAN]) +
          unzigzagWord(bits.number(order))
        : 0;
      cells[to] = cells[from] + difference;
      cells[to + words] = difference;
    }
  }

  #readBlobs(form: Form, blobs: (Raw | Pairs)[], base: Version, old: Part | undefined): void {
    const { versions, bits, input } = this;
    for (let at = 0; at < (form.isRelation ? 1 : form.blobs.length); at++) {
      if (old !== undefined && !bits.flag()) blobs.push(versions.blobsOf(base)[old.firstBlob + at]);
      else blobs.push(form.isRelation ? readPairs(input, form) : form.blobs[at].whole(input));
    }
  }
}
