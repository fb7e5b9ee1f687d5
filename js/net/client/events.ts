import type { EventReader } from "../../schema/api/reader.js";
import { checkFunction, EcsError } from "../../schema/errors/index.js";
import type { Liveness } from "../../schema/fields/codec.js";
import type { ComponentInfo } from "../../schema/info.js";
import type { Row } from "./fields.js";
import type { Input } from "./input.js";
import type { Form } from "./layouts.js";
import { copyRow } from "./values.js";

const RETENTION = 1 << 20;

export function readEvents(input: Input, channels: readonly Form[]): [ComponentInfo, Row][] {
  const events: [ComponentInfo, Row][] = [];
  for (let left = input.varint(); left > 0; left--) {
    const form = channels[input.upTo(channels.length - 1, "an event")];
    const row = form.readRow(input);
    if (form.info !== undefined) events.push([form.info, row]);
  }
  return events;
}

export class Inbox implements EventReader {
  readonly #info: ComponentInfo;
  readonly #world: Liveness;
  /** The channel's readers. */
  readonly #all: Set<Inbox>;
  #rows: Row[] = [];
  /** How many of the rows have been given out. */
  #next = 0;
  #dropped = 0;

  constructor(info: ComponentInfo, world: Liveness, all: Set<Inbox>) {
    this.#info = info;
    this.#world = world;
    this.#all = all.add(this);
  }

  get count(): number {
    this.#checkOpen();
    return this.#rows.length - this.#next;
  }

  static push(inbox: Inbox, row: Row): void {
    if (inbox.count === RETENTION) {
      inbox.#dropped += RETENTION;
      inbox.#rows.length = inbox.#next;
    }
    inbox.#rows.push(row);
  }

  each(visit: (event: never) => void): void {
    checkFunction(visit, "the argument of each");
    this.#checkOpen();
    if (this.#dropped > 0) {
      const message = `a reader of ${this.#info.name} fell ${RETENTION} behind, and ${this.#dropped} were dropped`;
      this.#dropped = 0;
      throw new EcsError("READER_OVERFLOW", `${message}: read more often, or dispose of it`);
    }
    try {
      for (let left = this.count; left > 0 && this.#next < this.#rows.length; left--)
        visit(copyRow(this.#info, this.#rows[this.#next++], this.#world) as never);
    } finally {
      this.#rows.splice(0, this.#next);
      this.#next = 0;
    }
  }

  dispose(): void {
    this.#all.delete(this);
    this.#rows = [];
  }

  #checkOpen(): void {
    if (!this.#all.has(this))
      throw new EcsError("INVALID_ARGUMENT", "the reader has been disposed");
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
