// A network on a virtual clock, for tests. The same seed and calls give the same deliveries.
import { BinaryHeap } from "../../primitives/binary-heap.js";
import type { Bytes } from "../../schema/bytes.js";
import { checkFunction, checkInteger, checkOptions, expected } from "../../schema/errors/index.js";
import { type Binary, bytesOf } from "../client/input.js";

/** For one direction. Times are in seconds, the others are chances from 0 to 1, and all are 0 by default. */
export interface Conditions {
  readonly latency?: number;
  /** Each message takes up to this much longer. It overtakes none, unless it is reordered. */
  readonly jitter?: number;
  readonly loss?: number;
  readonly repeats?: number;
  /** Such a message is held back by up to 50 ms, and later ones pass it. */
  readonly reordering?: number;
}

export interface NetworkOptions extends Conditions {
  readonly seed?: number;
}

const CONDITIONS = ["latency", "jitter", "loss", "repeats", "reordering"] as const;
const HOLD_BACK_SECONDS = 0.05;

interface Parcel {
  readonly due: number;
  readonly order: number;
  deliver(): void;
}

function checked(conditions: Conditions, old: Required<Conditions>): Required<Conditions> {
  const entries = CONDITIONS.map((name, at) => {
    const [value, most] = [conditions[name] ?? old[name], at < 2 ? Number.MAX_VALUE : 1];
    if (typeof value === "number" && value >= 0 && value <= most) return [name, value];
    throw expected(
      `${name} must be ${most === 1 ? "a chance from 0 to 1" : "seconds, from 0 on"}`,
      value,
    );
  });
  return Object.fromEntries(entries);
}

/** A network on a virtual clock. The same seed and calls give the same deliveries. */
export class VirtualNetwork {
  #conditions: Required<Conditions> = { latency: 0, jitter: 0, loss: 0, repeats: 0, reordering: 0 };
  readonly #parcels = new BinaryHeap<Parcel>((a, b) => a.due - b.due || a.order - b.order);
  #state: number;
  #sent = 0;
  #now = 0;

  constructor(options: NetworkOptions = {}) {
    checkOptions(options, "new VirtualNetwork", ["seed", ...CONDITIONS]);
    const { seed = 0, ...conditions } = options as NetworkOptions;
    this.#state = checkInteger(seed, "seed", 0, 2 ** 32 - 1);
    this.configure(conditions);
  }

  /** The seconds that have been advanced. */
  get now(): number {
    return this.#now;
  }

  /** Changes those that are given, for what is sent from now on. */
  configure(conditions: Conditions): void {
    checkOptions(conditions, "configure", [...CONDITIONS]);
    this.#conditions = checked(conditions, this.#conditions);
  }

  /** One direction of a connection. Gives what sends on it; `receive` gets a copy. */
  link(receive: (bytes: Bytes) => void): (message: Binary) => void {
    checkFunction(receive, "the argument of link");
    let latest = 0;
    return (message) => {
      const bytes = bytesOf(message)?.slice();
      if (bytes === undefined) throw expected("a link carries bytes", message);
      const { latency, jitter, loss, repeats, reordering } = this.#conditions;
      if (this.#random() < loss) return;
      for (let copies = this.#random() < repeats ? 2 : 1; copies > 0; copies--) {
        latest = Math.max(latest, this.#now + latency + jitter * this.#random());
        const due = latest + (this.#random() < reordering ? HOLD_BACK_SECONDS * this.#random() : 0);
        this.#parcels.push({ due, order: this.#sent++, deliver: () => receive(bytes.slice()) });
      }
    };
  }

  /** Lets time pass, and delivers what arrives in it. */
  advance(seconds: number): void {
    if (typeof seconds !== "number" || !(seconds >= 0 && seconds < Infinity))
      throw expected("advance takes seconds, from 0 on", seconds);
    const end = this.#now + seconds;
    for (let next = this.#parcels.peek(); next && next.due <= end; next = this.#parcels.peek()) {
      this.#parcels.pop();
      this.#now = Math.max(this.#now, next.due);
      next.deliver();
    }
    this.#now = end;
  }

  /** A counter, hashed. */
  #random(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    const first = Math.imul(this.#state ^ (this.#state >>> 16), 0x85ebca6b);
    const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
    return ((second ^ (second >>> 16)) >>> 0) / 2 ** 32;
  }
}
