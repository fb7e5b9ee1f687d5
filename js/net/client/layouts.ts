// How a server's definitions lie among an entity's words and blobs.
import type { ComponentInfo } from "../../schema/info.js";
import { defaultOf, type Raw, type Row, WireField } from "./fields.js";
import { damaged, type Input } from "./input.js";
import type { Listed } from "./manifest.js";

/** A definition as it travels: with its steps, or without them for a value that has too many. */
export class Form {
  readonly info: ComponentInfo | undefined;
  readonly isRelation: boolean;
  readonly fields: readonly WireField[];
  /** For each word, whether it is bits of a float. */
  readonly areBits: readonly boolean[];
  /** Those that travel whole. A relation has none, since all its pairs are one blob. */
  readonly blobs: readonly WireField[];
  /** For each of the replica's fields that the server lacks. */
  readonly defaults: Row;

  constructor(
    readonly listed: Listed,
    /** That of the form without steps is odd. */
    readonly number: number,
  ) {
    const { kind, info, fields } = listed;
    this.info = info;
    this.isRelation = kind === "relation";
    this.fields = number % 2 ? fields.map((it) => new WireField(it.type, 0, it.field)) : fields;
    const own = this.isRelation ? [] : this.fields;
    this.areBits = own.flatMap((it) => Array<boolean>(it.words).fill(it.isBits));
    this.blobs = own.filter((it) => it.words === 0);
    const isSent = new Set(fields.map(({ field }) => field));
    this.defaults = info?.fields.map((it) => (isSent.has(it) ? 0 : defaultOf(it))) ?? [];
  }

  /** Of an event or a pair, with the replica's fields in the replica's order. */
  readRow(input: Input): Row {
    const row = [...this.defaults];
    for (const it of this.fields) {
      const raw = it.whole(input);
      if (it.field !== undefined) row[it.field.position] = raw;
    }
    return row;
  }
}

/** A form in a layout. */
export class Part {
  /** For each of the replica's fields: the server's, and its first word or its blob. */
  readonly fields: (WireField | undefined)[];
  readonly places: number[];

  constructor(
    readonly form: Form,
    readonly firstWord: number,
    readonly firstBlob: number,
  ) {
    this.fields = form.defaults.map(() => undefined);
    this.places = form.defaults.map(() => 0);
    let [word, blob] = [firstWord, firstBlob];
    for (const it of form.fields) {
      const place = it.words === 0 ? blob++ : word;
      word += it.words;
      if (it.field === undefined) continue;
      this.fields[it.field.position] = it;
      this.places[it.field.position] = place;
    }
  }
}

/** A source's pairs by target, oldest first. */
export type Pairs = ReadonlyMap<number, Row>;
export type Blobs = readonly (Raw | Pairs)[];

/** The forms that a slot has. */
export class Layout {
  readonly parts: Part[] = [];
  readonly words: number = 0;
  readonly blobs: number = 0;
  /** Those that the replica knows. */
  readonly infos: readonly ComponentInfo[];
  readonly hasSingletons: boolean;
  readonly hasCarried: boolean;
  readonly #byInfo = new Map<ComponentInfo | undefined, Part>();

  constructor(
    readonly id: number,
    forms: readonly Form[],
  ) {
    for (const form of forms) {
      const part = new Part(form, this.words, this.blobs);
      this.parts.push(part);
      this.#byInfo.set(form.info?.first, part);
      this.words += form.areBits.length;
      this.blobs += form.isRelation ? 1 : form.blobs.length;
    }
    this.infos = forms.flatMap(({ info }) => info ?? []);
    this.hasSingletons = forms.some(({ listed }) => listed.kind === "singleton");
    this.hasCarried = forms.some(({ listed }) => listed.kind !== "singleton");
  }

  partOf(info: ComponentInfo): Part | undefined {
    return this.#byInfo.get(info.first);
  }
}

/** What one manifest says, with each definition under its number on the wire. */
export class Catalog {
  readonly events: readonly Form[];
  readonly tilemaps: readonly Listed[];
  readonly #forms: readonly Form[];
  readonly #known = new Map<string, Layout>();

  /** New layouts join `layouts`, at their ids. */
  constructor(
    listed: readonly Listed[],
    private readonly layouts: Layout[],
  ) {
    const parts = listed.filter(({ kind }) => kind !== "event" && kind !== "tilemap");
    this.#forms = parts.flatMap((it, at) => [new Form(it, 2 * at), new Form(it, 2 * at + 1)]);
    this.events = listed.filter(({ kind }) => kind === "event").map((it) => new Form(it, 0));
    this.tilemaps = listed.filter(({ kind }) => kind === "tilemap");
  }

  readLayout(input: Input): Layout {
    const numbers: number[] = [];
    for (let left = input.varint(); left > 0; left--) {
      const number = input.upTo(this.#forms.length - 1, "a form");
      if (number >> 1 <= (numbers.at(-1) ?? -1) >> 1) throw damaged("lists parts out of order");
      numbers.push(number);
    }
    return this.layoutOf(numbers);
  }

  /** By the numbers of its forms, which ascend. */
  layoutOf(numbers: readonly number[]): Layout {
    const key = numbers.join();
    if (!this.#known.has(key)) {
      const forms = numbers.map((it) => this.#forms[it]);
      this.#known.set(key, new Layout(this.layouts.length, forms));
      this.layouts.push(this.#known.get(key) as Layout);
    }
    return this.#known.get(key) as Layout;
  }
}
