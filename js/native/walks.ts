import type { Entity } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import type { ComponentInfo, Packed } from "../schema/info.js";
import { layout } from "./addon.js";
import { ChangeQueue, OP_CALLBACK } from "./change-queue.js";
import type { Entities } from "./entities.js";
import type { Journal } from "./journal.js";
import type { Mirror } from "./mirror.js";

const { opDespawn } = layout;

/** The rule for structural changes: at once, except during a walk, where they wait for its end. */
export class Walks {
  /** Whether any change may have to be queued. */
  holding = false;
  #depth = 0;
  #queue = new ChangeQueue();
  /** Queues being applied, outermost first. A deferred callback can start a walk of its own. */
  readonly #applying: ChangeQueue[] = [];
  /** Walks and steps under way, which `dispose` waits for. */
  #calls = 0;
  #whenIdle: (() => void) | undefined;

  constructor(
    private readonly mirror: Mirror,
    private readonly entities: Entities,
    private readonly journal: Journal,
  ) {}

  /** The queue of the walk under way, if there is one. */
  get queue(): ChangeQueue | undefined {
    return this.#depth > 0 ? this.#queue : undefined;
  }

  get hasQueued(): boolean {
    return this.holding && (!this.#queue.isEmpty || this.#applying.length > 0);
  }

  /** Must be paired with `end` or `abort`. */
  begin(): void {
    this.mirror.sync();
    this.#depth++;
    this.#calls++;
    this.holding = true;
  }

  end(): void {
    try {
      if (--this.#depth === 0 && !this.#queue.isEmpty) this.#applyQueue();
    } finally {
      this.holding = this.#depth > 0 || this.#applying.length > 0;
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
    const message = `${call}() cannot run during a walk: call it afterwards, or through defer`;
    throw new EcsError("NOT_ALLOWED_NOW", message);
  }

  defer(callback: () => void): void {
    this.mirror.checkOpen();
    if (this.#depth === 0) callback();
    else this.#queue.push(OP_CALLBACK, 0 as Entity, callback);
  }

  /** Applies or queues a change to a live entity. */
  submit(op: number, entity: Entity, bundles: readonly Packed[]): void {
    const queue = this.holding ? (this.queue ?? this.#queueAwaitingSpawn(entity)) : undefined;
    if (queue !== undefined) {
      queue.push(op, entity, bundles);
      return;
    }
    this.journal.write(op, entity, bundles);
    if (op === opDespawn) this.entities.release(entity);
  }

  /** The queue whose change will be the last to add or remove this component. */
  queueDeciding(entity: Entity, info: ComponentInfo): ChangeQueue | undefined {
    if (!this.hasQueued) return undefined;
    const decides = (queue: ChangeQueue) => queue.willHave(entity, info) !== undefined;
    return this.#applying.find(decides) ?? (decides(this.#queue) ? this.#queue : undefined);
  }

  /** A deferred callback may change an entity whose spawn comes later in the callback's own queue. */
  #queueAwaitingSpawn(entity: Entity): ChangeQueue | undefined {
    return this.#applying.find((queue) => queue.awaitsSpawn(entity));
  }

  #applyQueue(): void {
    const queue = this.#queue;
    const errors: unknown[] = [];
    this.#queue = new ChangeQueue();
    this.holding = this.#applying.length > 0;
    while (!queue.isEmpty) {
      const at = queue.next++;
      const [entity, payload] = [queue.entities[at], queue.payloads[at]];
      try {
        if (typeof payload === "function") this.#runCallback(payload, queue);
        else if (this.entities.slotOf(entity) >= 0) this.submit(queue.ops[at], entity, payload);
      } catch (thrown) {
        if (errors.length === 0) errors.push(thrown);
      }
    }
    if (errors.length > 0) throw errors[0];
  }

  #runCallback(callback: () => void, queue: ChangeQueue): void {
    this.#applying.push(queue);
    this.holding = true;
    try {
      callback();
    } finally {
      this.#applying.pop();
      this.holding = this.#applying.length > 0;
    }
  }
}
