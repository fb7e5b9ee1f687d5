import type { Entity } from "../schema/entity.js";
import { EcsError, isEcsError, suppressing } from "../schema/errors/index.js";
import type { ComponentInfo, Packed } from "../schema/info.js";
import { ChangeQueue, OP_CALLBACK } from "./change-queue.js";
import type { StateParts } from "./component-state.js";
import type { Components } from "./components.js";
import type { Entities } from "./entities.js";
import type { Listeners, Tracer } from "./listeners.js";
import { AHEAD_OF_CHANGES, APPLYING, BUFFERING, CALL, ITERATION, type Mode } from "./mode.js";
import type { Reactions } from "./reactions.js";
import { Records } from "./records.js";

export const MAX_ROUNDS = 10_000;
/** Observers that multiply their changes would fill memory long before the last round. */
const MAX_CHANGES = 250_000;
const MAX_CHANGES_PER_ENTITY = 16;
const MAX_NESTED_QUEUES = 256;

/** Where changes go when their turn has come. */
export interface QueueTarget {
  readonly mayApplyInBulk: boolean;
  applyRecords(words: Int32Array, length: number): void;
  applyQueued(op: number, entity: Entity, bundles: readonly Packed[]): void;
  /** For a change that will never be applied. */
  abandon(op: number, entity: Entity): void;
}

interface BufferParts extends StateParts {
  readonly components: Components;
  readonly listeners: Listeners;
  readonly tracer: Tracer | undefined;
}

/**
 * The rule for structural changes: at once, except during an iteration or an observer, where they wait for
 * its end. What applying them makes observers change is the next round.
 */
export class CommandBuffer {
  /** The observer that changed something last. */
  culprit = "a deferred callback";
  /** Counts the outermost iterations that have begun. */
  serial = 0;
  /** There during an edit. */
  reactions: Reactions | undefined = undefined;
  /** They come before the queue's changes, which has none until they are spilt into it. */
  readonly records: Records;
  /** The listeners' revision when the records were opened. */
  #unobservedAt = -1;
  readonly #mode: Mode;
  readonly #entities: Entities;
  #queue = new ChangeQueue();
  /** Queues being applied, or set aside for a deferred callback, outermost first. */
  readonly #waiting: ChangeQueue[] = [];
  /** The first error since the outermost iteration began. It is thrown when all has settled. */
  #errors: unknown[] = [];

  constructor(
    private readonly parts: BufferParts,
    private readonly target: QueueTarget,
  ) {
    this.#mode = parts.mode;
    this.#entities = parts.entities;
    this.records = new Records(parts.components, parts.mode);
  }

  get isIterating(): boolean {
    return this.#mode.isIn(ITERATION);
  }

  /** The queue of the iteration under way, if there is one. */
  get queue(): ChangeQueue | undefined {
    return this.#mode.isIn(ITERATION) ? this.#spilt() : undefined;
  }

  get hasQueued(): boolean {
    if (!this.#mode.isBuffering) return false;
    return this.records.length > 0 || !this.#queue.isEmpty || this.#waiting.length > 0;
  }

  /** Must be paired with `end` or `abort`, which take its result. */
  begin(): number {
    const outer = this.#mode.enter(ITERATION | BUFFERING);
    if ((outer & ITERATION) === 0) this.serial++;
    if ((outer & BUFFERING) === 0) {
      this.records.isOpen = true;
      this.#unobservedAt = this.parts.listeners.revision;
    }
    return outer;
  }

  end(outer: number): void {
    try {
      if ((outer & (ITERATION | APPLYING)) !== 0) return;
      this.records.isOpen = false;
      if (this.records.length > 0) this.#settleRecords();
      if (!this.#queue.isEmpty) this.#settle();
      if (this.#errors.length > 0) throw this.#errors.pop();
    } finally {
      if (this.reactions !== undefined && (outer & BUFFERING) === 0)
        this.reactions.isUnderWay = false;
      this.#mode.leave(outer);
    }
  }

  /** Ends an iteration whose callback threw, and throws that rather than any later error. */
  abort(outer: number, thrown: unknown): never {
    try {
      this.end(outer);
    } catch {}
    throw thrown;
  }

  /** Runs `action` as an iteration. */
  hold<T>(action: () => T): T {
    let result: T;
    const outer = this.begin();
    try {
      result = action();
    } catch (thrown) {
      this.abort(outer, thrown);
    }
    this.end(outer);
    return result;
  }

  /** These reactions apply to the observers that `action` sets off. */
  reacting<T>(reactions: Reactions, action: () => T): T {
    const outer = this.reactions;
    this.reactions = reactions;
    try {
      return action();
    } finally {
      this.reactions = outer;
    }
  }

  /** Keeps an error for the end of the outermost iteration, so that the rest can finish. */
  report(thrown: unknown): void {
    const [first] = this.#errors;
    if (this.#errors.length === 0) this.#errors.push(thrown);
    else if (isEcsError(first) && isEcsError(thrown)) suppressing(first, thrown);
  }

  defer(callback: () => void): void {
    this.parts.mirror.checkOpen();
    if (!this.#mode.isIn(ITERATION)) callback();
    else this.#spilt().push(OP_CALLBACK, 0 as Entity, callback);
  }

  /** The queue that a change to this entity must join, if any. */
  queueFor(entity: Entity): ChangeQueue | undefined {
    return this.#mode.isBuffering ? (this.queue ?? this.#queueAwaitingSpawn(entity)) : undefined;
  }

  /** The queue whose change will be the last to add or remove this component or pair. */
  queueDeciding(entity: Entity, info: ComponentInfo, target: number): ChangeQueue | undefined {
    if (!this.hasQueued) return undefined;
    const decides = (queue: ChangeQueue) => queue.willHave(entity, info, target) !== undefined;
    return decides(this.#spilt()) ? this.#queue : this.#waiting.findLast(decides);
  }

  /** Whether any queue, of this iteration or of those that it is inside of, passes a test. */
  anyQueue(test: (queue: ChangeQueue) => boolean): boolean {
    return test(this.#spilt()) || this.#waiting.some(test);
  }

  notSettled(): EcsError {
    const message = `changes do not settle: ${this.culprit} keeps causing new ones, which were dropped`;
    return new EcsError("NOT_SETTLED", message);
  }

  /** A deferred callback may change an entity whose spawn comes later than the callback itself. */
  #queueAwaitingSpawn(entity: Entity): ChangeQueue | undefined {
    if (this.#entities.tableOf(entity) >= 0) return undefined;
    return this.#waiting.find((queue) => queue.awaitsSpawn(entity));
  }

  #spilt(): ChangeQueue {
    if (this.records.isOpen) this.records.spill(this.#queue);
    return this.#queue;
  }

  #settleRecords(): void {
    const { records, target, parts } = this;
    if (!target.mayApplyInBulk || this.#unobservedAt !== parts.listeners.revision) {
      records.spill(this.#queue);
      return;
    }
    const { words, length, count } = records;
    const mark = parts.tracer?.begin("flush", "queued changes", count) ?? 0;
    records.close();
    try {
      target.applyRecords(words, length);
    } catch (thrown) {
      this.report(thrown);
    } finally {
      parts.tracer?.end(mark);
    }
  }

  #settle(): void {
    if (this.reactions?.isMuted) {
      this.#discard(this.reactions);
      return;
    }
    const isNested = this.#waiting.length > 0;
    const entities = this.#entities.count + this.#queue.length;
    let allowance = MAX_CHANGES + MAX_CHANGES_PER_ENTITY * entities;
    const { tracer } = this.parts;
    const mark = tracer?.begin("flush", "queued changes", this.#queue.length) ?? 0;
    // `end` leaves this too.
    this.#mode.enter(APPLYING, ITERATION);
    try {
      for (let round = 0; !this.#queue.isEmpty; round++) {
        const queue = this.#queue;
        this.#queue = new ChangeQueue();
        allowance -= queue.length;
        const isTooDeep = this.#waiting.length > MAX_NESTED_QUEUES;
        if (round < MAX_ROUNDS && allowance >= 0 && !isTooDeep) this.#apply(queue, isNested);
        else this.#drop(queue);
      }
    } finally {
      tracer?.end(mark);
    }
  }

  #apply(queue: ChangeQueue, isNested: boolean): void {
    this.#waiting.push(queue);
    while (!queue.isEmpty) {
      const at = queue.next++;
      const entity = queue.entities[at];
      const payload = queue.payloads[at];
      try {
        if (typeof payload === "function") this.#runCallback(payload);
        else if (this.#entities.slotOf(entity) >= 0) {
          const later = isNested ? this.#queueAwaitingSpawn(entity) : undefined;
          if (later === undefined) this.target.applyQueued(queue.ops[at], entity, payload);
          else later.push(queue.ops[at], entity, payload);
        }
      } catch (thrown) {
        this.report(thrown);
      }
    }
    this.#waiting.pop();
  }

  /** The deferred callbacks run, as part of the iteration, so that their changes are discarded too. */
  #discard(reactions: Reactions): void {
    const queue = this.#queue;
    const limit = MAX_CHANGES + MAX_CHANGES_PER_ENTITY * queue.length;
    for (let at = 0; at < Math.min(queue.length, limit); at++) {
      const payload = queue.payloads[at];
      try {
        if (typeof payload === "function") reactions.run(payload);
      } catch (thrown) {
        this.report(thrown);
      }
    }
    this.#mode.enter(APPLYING, ITERATION);
    this.#queue = new ChangeQueue();
    if (queue.length > limit) this.report(this.notSettled());
    this.#abandon(queue);
  }

  #drop(queue: ChangeQueue): void {
    this.report(this.notSettled());
    this.#abandon(queue);
  }

  #abandon(queue: ChangeQueue): void {
    queue.ops.forEach((op, at) => {
      this.target.abandon(op, queue.entities[at]);
    });
  }

  /** The callback runs as if no iteration were under way, so what its changes cause settles within it. */
  #runCallback(callback: () => void): void {
    const [nextRound, errors] = [this.#queue, this.#errors];
    const isLast = nextRound.isEmpty && this.#waiting.every((queue) => queue.isEmpty);
    const own = new ChangeQueue();
    const outer = this.#mode.enter(isLast ? CALL : AHEAD_OF_CHANGES, APPLYING);
    this.#waiting.push(nextRound);
    [this.#queue, this.#errors] = [own, []];
    try {
      if (this.reactions?.isUnderWay) this.reactions.run(callback);
      else callback();
    } finally {
      this.#waiting.pop();
      [this.#queue, this.#errors] = [nextRound, errors];
      this.#mode.leave(outer);
    }
  }
}
