// Random numbers as a hash of where they are asked for. `src/kernel/lower/random.rs` must match it.

const WORD = 2 ** 32;

function scramble(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x21f0aaad);
  const twice = Math.imul(once ^ (once >>> 15), 0x735a2d97);
  return twice ^ (twice >>> 15);
}

/** Tells one system's numbers from another's. */
export function streamOf(name: string): number {
  let hash = name.length;
  for (let at = 0; at < name.length; at++) hash = scramble(hash ^ name.charCodeAt(at)) + 1;
  return hash >>> 0;
}

/** The numbers of one stream, seed, tick and entity, by call. */
export class Sequence {
  calls = 0;
  #left = 0;
  #right = 0;
  /** The state that all entities of the tick start from. */
  #tickLeft = 0;
  #tickRight = 0;

  startTick(stream: number, seed: number, tick: number): void {
    this.#left = stream | 0;
    this.#right = 0x9e3779b9 | 0;
    this.#absorbInteger(seed);
    this.#absorbInteger(tick);
    this.#tickLeft = this.#left;
    this.#tickRight = this.#right;
  }

  startEntity(entity: number): void {
    this.#left = this.#tickLeft;
    this.#right = this.#tickRight;
    this.#absorbInteger(entity);
    this.calls = 0;
  }

  /** From 0 up to, but not including, 1. */
  next(): number {
    const low = scramble(this.#left ^ this.calls++);
    const high = scramble((this.#right + low) | 0);
    return ((high >>> 5) * 2 ** 26 + (low >>> 6)) / 2 ** 53;
  }

  #absorbInteger(integer: number): void {
    this.#absorb(integer | 0);
    this.#absorb((integer / WORD) | 0);
  }

  #absorb(word: number): void {
    const mixed = scramble(this.#left ^ word);
    this.#left = scramble((this.#right + mixed) | 0);
    this.#right = mixed;
  }
}

/** A world's seed, and the numbers of `world.random()`. */
export class WorldRandom {
  readonly #sequence = new Sequence();
  /** The tick whose numbers are being given. */
  #tick = -1;

  constructor(public seed: number) {}

  next(tick: number): number {
    if (tick !== this.#tick) this.resume(tick, 0);
    return this.#sequence.next();
  }

  /** How many of a tick's numbers have been given. */
  draws(tick: number): number {
    return tick === this.#tick ? this.#sequence.calls : 0;
  }

  resume(tick: number, draws: number): void {
    this.#sequence.startTick(0, this.seed, tick);
    // No system's numbers are these, since no entity is negative.
    this.#sequence.startEntity(-1);
    this.#sequence.calls = draws;
    this.#tick = tick;
  }
}
