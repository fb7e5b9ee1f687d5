// How a layer tells later ones what happens.
import type { Observer } from "../model/observer.js";
import type { Entity, EntityArray } from "../schema/entity.js";
import type { ComponentInfo, Packed } from "../schema/info.js";

export type List = EntityArray | readonly Entity[];
/** For each component, its changed entities, each followed by its pair's target or 0. */
export type Differences = [ComponentInfo, Float64Array][];
/** A `skip` is a tick that counts although its systems do not run. Only logs of format 1 have them. */
export type Pass = "startup" | "tick" | "skip" | "frame";

/** What can be heard in a world. A listener has the functions that it needs, and they get no `this`. */
export interface Listener {
  /** The world has met a definition. */
  registered?(info: ComponentInfo): void;
  /** A structural change is about to be written. What is pushed to `afterwards` runs once it is. */
  changing?(
    op: number,
    entities: List,
    bundles: readonly Packed[],
    afterwards: (() => void)[],
  ): void;
  despawned?(entity: Entity): void;
  /** Values are about to be written: one entity's or, without one, any. */
  writing?(info: ComponentInfo, entity?: Entity, target?: number): void;
  /** A comparison has found changes that observers wait for. */
  compared?(differences: Differences): void;
  /** Nothing is to be blended on an entity's way to this tick. */
  teleported?(tick: number, entity: Entity): void;
  /** An observer that depends on an entity. One that has ended by a death may still be stopped. */
  observerMade?(observer: Observer): void;
  observerEnded?(observer: Observer, why: "stopped" | "death"): void;
  /** The last chance to give commands for a tick. */
  tickComing?(): void;
  /** It must not throw. */
  passStarting?(pass: Pass, dt: number): void;
  passEnded?(pass: Pass, hasThrown: boolean): void;
  /** After `passEnded`, with what the pass threw. It must not throw. */
  passFailed?(error: Error): void;
  /** A step or an update is over, and all is applied. */
  stepEnded?(): void;
  /** All state has been replaced, and no observer of `"restore"` has handed a dead handle out again. */
  restored?(isRollback: boolean): void;
  /** Systems and plugins have gone, and the data is about to. */
  disposing?(): void;
}

type Happening = keyof Listener;
type Heard = (...parameters: unknown[]) => void;

export class Listeners {
  /**
   * Tells all who listen, oldest first. Where nobody does it is `undefined`, which fast paths ask.
   * Every key is there from the start, so that V8 sees one shape.
   */
  readonly tell: { readonly [Key in Happening]: Listener[Key] } & Record<Happening, unknown> = {
    registered: undefined,
    changing: undefined,
    despawned: undefined,
    writing: undefined,
    compared: undefined,
    teleported: undefined,
    observerMade: undefined,
    observerEnded: undefined,
    tickComing: undefined,
    passStarting: undefined,
    passEnded: undefined,
    passFailed: undefined,
    stepEnded: undefined,
    restored: undefined,
    disposing: undefined,
  };
  /** Moves whenever a listener may have come or gone, as with each observer of structural changes. */
  revision = 0;
  readonly #byHappening = new Map<Happening, Set<Heard>>();

  add(listener: Listener): void {
    this.toggle(listener, true);
  }

  toggle(listener: Listener, listens: boolean): void {
    this.revision++;
    for (const [key, heard] of Object.entries(listener) as [Happening, Heard][]) {
      const all = this.#byHappening.get(key) ?? new Set();
      if (listens === all.has(heard)) return;
      if (listens) this.#byHappening.set(key, all.add(heard));
      else all.delete(heard);
      const toEach: Heard = (...parameters) => {
        for (const heard of all) heard(...parameters);
      };
      Object.assign(this.tell, { [key]: all.size > 1 ? toEach : all.values().next().value });
    }
  }
}

export type TracedKind = "tick" | "frame" | "system" | "flush" | "observer";

/** What the engine tells while it is traced. Times are those of `performance.now()`. */
export interface Tracer {
  /** Gives a mark for `end`. Without a kind it makes no span, but can end those inside it. */
  begin(kind: TracedKind | undefined, name: string, count?: number): number;
  /** Also ends what was begun since and left open, as by an error. */
  end(mark: number, count?: number): void;
  /** A phase lasts until the next one, or until the end of what holds it. */
  enterPhase(name: string): void;
  /** For a span whose times are known only afterwards. Without an end, it is left open. */
  system(name: string, start: number): number;
  endAt(mark: number, time: number): void;
  /** One thread's share of a system. */
  work(system: string, thread: string, start: number, duration: number): void;
  event(name: string, count: number, time?: number): void;
}
