import type { TrackedStorage } from "../../changes/tracked-storage.js";
import type { Blender } from "../../model/blend.js";
import { dataOf, isOfSingleton } from "../../schema/conditions.js";
import { type Entity, NOBODY, showEntity } from "../../schema/entity.js";
import { EcsError } from "../../schema/errors/index.js";
import { carriedOf, FieldInfo } from "../../schema/info.js";
import { CHILD_OF, pairOf } from "../../schema/relations.js";
import { type SpatialIndex, spatialInfoOf } from "../../schema/spatial.js";
import type { LiveIndex } from "../../spatial/live-index.js";
import { Searches } from "../../spatial/searches.js";
import { get } from "../../store/values.js";
import type { Jumps } from "./jumps.js";
import type { PastStore } from "./past-stores.js";

export interface PastSource {
  readonly blender: Blender;
  readonly jumps: Jumps;
  /** Throws if that whole tick is not held. */
  storeOf(tick: number): PastStore;
}

/** What each index of an unpacked tick was last captured for. */
const captures = new WeakMap<LiveIndex, string>();

/** It holds only a tick, and looks its stores up for each call, since they come and go. */
export class PastTick {
  readonly #source: PastSource;
  readonly #earlier: number;
  readonly #later: number;
  readonly #share: number;
  readonly tick: number;

  constructor(source: PastSource, earlier: number, later: number, share: number) {
    this.#source = source;
    this.#earlier = earlier;
    this.#later = later;
    this.#share = share;
    this.tick = earlier + share * (later - earlier);
  }

  isAlive(entity: Entity): boolean {
    return this.#storage(0).entities.isAlive(entity);
  }

  has(entity: Entity, definition: unknown): boolean {
    const { components, extras } = carriedOf(definition);
    return this.#storage(0).components.stateOf(components[0]).isOn(entity, extras.at(0)?.target);
  }

  get(entity: unknown, what?: unknown, out?: unknown): unknown {
    if (isOfSingleton(entity)) return this.tryGet(NOBODY, entity, what);
    const value = this.tryGet(entity as Entity, what, out);
    if (value !== undefined) return value;
    const who = showEntity(entity as Entity);
    if (this.#storage(0).entities.isAliveHandle(entity)) {
      const { name } = what instanceof FieldInfo ? what.component : dataOf(what).info;
      const message = `${who} had no ${name} at tick ${this.tick}: use tryGet`;
      throw new EcsError("MISSING_COMPONENT", message);
    }
    throw new EcsError("DEAD_ENTITY", `${who} was not alive at tick ${this.tick}: use tryGet`);
  }

  tryGet(entity: Entity, what: unknown, out?: unknown): unknown {
    const { blender } = this.#source;
    const earlier = this.#storage(0);
    const from = get(earlier, entity, what, out, false);
    if (from === undefined) return undefined;
    const info = what instanceof FieldInfo ? what.component : dataOf(what).info;
    if (info.kind === "object") return this.#store(0).objectOf(entity, info);
    if (this.#share === 0 || this.#hasJumped(entity)) return from;
    const isAny = info.kind === "relation" && dataOf(what).target === 0;
    const same = isAny ? pairOf(info, earlier.components.stateOf(info).targetOf(entity)) : what;
    const to = get(this.#storage(1), entity, same, undefined, false);
    if (to === undefined) return from;
    if (what instanceof FieldInfo) return blender.between(what, from, to, this.#share);
    const [values, next] = [from, to] as Record<string, unknown>[];
    for (const it of info.fields)
      values[it.name] = blender.between(it, values[it.name], next[it.name], this.#share);
    return values;
  }

  spatial(definition: SpatialIndex): Searches {
    const info = spatialInfoOf(definition);
    const blends = (field: FieldInfo) => this.#source.blender.modeOf(field) !== "step";
    const blending = [...info.axes, info.radius].map((field) => field && blends(field));
    const current = () => {
      const [earlier, later] = [this.#store(0), this.#store(Math.ceil(this.#share))];
      const index = earlier.indexes.of(info);
      const { jumps } = this.#source;
      const wanted = `${earlier.serial} ${later.serial} ${this.#share} ${blending} ${jumps.revision}`;
      if (captures.get(index) !== wanted)
        index.captureBetween(
          later.storage,
          this.#share,
          blends,
          jumps.between(this.#earlier, this.#later),
        );
      captures.set(index, wanted);
      return index;
    };
    // A `where` may search another moment between two questions of one search.
    return new Searches(info, { ask: (exchange) => current().ask(exchange) });
  }

  /** A position under another parent is in other terms. */
  #hasJumped(entity: Entity): boolean {
    const parentAt = (offset: number) =>
      this.#storage(offset).components.byName.get(CHILD_OF.name)?.targetOf(entity) ?? 0;
    const jumped = this.#source.jumps.between(this.#earlier, this.#later);
    return jumped.has(entity) || parentAt(0) !== parentAt(1);
  }

  #storage(offset: number): TrackedStorage {
    return this.#store(offset).storage;
  }

  #store(offset: number): PastStore {
    return this.#source.storeOf(offset === 0 ? this.#earlier : this.#later);
  }
}
