import type { TrackedStorage } from "../../changes/tracked-storage.js";
import { Blender } from "../../model/blend.js";
import type { History, HistoryOptions, Past } from "../../schema/api/timeline.js";
import { VIEWPOINT } from "../../schema/define.js";
import type { Entity } from "../../schema/entity.js";
import { checkInteger, checkOptions, EcsError, expected } from "../../schema/errors/index.js";
import { get } from "../../store/values.js";
import { type PastSource, PastTick } from "./past.js";
import type { Ring } from "./ring.js";

const MAX_TICKS = 100_000;

/** One user's reach into a world's ring. */
export class LiveHistory implements History {
  readonly #live: TrackedStorage;
  readonly #ring: Ring;
  readonly #ticks: number;
  readonly #source: PastSource;
  readonly #rollback: (tick: number) => void;
  #isDisposed = false;

  constructor(
    live: TrackedStorage,
    ring: Ring,
    options: HistoryOptions,
    rollback: (tick: number) => void,
  ) {
    checkOptions(options, "history", ["ticks", "interpolate"]);
    this.#ticks = checkInteger(options.ticks, "ticks", 1, MAX_TICKS);
    this.#live = live;
    this.#source = {
      blender: new Blender(options.interpolate),
      jumps: ring.jumps,
      storeOf: (tick) => ring.storeOf(this.#held(tick)),
    };
    this.#ring = ring;
    this.#rollback = rollback;
    ring.keepFor(this, this.#ticks);
  }

  get oldest(): number {
    return Math.max(this.#ring.oldest, this.#ring.newest - this.#ticks);
  }

  at(tick: number): Past {
    const earlier = Math.floor(this.#held(tick));
    return new PastTick(this.#source, earlier, earlier + 1, tick - earlier) as unknown as Past;
  }

  seenBy(entity: Entity): Past {
    const { newest } = this.#ring;
    if (!this.#live.entities.isAlive(entity)) throw this.#live.entities.notAlive(entity);
    const [lag, span, share] = VIEWPOINT.fields.map(
      (field) => (get(this.#live, entity, field, undefined, false) as number | undefined) ?? 0,
    );
    const earlier = newest - lag;
    if (earlier < this.oldest || span > lag || span === 0 || !(share > 0 && share < 1))
      return this.at(Math.max(this.oldest, earlier));
    return new PastTick(
      this.#source,
      this.#held(earlier),
      earlier + span,
      share,
    ) as unknown as Past;
  }

  rollback(tick: number): void {
    if (!Number.isInteger(tick)) throw expected("rollback takes a whole tick", tick);
    this.#rollback(this.#held(tick));
  }

  dispose(): void {
    this.#isDisposed = true;
    this.#ring.keepFor(this);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #held(tick: number): number {
    this.#live.mirror.checkOpen();
    if (this.#isDisposed) throw new EcsError("INVALID_ARGUMENT", "the history has been disposed");
    if (typeof tick !== "number" || Number.isNaN(tick)) throw expected("expected a tick", tick);
    const [{ oldest }, { newest }] = [this, this.#ring];
    if (tick >= oldest && tick <= newest) return tick;
    const held =
      oldest > newest ? "no tick, as the last could not be saved" : `${oldest} to ${newest}`;
    const message = `tick ${tick} is out of the history, which holds ${held}: clamp it, or keep more ticks`;
    throw new EcsError("TICK_OUT_OF_RANGE", message);
  }
}
