// The inputs that one peer has sent, and the one that each tick gets.
import { VIEWPOINT } from "../../schema/define.js";
import type { Packed } from "../../schema/info.js";
import { type Command, type Controls, Presses } from "../inputs/controls.js";
import { HOLD_SECONDS, type Message, type Moment, WINDOW } from "../inputs/message.js";
import { type Report, type Terms, termsOf } from "../inputs/report.js";

/** How far back a peer's screen may be. */
const MAX_REWIND_SECONDS = 0.5;
/** A screen blends across so many packets at most, where those between were lost. */
const MAX_SPANNED_PACKETS = 4;
/** The ticks ahead, and those that a rollback may run again with the same inputs. */
const KEPT_TICKS = 8 * WINDOW;

type Viewpoint = Record<"lag" | "span" | "share", number>;

export interface Given {
  readonly bundles: [input: Packed, viewpoint: Packed];
  /** Whether it is only the defaults, for lack of any input. */
  readonly isSilent: boolean;
}

interface Turn {
  readonly tick: number;
  readonly command: Command;
  readonly moment?: Moment | undefined;
  /** There once its tick has run. */
  readonly used?: Given;
}

export class InputInbox {
  readonly #turns = new Map<number, Turn>();
  readonly #presses: Presses;
  /** The newest ticks that an input has come for, and that has had one. */
  #received = -1;
  #served = -1;
  /** The newest whose tick is not ahead. */
  #held: Turn | undefined;
  /** The tick that makes it good gets its aim and its screen too, unless that has a press of its own. */
  #latePress: Turn | undefined;
  #viewpoint: Viewpoint = { lag: 0, span: 0, share: 0 };
  #tightest: { stamp: number; spare: number; arrival: number } | undefined;
  /** The ticks of its latest packets. */
  readonly #sent: number[] = [];
  readonly #terms: Terms;
  readonly #holdTicks: number;
  readonly #rewindTicks: number;

  constructor(
    private readonly controls: Controls,
    dt: number,
  ) {
    this.#presses = new Presses(controls);
    this.#terms = termsOf(controls, dt);
    this.#holdTicks = Math.round(HOLD_SECONDS / dt);
    this.#rewindTicks = Math.min(Math.round(MAX_REWIND_SECONDS / dt), KEPT_TICKS);
  }

  /** `now` is the last tick that has run. Returns whether the message was of any use. */
  take({ tick, entries }: Message, now: number): boolean {
    const isNew = entries.length === 0 || tick > this.#received || tick < now - WINDOW;
    if (isNew && (this.#tightest === undefined || tick - now < this.#tightest.spare))
      this.#tightest = { stamp: tick & 0xffff, spare: tick - now, arrival: now };
    if (entries.length === 0) return true;
    if (Math.abs(tick - now) > WINDOW) return false;
    for (
      let at = Math.max(0, entries.length - (tick - this.#received));
      at < entries.length;
      at++
    ) {
      const { command, moment } = entries[at];
      const turn = { tick: tick + 1 + at - entries.length, command, moment };
      if (turn.tick > Math.max(now, this.#served)) this.#turns.set(turn.tick, turn);
      else {
        this.#admit(turn);
        if (this.controls.hasPress(command)) this.#latePress ??= turn;
      }
    }
    this.#received = Math.max(this.#received, tick);
    return true;
  }

  /** What its entity is given for a tick. One that runs again gets what it had. */
  givenFor(tick: number): Given {
    const turn = this.#turns.get(tick);
    if (turn?.used !== undefined) return turn.used;
    if (turn !== undefined) this.#admit(turn);
    const held = this.#held && tick - this.#held.tick <= this.#holdTicks ? this.#held : undefined;
    const late = turn && this.controls.hasPress(turn.command) ? undefined : this.#latePress;
    this.#latePress = undefined;
    const command = this.#presses.into((late ?? held)?.command ?? this.controls.defaults);
    const viewpoint = late?.moment ? this.#viewpointOf(late.moment, tick - 1) : this.#viewpoint;
    const used: Given = {
      bundles: [this.controls.bundleOf(command), VIEWPOINT.pack(viewpoint)],
      isSilent: !held && !late,
    };
    this.#turns.set(tick, { tick, command, used });
    this.#turns.delete(tick - KEPT_TICKS + WINDOW);
    this.#served = Math.max(this.#served, tick);
    return used;
  }

  /** For a packet that is made after this tick. */
  report(entity: number, now: number): Report {
    const [tightest, sent] = [this.#tightest, this.#sent];
    this.#tightest = undefined;
    while (sent.length > 0 && (sent.at(-1) as number) >= now) sent.pop();
    if (sent.push(now) > this.#rewindTicks + WINDOW) sent.shift();
    const isTold = tightest !== undefined && tightest.arrival <= now;
    const echo = isTold ? { stamp: tightest.stamp, age: now - tightest.arrival } : undefined;
    const terms = this.#received < 0 ? this.#terms : undefined;
    return { entity, received: this.#received, echo, terms };
  }

  /** Its tick has come, or has passed. */
  #admit(turn: Turn): void {
    this.#presses.add(turn.command);
    this.#held = turn;
    // A late input is used later, but was aimed at the same screen.
    const now = Math.max(turn.tick - 1, this.#served);
    if (turn.moment !== undefined) this.#viewpoint = this.#viewpointOf(turn.moment, now);
  }

  /** Only what this peer can have been shown counts. */
  #viewpointOf({ from, to, share }: Moment, now: number): Viewpoint {
    const [first, second] = [this.#sent.lastIndexOf(from), this.#sent.lastIndexOf(to)];
    const wasSent = first >= 0 && second >= first && second - first <= MAX_SPANNED_PACKETS;
    const seen = from + share * (to - from);
    const moment = Math.min(Math.max(seen, now - this.#rewindTicks), now);
    if (wasSent && moment === seen && to <= now) return { lag: now - from, span: to - from, share };
    return { lag: now - Math.floor(moment), span: 1, share: moment - Math.floor(moment) };
  }
}
