// The inputs that a client has given, for as long as a tick may run again or the server may lack them.
import type { Bytes } from "../../schema/bytes.js";
import { type Command, type Controls, Presses } from "../inputs/controls.js";
import {
  type Entry,
  HOLD_SECONDS,
  type Moment,
  type Receipt,
  WINDOW,
  writeMessage,
} from "../inputs/message.js";

/** An older input could no longer come in time, so it is repeated only for a press. */
const REPEATED_TICKS = 3;

export class InputOutbox {
  /** For ticks in a row, up to `newest`. */
  #entries: Entry[] = [];
  newest = -1;
  #sent = -1;
  #received = -1;
  #current: Entry;
  /** The first frame with a press since the last tick. That tick gets its aim and its screen. */
  #pressed: Entry | undefined;
  readonly #presses: Presses;
  readonly #holdTicks: number;

  constructor(
    private readonly controls: Controls,
    tickRate: number,
  ) {
    this.#current = { command: controls.defaults, moment: undefined };
    this.#presses = new Presses(controls);
    this.#holdTicks = Math.round(HOLD_SECONDS * tickRate);
  }

  get unsent(): number {
    return Math.min(this.newest - this.#sent, this.#entries.length);
  }

  /** `moment` is what was on the screen. */
  noteFrame(command: Command, moment: Moment): void {
    this.#current = { command, moment };
    if (this.controls.hasPress(command)) this.#pressed ??= this.#current;
    this.#presses.add(command);
  }

  /** Gives inputs to the ticks from `first` to `last`. Those before get what the server has used for lack of one. */
  fill(first: number, last: number): void {
    if (first > this.newest + 1) this.#sent = Math.max(this.#sent, first - 1);
    const held = this.controls.withoutPresses(this.at(this.newest));
    const lapse = this.newest + this.#holdTicks;
    if (first - this.newest > WINDOW || this.newest < 0)
      [this.#entries, this.newest] = [[], first - 1];
    while (this.newest < last) {
      if (++this.newest < first) {
        const command = this.newest <= lapse ? held : this.controls.defaults;
        this.#entries.push({ command, moment: undefined });
        continue;
      }
      const { command, moment } = this.#pressed ?? this.#current;
      this.#entries.push({ command: this.#presses.into(command), moment });
      this.#pressed = undefined;
    }
    this.#entries.splice(0, this.#entries.length - WINDOW);
  }

  at(tick: number): Command {
    return (
      this.#entries[this.#entries.length - 1 - (this.newest - tick)]?.command ??
      this.controls.defaults
    );
  }

  /** By the lowest 16 bits of the newest tick that the server has an input for. */
  acknowledge(stamp: number): void {
    const tick = this.newest - ((this.newest - stamp) & 0xffff);
    this.#received = Math.max(this.#received, tick);
  }

  /** On an unreliable connection it repeats what has not been acknowledged. */
  message(isReliable: boolean, receipt: Receipt | undefined): Bytes {
    const { unsent } = this;
    const open = this.#entries.slice(
      -Math.max(unsent, isReliable ? 0 : this.newest - this.#received),
    );
    const first = open.findIndex(
      ({ command }, at) =>
        at >= open.length - unsent - REPEATED_TICKS || this.controls.hasPress(command),
    );
    const count = open.length - first;
    // For the other repeats, the moment of a neighbour is good enough.
    const entries = this.#entries.slice(-count).map(({ command, moment }, at) => {
      const hasMoment = at >= count - unsent || this.controls.hasPress(command);
      return { command, moment: hasMoment ? moment : undefined };
    });
    this.#sent = this.newest;
    return writeMessage(this.controls, { tick: this.newest, entries, receipt });
  }

  /** For a server that has none of them. Presses that wait stay. */
  forget(): void {
    this.#entries = [];
    this.newest = this.#sent = this.#received = -1;
  }
}
