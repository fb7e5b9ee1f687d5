// Gives each event to a view's readers once, whether it is predicted, comes from the server, or both.
import type { EventReader } from "../../schema/api/reader.js";
import type { World } from "../../schema/api/world.js";
import type { Liveness } from "../../schema/fields/codec.js";
import type { ComponentInfo, FieldInfo } from "../../schema/info.js";
import { Inbox } from "../client/events.js";
import type { Row } from "../client/fields.js";
import type { Replica } from "../client/replica.js";
import { copyRow } from "../client/values.js";
import type { Identities } from "./identities.js";
import { isSameRaw, renamedRow, rowOf } from "./poses.js";

/** Of those that arrive while no frames run, as in a hidden tab, so many of the latest are kept. */
const KEPT_EVENTS = 1 << 16;

interface Happening {
  readonly tick: number;
  row: Row;
  /** Whether the ticks that ran last have emitted it. */
  stands?: boolean;
}

/** What a packet has shown of the ticks that it settles. */
export interface Verdict {
  readonly tick: number;
  readonly wasWrong: boolean;
  /** The ticks of predicted spawns that the server never made. */
  readonly refusedTicks: ReadonlySet<number>;
}

export class Channel {
  readonly inboxes = new Set<Inbox>();
  readonly cancelObservers = new Set<(event: never) => void>();
  /** Read already, of ticks that the server has yet to settle. */
  #predicted: Happening[] = [];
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
    private readonly steps: ReadonlyMap<FieldInfo, number>,
  ) {
    this.#own = world.reader(info.definition as never);
    this.#served = replica?.reader(info.definition as never);
  }

  notePacket(tick: number): void {
    this.#served?.each((event) => this.#arrived.push({ tick, row: rowOf(this.info, event) }));
    if (this.#arrived.length > 2 * KEPT_EVENTS) this.#arrived = this.#arrived.slice(-KEPT_EVENTS);
  }

  settle({ tick, wasWrong, refusedTicks }: Verdict): void {
    const settled = this.#predicted.filter((it) => it.tick <= tick);
    this.#predicted = this.#predicted.filter((it) => it.tick > tick);
    const arrived = this.#arrived.splice(0);
    for (const it of arrived) it.row = renamedRow(this.info, it.row, this.identities.ofServer);
    const strangers = this.#pairOff(
      this.#pairOff(arrived, settled, false),
      wasWrong ? settled : [],
      true,
    );
    this.#waiting.push(...strangers);
    // The server's silence alone proves nothing: it may have sent it to others, or in a lost packet.
    for (const { tick, row } of settled)
      if (refusedTicks.has(tick) || (wasWrong && this.#served)) this.#cancelled.push(row);
  }

  /** To be called before ticks run again. A reader that lived through a rollback would be spared their repeats. */
  rewind(): void {
    this.#own.dispose();
    this.#own = this.world.reader(this.info.definition as never);
    for (const it of this.#predicted) it.stands = false;
  }

  noteTick(tick: number): void {
    if (this.#own.count === 0) return;
    const emitted: Happening[] = [];
    this.#own.each((event) => {
      const row = renamedRow(this.info, rowOf(this.info, event), this.identities.ofWorld);
      emitted.push({ tick, row, stands: true });
    });
    const earlier = this.#predicted.filter((it) => it.tick === tick && !it.stands);
    const others = this.#predicted.filter((it) => !earlier.includes(it));
    const news = this.#pairOff(this.#pairOff(emitted, earlier, false), earlier, true);
    this.#predicted = [...others, ...earlier, ...emitted].sort((a, b) => a.tick - b.tick);
    this.#due.push(...news.map(({ row }) => row));
  }

  /** To be called when the ticks have run again. */
  cancelUnmade(): void {
    for (const { row, stands } of this.#predicted) if (!stands) this.#cancelled.push(row);
    this.#predicted = this.#predicted.filter((it) => it.stands);
  }

  /** The server's are given when the view reaches their packet. Returns the calls that are left to make. */
  deliver(drawn: number, newest: number, view: Liveness): (() => void)[] {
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

  /** Takes from `known` one for each of `events` that is there, and gives the rest. */
  #pairOff(events: Happening[], known: Happening[], byEntitiesAlone: boolean): Happening[] {
    const isAlike = (a: Row, b: Row) =>
      this.info.fields.every((field, at) => {
        // A ref reads null once its entity has died.
        if (field.codec.holdsEntities) return a[at] === 0 || b[at] === 0 || isSameRaw(a[at], b[at]);
        return byEntitiesAlone || isSameRaw(a[at], b[at], this.steps.get(field));
      });
    return events.filter(({ row }) => {
      const at = known.findIndex((it) => isAlike(it.row, row));
      return at < 0 || known.splice(at, 1).length === 0;
    });
  }
}
