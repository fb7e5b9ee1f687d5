// Gives each event to a view's readers once, whether it is predicted, comes from the server, or both.
import type { EventReader } from "../../schema/api/reader.js";
import type { World } from "../../schema/api/world.js";
import type { Liveness } from "../../schema/fields/codec.js";
import type { ComponentInfo } from "../../schema/info.js";
import { Inbox } from "../client/events.js";
import type { Raw, Row } from "../client/fields.js";
import type { Replica } from "../client/replica.js";
import { copyRow } from "../client/values.js";
import { WINDOW } from "../inputs/message.js";
import type { Identities } from "./identities.js";
import { isSameRaw, renamedRow, rowOf } from "./poses.js";

/** Of those that arrive while no frames run, as in a hidden tab, so many of the latest are kept. */
const KEPT_EVENTS = 1 << 16;

/** By so many ticks an event may move when its causes were known only roughly. */
const NEAR_TICKS = 3;
/** For so long the server's copy is expected, which a budget may hold back. */
const AWAITED_TICKS = WINDOW;

interface Happening {
  /** The server's are known only to lie in the ticks of their packet. */
  readonly first: number;
  readonly tick: number;
  row: Row;
  /** Whether the ticks that ran last have emitted it. */
  stands?: boolean;
}

type Likeness = (event: Happening, known: Happening) => boolean;

const isNear: Likeness = (event, { tick }) =>
  tick >= event.first - NEAR_TICKS && tick <= event.tick + NEAR_TICKS;

/** What a packet has shown of the ticks that it settles. */
export interface Verdict {
  readonly tick: number;
  readonly wasWrong: boolean;
  /** The ticks of predicted spawns that the server never made. */
  readonly refusedTicks: ReadonlySet<number>;
  /** Predicted spawns that had died before a packet could confirm them. */
  readonly expired: ReadonlySet<number>;
}

export class Channel {
  readonly inboxes = new Set<Inbox>();
  readonly cancelObservers = new Set<(event: never) => void>();
  /** Read already, and neither sent by the server nor cancelled. */
  #predicted: Happening[] = [];
  /** By the ticks that have run since it last looked. */
  #emitted: Happening[] = [];
  /** The last tick that has run, and the last that had run before this frame. */
  #reached = 0;
  #rerun = 0;
  #lastPacket = Infinity;
  #settled = -1;
  #wasWrong = false;
  /** The server's: those that have not been compared with the predicted, and those that wait to be drawn. */
  #arrived: Happening[] = [];
  #waiting: Happening[] = [];
  /** For the readers and the observers of cancellations, once the view is current. */
  #due: Row[] = [];
  #cancelled: Row[] = [];
  #own: EventReader;
  readonly #served: EventReader | undefined;

  /** `replica` is there if the server sends it. */
  constructor(
    readonly info: ComponentInfo,
    private readonly world: World,
    replica: Replica | undefined,
    private readonly identities: Identities,
    private readonly steps: ReadonlyMap<number, number>,
  ) {
    this.#own = world.reader(info.definition as never);
    this.#served = replica?.reader(info.definition as never);
  }

  notePacket(tick: number): void {
    const first = Math.min(this.#lastPacket + 1, tick);
    this.#lastPacket = tick;
    this.#served?.each((it) => this.#arrived.push({ first, tick, row: rowOf(this.info, it) }));
    if (this.#arrived.length > 2 * KEPT_EVENTS) this.#arrived = this.#arrived.slice(-KEPT_EVENTS);
  }

  settle(verdict: Verdict): void {
    this.#admitEmitted();
    this.#wasWrong = verdict.wasWrong;
    for (const it of verdict.expired.size > 0 ? this.#predicted : [])
      it.row = renamedRow(this.info, it.row, (name) => (verdict.expired.has(name) ? 0 : name));
    for (const it of this.#arrived)
      it.row = renamedRow(this.info, it.row, this.identities.ofServer);
    this.#arrived = this.#pairOff(
      this.#arrived,
      (event, known) => known.tick <= verdict.tick && this.#isAlike(event, known, true),
    );
    // The server's silence alone proves nothing: it may have sent it to others, or in a lost packet.
    for (const it of this.#predicted)
      if (it.tick > verdict.tick || verdict.refusedTicks.has(it.tick)) it.stands = false;
      else if (verdict.wasWrong && this.#served && it.tick > this.#settled) it.stands = false;
    this.#settled = verdict.tick;
  }

  /** To be called before ticks run again. A reader that lived through a rollback would be spared their repeats. */
  rewind(): void {
    this.#own.dispose();
    this.#own = this.world.reader(this.info.definition as never);
  }

  noteTick(tick: number): void {
    this.#reached = tick;
    if (this.#own.count === 0) return;
    this.#own.each((event) => {
      const row = renamedRow(this.info, rowOf(this.info, event), this.identities.ofWorld);
      this.#emitted.push({ first: tick, tick, row, stands: true });
    });
  }

  /** The server's are given when the view reaches their packet. Returns the calls that are left to make. */
  deliver(drawn: number, newest: number, view: Liveness): (() => void)[] {
    this.#conclude();
    const isDue = ({ tick }: Happening) => tick <= drawn || tick > newest;
    const rows = [...this.#waiting.filter(isDue).map(({ row }) => row), ...this.#due.splice(0)];
    this.#waiting = this.#waiting.filter((it) => !isDue(it));
    for (const inbox of this.inboxes) for (const row of rows) Inbox.push(inbox, row);
    return this.#cancelled
      .splice(0)
      .flatMap((row) =>
        [...this.cancelObservers].map(
          (observer) => () => observer(copyRow(this.info, row, view) as never),
        ),
      );
  }

  dispose(): void {
    this.#own.dispose();
    this.#served?.dispose();
  }

  /** An event that was read from an earlier run is no news, even if it has moved a little. */
  #admitEmitted(): void {
    const emitted = this.#emitted.splice(0);
    const moved = this.#pairOff(
      emitted,
      (it, known) => !known.stands && it.tick === known.tick && this.#isAlike(it, known, true),
    );
    const news = this.#pairOff(moved, (it, known) => {
      const isLoose = !known.stands || (known.tick <= this.#settled && it.tick <= this.#rerun);
      return isLoose && isNear(it, known) && this.#isAlike(it, known, false);
    });
    for (const it of emitted) this.#predicted.push(it);
    for (const { row } of news) this.#due.push(row);
  }

  /** For when a frame's ticks have run. */
  #conclude(): void {
    const settled = this.#settled;
    const isOpen = (it: Happening) => !it.stands || it.tick <= settled;
    const pairOff = (events: Happening[], may: (known: Happening) => boolean) =>
      this.#pairOff(
        events,
        (it, known) => may(known) && isNear(it, known) && this.#isAlike(it, known, false),
      );
    const early = pairOff(this.#arrived.splice(0), (it) => it.tick <= settled);
    this.#admitEmitted();
    for (const it of pairOff(early, isOpen)) this.#waiting.push(it);
    this.#predicted = this.#predicted.filter(({ tick, row, stands }) => {
      if (stands) return tick + (this.#served ? AWAITED_TICKS : NEAR_TICKS) > settled;
      // Without a correction, it has more likely moved than gone.
      const isUndone = this.#wasWrong || tick + NEAR_TICKS <= settled;
      if (isUndone) this.#cancelled.push(row);
      return !isUndone;
    });
    [this.#wasWrong, this.#rerun] = [false, this.#reached];
  }

  #isAlike({ row: a }: Happening, { row: b }: Happening, inValues: boolean): boolean {
    return this.info.fields.every((field, at) => {
      if (field.codec.holdsEntities) return mayNameTheSame(a[at], b[at]);
      return !inValues || isSameRaw(a[at], b[at], this.steps.get(field.id));
    });
  }

  /** Takes from the predicted the latest like each of `events`, and gives those that have none. */
  #pairOff(events: Happening[], isLike: Likeness): Happening[] {
    return events.filter((event) => {
      const at = this.#predicted.findLastIndex((known) => isLike(event, known));
      return at < 0 || this.#predicted.splice(at, 1).length === 0;
    });
  }
}

/** A ref reads null once its entity has died. */
function mayNameTheSame(a: Raw, b: Raw): boolean {
  if (!Array.isArray(a) || !Array.isArray(b)) return a === 0 || b === 0 || a === b;
  return a.length === b.length && a.every((it, at) => mayNameTheSame(it, b[at]));
}
