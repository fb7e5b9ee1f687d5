import { layout } from "../host/addon.js";
import { tryEach } from "../schema/errors/index.js";
import { MAX_ROUNDS } from "../store/command-buffer.js";
import type { ComponentState } from "../store/component-state.js";
import type { Differences } from "../store/listeners.js";
import { BUFFERING, CALL, SYSTEM } from "../store/mode.js";
import type { Storage } from "../store/storage.js";
import { Writes } from "../store/writes.js";

const { interestChanged, interestCompared } = layout;

/** One reader's or observer's interest in one definition. */
export interface Subscription {
  readonly state: ComponentState;
  readonly interest: number;
  readonly id: number;
}

/** The watched components of a world, and the points at which their values are compared. */
export class Comparison {
  /** Moves when a component starts or stops being compared. */
  revision = 0;
  /** By name. */
  #compared: ComponentState[] = [];
  readonly #interests = new Map<ComponentState, { readers: number; observers: number }>();
  /** The mirror's version at the last comparison. A structural change can carry values too. */
  #version = -1;
  #referencesClearedAt = -1;

  constructor(private readonly storage: Storage) {}

  subscribe(state: ComponentState, interest: number): Subscription {
    const { mirror, commandBuffer } = this.storage;
    mirror.sync();
    const wasCompared = mirror.version === this.#version;
    const id = mirror.change((native) => native.subscribe(state.info.id, interest));
    // It changes no value, so the next subscriber need not have everything compared again.
    if (wasCompared) this.#version = mirror.version;
    this.#count(state, interest, 1);
    // An iteration under way opened its tables before anyone was watching.
    if (commandBuffer.isIterating) state.writes?.tables();
    return { state, interest, id };
  }

  unsubscribe({ state, interest, id }: Subscription): void {
    const { mirror } = this.storage;
    if (mirror.disposed) return;
    mirror.change((native) => native.unsubscribe(state.info.id, id));
    this.#count(state, interest, -1);
  }

  /** Gives one subscriber all that waits for another, which must then be unsubscribed. */
  transfer(from: Subscription, to: Subscription): void {
    this.storage.mirror.change((native) => native.handOver(to.state.info.id, from.id, to.id));
  }

  /** Moves with every write to a compared component. */
  writeCount(): number {
    return this.#compared.reduce((sum, state) => sum + state.writeCount, 0);
  }

  /** Tells readers and observers what has changed, until observers change no more. Not for iterations. */
  flush(): void {
    if (this.#compared.length > 0) this.#compareInRounds();
  }

  /** What a reader or a new observer does before it looks. */
  flushIfIdle(): void {
    if (!this.storage.mode.isIn(SYSTEM | BUFFERING)) this.flush();
  }

  /** Tells the observers of `"change"` all that they would hear by the end of the tick. */
  flushAll(): void {
    const { applier, components, commandBuffer } = this.storage;
    const comparison = this;
    function* steps() {
      yield () => comparison.flush();
      // The observers of a reference that is cleared may despawn the target of another.
      let writes = components.withReferences.some((it) => it.writes) ? -1 : applier.writes;
      for (let round = 0; writes !== applier.writes; round++) {
        if (round === MAX_ROUNDS) throw commandBuffer.notSettled();
        writes = applier.writes;
        yield () => comparison.clearDeadReferences();
        if (commandBuffer.reactions?.isMuted) break;
      }
    }
    tryEach(steps(), (step) => step());
  }

  /** Lets the store know of every write that waits to be compared. */
  handOver(): void {
    for (let at = 0; at < this.#compared.length; at++) this.#compared[at].writes?.handOver();
  }

  /** Makes stored references to dead entities none. Nothing is scanned if nothing has happened. */
  clearDeadReferences(): void {
    const { components, mirror } = this.storage;
    if (components.withReferences.length === 0) return;
    if (this.#referenceActivity() === this.#referencesClearedAt && !mirror.isExposed) return;
    mirror.change((native) => native.clearDeadReferences());
    this.#referencesClearedAt = this.#referenceActivity();
    this.flush();
  }

  /** A loop, since a closure here would be allocated in every tick. */
  #referenceActivity(): number {
    const states = this.storage.components.withReferences;
    let activity = this.storage.mirror.version;
    for (let at = 0; at < states.length; at++) activity += states[at].writeCount;
    return activity;
  }

  #compareInRounds(): void {
    const { commandBuffer, mode, tell } = this.storage;
    const errors = [];
    const outer = mode.enter(CALL);
    try {
      for (let round = 0; ; round++) {
        const differences = this.#compare();
        if (differences.length === 0) break;
        if (round === MAX_ROUNDS) throw commandBuffer.notSettled();
        try {
          commandBuffer.hold(() => tell.compared?.(differences));
        } catch (thrown) {
          errors.push(thrown);
        }
      }
    } finally {
      mode.leave(outer);
    }
    if (errors.length > 0) throw errors[0];
  }

  #compare(): Differences {
    const { mirror, tracer } = this.storage;
    mirror.sync();
    const mayAllDiffer = mirror.version !== this.#version || mirror.isExposed;
    const differences: Differences = [];
    this.#version = mirror.version;
    for (const state of this.#compared) {
      if (!mayAllDiffer && !state.writes?.isDirty) continue;
      const listing = (this.#interests.get(state)?.observers ?? 0) > 0;
      const mark = tracer?.begin("flush", `compare ${state.info.name}`) ?? 0;
      const found = state.writes?.compare(listing);
      tracer?.end(mark);
      if (found) differences.push([state.info, found]);
    }
    return differences;
  }

  #count(state: ComponentState, interest: number, step: number): void {
    if (interest !== interestChanged && interest !== interestCompared) return;
    const counts = this.#interests.get(state) ?? { readers: 0, observers: 0 };
    counts[interest === interestChanged ? "readers" : "observers"] += step;
    const isCompared = counts.readers + counts.observers > 0;
    if (isCompared) this.#interests.set(state, counts);
    else this.#interests.delete(state);
    if (isCompared === (state.writes !== undefined)) return;
    state.writes = isCompared ? new Writes(state.info, this.storage.mirror) : undefined;
    const at = this.#compared.findLastIndex((it) => it.info.name < state.info.name) + 1;
    if (isCompared) this.#compared.splice(at, 0, state);
    else this.#compared.splice(at, 1);
    this.revision++;
  }
}
