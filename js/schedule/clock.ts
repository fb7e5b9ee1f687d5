/** In ticks. A sum of rounded times that falls this short of a whole tick still makes it. */
const TOLERANCE = 1e-6;

/** Turns time that has passed into ticks that are due. */
export class Clock {
  /** The seconds of one tick. */
  readonly dt: number;
  /** The ticks that are waiting to run. */
  due = 0;
  #droppedTicks = 0;
  /** The part of a tick that is left over. In an array, since a field would box each new value. */
  readonly #rest = new Float64Array(1);

  constructor(
    readonly tickRate: number,
    private readonly maxCatchUp: number,
  ) {
    this.dt = 1 / tickRate;
  }

  get alpha(): number {
    return Math.max(0, this.#rest[0]);
  }

  get droppedTime(): number {
    return this.#droppedTicks / this.tickRate;
  }

  /** The seconds that must pass before `advance` makes another tick due. */
  get untilNextTick(): number {
    return (1 - TOLERANCE - this.#rest[0]) / this.tickRate;
  }

  /** Only whole ticks are dropped, so later ones still fall on the same grid. */
  advance(seconds: number): void {
    const owed = Math.min(this.#rest[0] + seconds * this.tickRate, Number.MAX_SAFE_INTEGER);
    const whole = Math.floor(owed + TOLERANCE);
    const taken = Math.min(whole, this.maxCatchUp - this.due);
    this.#rest[0] = owed - whole;
    this.due += taken;
    this.#droppedTicks += whole - taken;
  }
}
