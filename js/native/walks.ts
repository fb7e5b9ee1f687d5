import type { Entity } from "../schema/entity.js";
import { EcsError, isEcsError } from "../schema/errors.js";
import type { ComponentInfo, Packed } from "../schema/info.js";
import { suppressing } from "../schema/suppressed.js";
import { ChangeQueue, OP_CALLBACK } from "./change-queue.js";
import type { Entities } from "./entities.js";
import type { Mirror } from "./mirror.js";
import type { Reactions } from "./reactions.js";
import type { Tracer } from "./tracer.js";

export const MAX_ROUNDS = 10_000;
/** Observers that multiply their changes would fill memory long before the last round. */
const MAX_CHANGES = 250_000;
const MAX_CHANGES_PER_ENTITY = 16;
const MAX_NESTED_QUEUES = 256;

/** Where changes go when their turn has come. */
export interface QueueTarget {
  applyQueued(op: number, entity: Entity, bundles: readonly Packed[]): void;
  /** For a change that will never be applied. */
  abandon(op: number, entity: Entity): void;
}

/**
 * The rule for structural changes: at once, except during a walk or an observer, where they wait for
 * its end. What applying them makes observers change is the next round.
 */
export class Walks {
  /** Whether any change may have to be queued. */
  holding = false;
  /** The observer that changed something last. */
  culprit = "a deferred callback";
  /** Counts the outermost walks that have begun. */
  serial = 0;
  target!: QueueTarget;
  tracer: Tracer | undefined;
  /** There during an edit. */
  reactions: Reactions | undefined = undefined;
  #depth = 0;
  #queue = new ChangeQueue();
  /** Queues being applied, or set aside for a deferred callback, outermost first. */
  readonly #waiting: ChangeQueue[] = [];
  #isSettling = false;
  /** The first error since the outermost walk began. It is thrown when all has settled. */
  #errors: unknown[] = [];
  /** Walks and steps under way, which `dispose` waits for. */
  #calls = 0;
  #whenIdle: (() => void) | undefined;

  constructor(
    private readonly mirror: Mirror,
    private readonly entities: Entities,
  ) {}

  /** The queue of the walk under way, if there is one. */
  get queue(): ChangeQueue | undefined {
    return this.#depth > 0 ? this.#queue : undefined;
  }

  get hasQueued(): boolean {
    return this.holding && (!this.#queue.isEmpty || this.#waiting.length > 0);
  }

  /** Must be paired with `end` or `abort`. */
  begin(): void {
    if (this.#depth++ === 0) this.serial++;
    this.#calls++;
    this.holding = true;
  }

  end(): void {
    try {
      if (--this.#depth > 0 || this.#isSettling) return;
      if (!this.#queue.isEmpty) this.#settle();
      if (this.#errors.length > 0) throw this.#errors.pop();
    } finally {
      this.holding = this.#depth > 0 || this.#waiting.length > 0;
      if (this.reactions !== undefined && !this.holding) this.reactions.isUnderWay = false;
      this.leaveCall();
    }
  }

  /** Ends a walk whose callback threw, and throws that rather than any later error. */
  abort(thrown: unknown): never {
    try {
      this.end();
    } catch {}
    throw thrown;
  }

  /** Runs `action` as a walk. */
  hold<T>(action: () => T): T {
    let result: T;
    this.begin();
    try {
      result = action();
    } catch (thrown) {
      this.abort(thrown);
    }
    this.end();
    return result;
  }

  /** Keeps an error for the end of the outermost walk, so that the rest can finish. */
  report(thrown: unknown): void {
    const [first] = this.#errors;
    if (this.#errors.length === 0) this.#errors.push(thrown);
    else if (isEcsError(first) && isEcsError(thrown)) suppressing(first, thrown);
  }

  enterCall(): void {
    this.#calls++;
  }

  leaveCall(): void {
    if (--this.#calls > 0 || this.#whenIdle === undefined) return;
    const action = this.#whenIdle;
    this.#whenIdle = undefined;
    action();
  }

  whenIdle(action: () => void): void {
    if (this.#calls === 0) action();
    else this.#whenIdle = action;
  }

  refuseDuringWalk(call: string): void {
    if (this.#depth === 0) return;
    const remedy = "call it afterwards, or through defer";
    throw new EcsError(
      "NOT_ALLOWED_NOW",
      `${call}() cannot run in a walk or an observer: ${remedy}`,
    );
  }

  /** For calls that need every change applied, which in a deferred callback later ones are not. */
  refuseUnlessSettled(call: string): void {
    if (!this.holding) return;
    this.refuseDuringWalk(call);
    if (this.#waiting.every((queue) => queue.isEmpty)) return;
    const message = `${call}() cannot run while changes are queued behind this callback: call it after the walk`;
    throw new EcsError("NOT_ALLOWED_NOW", message);
  }

  defer(callback: () => void): void {
    this.mirror.checkOpen();
    if (this.#depth === 0) callback();
    else this.#queue.push(OP_CALLBACK, 0 as Entity, callback);
  }

  /** The queue that a change to this entity must join, if any. */
  queueFor(entity: Entity): ChangeQueue | undefined {
    return this.holding ? (this.queue ?? this.#queueAwaitingSpawn(entity)) : undefined;
  }

  /** The queue whose change will be the last to add or remove this component or pair. */
  queueDeciding(entity: Entity, info: ComponentInfo, target: number): ChangeQueue | undefined {
    if (!this.hasQueued) return undefined;
    const decides = (queue: ChangeQueue) => queue.willHave(entity, info, target) !== undefined;
    return decides(this.#queue) ? this.#queue : this.#waiting.findLast(decides);
  }

  /** Whether any queue, of this walk or of those that it is inside of, passes a test. */
  anyQueue(test: (queue: ChangeQueue) => boolean): boolean {
    return test(this.#queue) || this.#waiting.some(test);
  }

  notSettled(): EcsError {
    const message = `changes do not settle: ${this.culprit} keeps causing new ones, which were dropped`;
    return new EcsError("NOT_SETTLED", message);
  }

  /** A deferred callback may change an entity whose spawn comes later than the callback itself. */
  #queueAwaitingSpawn(entity: Entity): ChangeQueue | undefined {
    if (this.entities.tableOf(entity) >= 0) return undefined;
    return this.#waiting.find((queue) => queue.awaitsSpawn(entity));
  }

  #settle(): void {
    if (this.reactions?.isMuted) {
      this.#discard(this.reactions);
      return;
    }
    const isNested = this.#waiting.length > 0;
    const entities = this.entities.count + this.#queue.length;
    let allowance = MAX_CHANGES + MAX_CHANGES_PER_ENTITY * entities;
    const { tracer } = this;
    const mark = tracer?.begin("flush", "queued changes", this.#queue.length) ?? 0;
    this.#isSettling = true;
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
      this.#isSettling = false;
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
        else if (this.entities.slotOf(entity) >= 0) {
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

  /** The deferred callbacks run, as part of the walk, so that their changes are discarded too. */
  #discard(reactions: Reactions): void {
    const queue = this.#queue;
    const limit = MAX_CHANGES + MAX_CHANGES_PER_ENTITY * queue.length;
    this.#depth++;
    for (let at = 0; at < Math.min(queue.length, limit); at++) {
      const payload = queue.payloads[at];
      try {
        if (typeof payload === "function") reactions.run(payload);
      } catch (thrown) {
        this.report(thrown);
      }
    }
    this.#depth--;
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

  /** The callback runs as if no walk were under way, so what its changes cause settles within it. */
  #runCallback(callback: () => void): void {
    const [nextRound, errors] = [this.#queue, this.#errors];
    this.#waiting.push(nextRound);
    [this.#queue, this.#errors, this.#isSettling] = [new ChangeQueue(), [], false];
    try {
      if (this.reactions?.isUnderWay) this.reactions.run(callback);
      else callback();
    } finally {
      this.#waiting.pop();
      [this.#queue, this.#errors, this.#isSettling] = [nextRound, errors, true];
    }
  }
}
