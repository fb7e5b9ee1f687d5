// A client's two times: the predicted present, ahead of the server, and the drawn past, behind it.
import { WINDOW } from "../inputs/message.js";
import type { Echo } from "../inputs/report.js";
import { Peak } from "./peak.js";

/** Ticks by which inputs should come early, for one that is lost to be made good by the next ones. */
const SPARE = { reliable: 1, unreliable: 2 };
/** How long the slowest message or packet is remembered. */
const MEMORY_SECONDS = 1.5;
/** How much faster or slower a time may run, and how much for each tick that it is off. */
const [MAX_DRIFT, GAIN] = [0.08, 0.1];
/** Further behind than this it jumps, and further ahead it runs at half speed. */
const [LATE, EARLY] = [3, 12];
const KEPT_STAMPS = 512;
/** Sums of frames' times fall just short of whole ticks. */
const ROUNDING = 1e-6;
/** How long it goes on when a packet is overdue. Then it waits for the server. */
const PATIENCE_SECONDS = 0.5;
/** The most ticks that are predicted past the last packet. */
export const MAX_LEAD = WINDOW - 8;

const rateFor = (error: number) =>
  error < -EARLY ? 0.5 : 1 + Math.min(Math.max(error * GAIN, -MAX_DRIFT), MAX_DRIFT);

/** All times are in ticks. */
export class Pacer {
  /** The sum of the frames' times. */
  now = 0;
  present = 0;
  drawn = 0;
  roundTrip = 0;
  /** The server's tick when a message arrives, less `now` when it was sent. Steering does not affect it. */
  readonly #arrival: Peak;
  /** The same, and the ticks that a message had to reach back. */
  readonly #ahead: Peak;
  /** `now` when a packet arrives, less the tick of the packet before: nothing later could be drawn until then. */
  readonly #behind: Peak;
  readonly #sent = new Map<number, { at: number; ticks: number }>();
  #lastTick: number | undefined;
  #spare = SPARE.reliable;
  /** The ticks between the last two packets. */
  #interval = 0;

  constructor(private readonly tickRate: number) {
    this.#arrival = new Peak(MEMORY_SECONDS * tickRate);
    this.#ahead = new Peak(MEMORY_SECONDS * tickRate);
    this.#behind = new Peak(MEMORY_SECONDS * tickRate);
  }

  /** Nothing until the server has answered a message. */
  get goal(): number | undefined {
    const ahead = this.#ahead.value;
    return ahead === undefined ? undefined : this.now + ahead + this.#spare;
  }

  /** The first tick for which an input that is sent now still comes in time. */
  get earliest(): number {
    return Math.floor(this.now + (this.#arrival.value ?? Infinity) + ROUNDING) + 1;
  }

  /** A message with inputs for so many new ticks. */
  noteSent(stamp: number, ticks: number): void {
    this.#sent.delete(stamp);
    this.#sent.set(stamp, { at: this.now, ticks });
    if (this.#sent.size > KEPT_STAMPS) this.#sent.delete(this.#sent.keys().next().value as number);
  }

  notePacket(tick: number, echo: Echo | undefined, isReliable: boolean): void {
    this.#spare = isReliable ? SPARE.reliable : SPARE.unreliable;
    const gap = Math.max(0, tick - (this.#lastTick ?? tick));
    // A pause says nothing of the packets to come.
    const wasPause = gap > Math.max(PATIENCE_SECONDS * this.tickRate, 2 * this.#interval);
    this.#behind.add(this.now, this.now - tick + (wasPause ? this.#interval : gap));
    this.#interval = gap;
    this.#lastTick = tick;
    const sent = echo && this.#sent.get(echo.stamp);
    if (echo === undefined || sent === undefined || this.now - sent.at > 2 * WINDOW) return;
    const trip = Math.max(0, this.now - sent.at - echo.age);
    this.roundTrip =
      this.#ahead.value === undefined ? trip : this.roundTrip + (trip - this.roundTrip) / 16;
    const arrival = tick - echo.age - sent.at;
    this.#arrival.add(this.now, arrival);
    this.#ahead.add(this.now, arrival + Math.max(0, sent.ticks - 1));
  }

  /** What was measured no longer holds, as after a pause or on a new connection. */
  reset(): void {
    this.#arrival.clear();
    this.#ahead.clear();
    this.#behind.clear();
    this.#sent.clear();
    this.#lastTick = undefined;
  }

  /** `newest` is the tick of the last packet. */
  advance(ticks: number, newest: number): void {
    const { goal } = this;
    const error = (goal ?? this.present) - this.present;
    this.present += error > LATE ? error + ticks : ticks * rateFor(error);
    const lead = this.roundTrip + this.#interval + PATIENCE_SECONDS * this.tickRate;
    this.present = Math.min(Math.max(this.present, newest), newest + Math.min(lead, MAX_LEAD));
    // A packet may arrive up to a frame before `now` hears of it.
    const lag = this.now - (this.#behind.value ?? Infinity) - 1 - this.drawn;
    this.now += ticks;
    if (!Number.isFinite(lag)) this.drawn = newest;
    else if (Math.abs(lag) > 4 * EARLY) this.drawn += lag + ticks;
    else this.drawn += ticks * (lag > EARLY ? 1.5 : rateFor(lag));
    this.drawn = Math.min(this.drawn, newest);
  }
}
